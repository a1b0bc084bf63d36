#include "base/buffer.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Filling hundreds of megabytes a small page at a time takes longer than parsing them. */
static void prefer_huge_pages(char *bytes, size_t capacity) {
    enum { PAGE_BYTES = 4096, LARGE_BYTES = 32 << 20 };
    size_t before = (uintptr_t)bytes % PAGE_BYTES;
    if (capacity >= LARGE_BYTES)
        madvise(bytes - before, before + malloc_usable_size(bytes), MADV_HUGEPAGE);
}

char *buffer_reserve(Buffer *buffer, size_t extra) {
    if (buffer->failed || extra > SIZE_MAX / 4 - buffer->size) {
        buffer->failed = true;
        return NULL;
    }
    size_t needed = buffer->size + extra + 1;
    if (needed > buffer->capacity) {
        size_t capacity = needed > 2 * buffer->capacity ? needed + 63 : 2 * buffer->capacity;
        char *bytes = realloc(buffer->bytes, capacity);
        if (!bytes) {
            buffer->failed = true;
            return NULL;
        }
        prefer_huge_pages(bytes, capacity);
        bytes[buffer->size] = '\0';
        buffer->bytes = bytes;
        buffer->capacity = capacity;
    }
    return buffer->bytes + buffer->size;
}

void buffer_commit(Buffer *buffer, size_t filled) {
    buffer->size += filled;
    buffer->bytes[buffer->size] = '\0';
}

void buffer_add(Buffer *buffer, const void *bytes, size_t size) {
    char *end = buffer_reserve(buffer, size);
    if (!end || !size)
        return;
    memcpy(end, bytes, size);
    buffer_commit(buffer, size);
}

void buffer_add_text(Buffer *buffer, const char *text) {
    buffer_add(buffer, text, strlen(text));
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    va_list again;
    va_copy(again, arguments);
    char brief[256], *text = NULL;
    int size = vsnprintf(brief, sizeof brief, format, arguments);
    if (size >= (int)sizeof brief)
        size = vasprintf(&text, format, again);
    va_end(again);
    va_end(arguments);
    if (size < 0) {
        buffer->failed = true;
        return;
    }
    buffer_add(buffer, text ? text : brief, (size_t)size);
    free(text);
}

void buffer_drop(Buffer *buffer, size_t size) {
    if (!size)
        return;
    buffer->size -= size;
    memmove(buffer->bytes, buffer->bytes + size, buffer->size + 1);
}

const char *buffer_text(const Buffer *buffer) {
    return buffer->bytes ? buffer->bytes : "";
}

void buffer_free(Buffer *buffer) {
    free(buffer->bytes);
    *buffer = (Buffer){0};
}

bool array_reserve(void *items_address, size_t *capacity, size_t needed, size_t item_bytes) {
    if (needed <= *capacity)
        return true;
    size_t grown = needed > 2 * *capacity ? needed + 15 : 2 * *capacity;
    char *items;
    memcpy(&items, items_address, sizeof items);
    items = reallocarray(items, grown, item_bytes);
    if (!items)
        return false;
    memset(items + *capacity * item_bytes, 0, (grown - *capacity) * item_bytes);
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}

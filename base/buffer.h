/* Growing bytes and growing arrays. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* Starts zeroed. Once anything is added, a NUL follows the content. A failed allocation sets `failed` and drops all
 * later additions, so that a writer checks once, at the end. */
typedef struct {
    char *bytes;
    size_t size, capacity;
    bool failed;
} Buffer;

/* Room for `extra` bytes after the content, or NULL. `buffer_commit` then counts those that were filled. */
char *buffer_reserve(Buffer *buffer, size_t extra);
void buffer_commit(Buffer *buffer, size_t filled);
void buffer_add(Buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(Buffer *buffer, const char *text);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* Removes the first `size` bytes. */
void buffer_drop(Buffer *buffer, size_t size);
/* The content as text; never NULL. */
const char *buffer_text(const Buffer *buffer);
void buffer_free(Buffer *buffer);

/* Makes the array at `*items_address` hold at least `needed` items; new ones are zero. On failure it is unchanged. */
bool array_reserve(void *items_address, size_t *capacity, size_t needed, size_t item_bytes);

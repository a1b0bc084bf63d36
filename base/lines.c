#include "base/lines.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void lines_add(Lines *lines, const void *bytes, size_t size) {
    buffer_drop(&lines->pending, lines->taken);
    lines->searched -= lines->taken;
    lines->taken = 0;
    buffer_add(&lines->pending, bytes, size);
    lines->ended |= lines->pending.failed;
}

size_t lines_read(Lines *lines, int descriptor) {
    char chunk[1 << 16];
    ssize_t got = read(descriptor, chunk, sizeof chunk);
    if (got > 0)
        lines_add(lines, chunk, (size_t)got);
    else if (got == 0 || (errno != EAGAIN && errno != EINTR))
        lines->ended = true;
    return got > 0 ? (size_t)got : 0;
}

bool lines_next(Lines *lines, Line *line) {
    while (lines->taken < lines->pending.size) {
        char *bytes = lines->pending.bytes, *start = bytes + lines->taken;
        char *newline = memchr(bytes + lines->searched, '\n', lines->pending.size - lines->searched);
        size_t size = newline ? (size_t)(newline - start) : lines->pending.size - lines->taken;
        bool too_long = size > lines->most_bytes, skipped = lines->skipping;
        lines->searched = lines->taken + size + (newline != NULL);
        if (!newline && !too_long && !skipped && !lines->ended)
            return false;
        lines->taken = lines->searched;
        lines->skipping = !newline;
        if (skipped)
            continue;
        size -= size && start[size - 1] == '\r';
        start[size] = '\0';
        *line = (Line){start, size, too_long};
        return true;
    }
    return false;
}

void lines_reset(Lines *lines) {
    buffer_free(&lines->pending);
    *lines = (Lines){.most_bytes = lines->most_bytes};
}

bool line_check_text(Line *line, size_t most_bytes, Error *error) {
    if (line->too_long)
        return fail(error, ERROR_INPUT, "the line is longer than the limit of %zu bytes", most_bytes);
    if (strlen(line->text) != line->size)
        return fail(error, ERROR_INPUT, "the line holds a NUL byte; write UTF-8, not UTF-16");
    size_t mark = strncmp(line->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    line->text += mark;
    line->size -= mark;
    return true;
}

bool line_is_blank(Line line) {
    return strspn(line.text, " \t\r") == line.size;
}

/* Cuts a stream of bytes into lines, in bounded memory. */
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

/* Starts zeroed but for `most_bytes`. */
typedef struct {
    size_t most_bytes;
    Buffer pending;
    size_t taken, searched;
    bool skipping, ended;
} Lines;

typedef struct {
    const char *text; /* ends with NUL in place of LF or CRLF; valid until the next read */
    size_t size;
    bool too_long; /* `text` is only its start, and the rest will be skipped */
} Line;

/* Reads once. Returns the bytes read, and sets `ended` at the end of the stream or on an error. */
size_t lines_read(Lines *lines, int descriptor);
void lines_add(Lines *lines, const void *bytes, size_t size);
/* Takes the next whole line, or once `ended` the unfinished last one. */
bool lines_next(Lines *lines, Line *line);
/* Frees the memory and makes it ready for another stream. */
void lines_reset(Lines *lines);

/* Fails on a line that is too long or holds NUL, as UTF-16 does. Skips a byte order mark. */
bool line_check_text(Line *line, size_t most_bytes, Error *error);
bool line_is_blank(Line line);

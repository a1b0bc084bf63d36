/* The lines of a text before it is cut into cells, and what devices and monitors put around a row. */
#pragma once

#include "base/buffer.h"
#include "data/repairs.h"

/* A line without its end, or a part of one. */
typedef struct {
    char *start, *end;
} Span;

static inline size_t span_size(Span span) {
    return (size_t)(span.end - span.start);
}

/* The line that starts at `*at`, which moves on to the next. */
Span line_take(const Buffer *text, char **at);
/* Whether it has bytes that no text has, as a loss of power or a wrong baud rate leaves them. */
bool line_is_junk(Span line);

/* Start-up messages may take so many lines. */
enum { MOST_LEADING_LINES = 1000 };

/* The start of some lines in a row that are alike and hold numbers: a part of the rows, whatever stands before them. */
char *lines_find_rows(const Buffer *text);
/* Takes off what most rows have around their cells. Rows of name:value get a line with the names before them, whose
 * number it returns; else 0. */
size_t lines_unwrap(Buffer *text, Repairs *repairs);

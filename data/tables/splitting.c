#include "data/tables/splitting.h"

#include <string.h>

/* The length of the space, tab or no-break space at `at`, or 0. `step` is -1 where `at` is its last byte. */
static size_t padding(const char *at, size_t left, int step) {
    if (!left)
        return 0;
    return *at == ' ' || *at == '\t' ? 1 : left > 1 && memcmp(at - (step < 0), "\u00a0", 2) == 0 ? 2 : 0;
}

const char *splitting_trim(const char *start, size_t *size) {
    for (size_t length; (length = padding(start, *size, 1)); *size -= length)
        start += length;
    for (size_t length; *size && (length = padding(start + *size - 1, *size, -1));)
        *size -= length;
    return start;
}

#ifdef NAS_HAS_LIBCSV
#include <csv.h>

enum { LINES_PER_PROGRESS = 1 << 14 };

typedef struct {
    Sheet *sheet;
    SheetRow row; /* the one being read */
    size_t filled;
} Filling;

static void take_cell(void *text, size_t size, void *context) {
    Filling *filling = context;
    Sheet *sheet = filling->sheet;
    const char *start = splitting_trim(size ? text : "", &size);
    char *cell = buffer_reserve(&sheet->text, size + 1);
    uint32_t *offset = (uint32_t *)buffer_reserve(&sheet->cells, sizeof *offset);
    sheet->text.failed |= !offset || sheet->text.size - filling->row.start > UINT32_MAX;
    if (sheet->text.failed)
        return;
    *offset = (uint32_t)(sheet->text.size - filling->row.start);
    *(char *)mempcpy(cell, start, size) = '\0';
    sheet->text.size += size + 1;
    sheet->cells.size += sizeof *offset;
    filling->row.cell_count++;
    filling->filled += size > 0;
}

static void take_row(int terminator, void *context) {
    (void)terminator;
    Filling *filling = context;
    Sheet *sheet = filling->sheet;
    sheet->text.failed |= !array_reserve(&sheet->rows, &sheet->row_capacity, sheet->row_count + 1, sizeof(SheetRow));
    if (filling->filled && !sheet->text.failed)
        sheet->rows[sheet->row_count++] = filling->row;
    filling->row = (SheetRow){.start = sheet->text.size, .first_cell = sheet->cells.size / sizeof(uint32_t)};
    filling->filled = 0;
}

/* A line without quotes needs no parser, and is cut several times faster without one. */
static void take_plain_line(const char *line, const char *end, char delimiter, Filling *filling) {
    for (const char *cut; (cut = memchr(line, delimiter, (size_t)(end - line))); line = cut + 1)
        take_cell((char *)line, (size_t)(cut - line), filling);
    take_cell((char *)line, (size_t)(end - line), filling);
    take_row('\n', filling);
}

/* Puts one tab for each run of blanks between cells. */
static void blanks_to_tabs(const char *line, size_t length, bool quoted, Buffer *out) {
    char *start = buffer_reserve(out, length), *to = start;
    bool gap = false;
    for (const char *at = line; start && at < line + length; at++) {
        if (!quoted && (*at == ' ' || *at == '\t')) {
            gap = to > start;
            continue;
        }
        if (gap && *at != '\r' && *at != '\n')
            *to++ = '\t';
        *to++ = *at;
        gap = false;
        quoted ^= *at == '"';
    }
    out->size = 0;
    if (start)
        buffer_commit(out, (size_t)(to - start));
}

static int is_space(unsigned char c) {
    return c == ' ';
}

/* `length` counts the line's end too. */
static void take_line(const char *line, size_t length, bool continued, struct csv_parser *parser, Filling *filling) {
    if (continued || memchr(line, '"', length)) {
        filling->sheet->text.failed |= csv_parse(parser, line, length, take_cell, take_row, filling) != length;
        return;
    }
    while (length && (line[length - 1] == '\n' || line[length - 1] == '\r'))
        length--;
    take_plain_line(line, line + length, (char)csv_get_delim(parser), filling);
}

/* A line at a time, to know where each row starts. */
bool split_cells(const Buffer *content, char delimiter, size_t most_rows, Progress *progress, Sheet *sheet,
                 Error *error) {
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT_FINI);
    csv_set_delim(&parser, (unsigned char)(delimiter == ' ' ? '\t' : delimiter));
    csv_set_space_func(&parser, is_space);
    Filling filling = {.sheet = sheet};
    Buffer tabbed = {0};
    sheet->delimiter = delimiter;
    bool ok = true;
    const char *start = buffer_text(content), *text = start;
    for (size_t line = 1, length; ok && *text && sheet->row_count < most_rows; line++, text += length) {
        bool continued = filling.row.line;
        length = strcspn(text, "\r\n");
        filling.row.line = continued || !length ? filling.row.line : line;
        length += text[length] == '\r' && text[length + 1] == '\n' ? 2 : text[length] != '\0';
        if (delimiter == ' ') {
            tabbed.size = 0;
            blanks_to_tabs(text, length, continued, &tabbed);
            take_line(buffer_text(&tabbed), tabbed.size, continued, &parser, &filling);
        } else {
            take_line(text, length, continued, &parser, &filling);
        }
        ok = line % LINES_PER_PROGRESS ||
             progress_tell(progress, "reading the table", (double)(text - start) / (double)content->size, error);
    }
    /* The last line may lack its end. */
    csv_parse(&parser, "\n", 1, take_cell, take_row, &filling);
    csv_free(&parser);
    bool failed = sheet->text.failed || tabbed.failed;
    buffer_free(&tabbed);
    return ok && (!failed || fail_memory(error)) &&
           (!filling.row.line || fail(error, ERROR_INPUT, "line %zu: a quote is never closed", filling.row.line));
}
#else
bool split_cells(const Buffer *content, char delimiter, size_t most_rows, Progress *progress, Sheet *sheet,
                 Error *error) {
    (void)content, (void)delimiter, (void)most_rows, (void)progress, (void)sheet;
    return fail(error, ERROR_INPUT, "a table, and this build was made without libcsv");
}
#endif

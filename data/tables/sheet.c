#include "data/tables/sheet.h"

#include "base/unicode.h"
#include "data/tables/cell.h"
#include "data/tables/lines.h"
#include "data/tables/margins.h"
#include "data/tables/splitting.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLED_ROWS = 200, SAMPLED_CELLS = 100000, TELLING_CELLS = 1000, ROWS_OF_A_FORM = 32 };
/* Shares of rows that differ by less are a title or two apart. */
#define SAME_SHARE 0.02

void sheet_free(Sheet *sheet) {
    buffer_free(&sheet->text);
    buffer_free(&sheet->cells);
    buffer_free(&sheet->units);
    free(sheet->rows);
    *sheet = (Sheet){0};
}

size_t sheet_usual_width(const Sheet *sheet, size_t *votes) {
    size_t count = sheet->row_count < SAMPLED_ROWS ? sheet->row_count : SAMPLED_ROWS, width = 0;
    *votes = 0;
    for (size_t i = 0; i < count && 2 * *votes <= count; i++) {
        size_t same = 0;
        for (size_t j = 0; j < count; j++)
            same += sheet->rows[j].cell_count == sheet->rows[i].cell_count;
        if (same > *votes || (same == *votes && sheet->rows[i].cell_count > width)) {
            *votes = same;
            width = sheet->rows[i].cell_count;
        }
    }
    return width;
}

/* How a delimiter cuts the first rows. */
typedef struct {
    char delimiter;
    double share; /* of rows with the usual width; 0 if that is one cell */
    size_t numbers, words;
} Cut;

static Cut try_delimiter(const Buffer *content, char delimiter) {
    Sheet sample = {0};
    Cut cut = {.delimiter = delimiter};
    size_t votes;
    split_cells(content, delimiter, SAMPLED_ROWS, NULL, &sample, &(Error){0});
    if (sheet_usual_width(&sample, &votes) > 1)
        cut.share = (double)votes / (double)sample.row_count;
    for (size_t row = sample.row_count / 2; row < sample.row_count; row++)
        for (size_t column = 0; column < sample.rows[row].cell_count; column++)
            ++*(cell_is_number(sheet_cell(&sample, row, column)) ? &cut.numbers : &cut.words);
    sheet_free(&sample);
    return cut;
}

/* Whether it cuts as many rows alike, and turns what were texts into numbers. */
static bool finds_numbers(Cut cut, Cut other) {
    /* Cutting at decimal commas makes no more texts than there are. */
    return cut.share > fmax(other.share - SAME_SHARE, 0) && cut.numbers > other.numbers && cut.numbers >= cut.words &&
           cut.words < other.words + (other.delimiter == ',');
}

/* The one that cuts the most rows alike. The comma comes late, since it may be decimal. Blanks occur within cells too,
 * so they are taken only if nothing else cuts, or if they find numbers. */
static char find_delimiter(const Buffer *content) {
    Cut best = {.delimiter = ','};
    if (!strpbrk(buffer_text(content), "\t;| "))
        return best.delimiter;
    for (const char *delimiter = "\t;|,"; *delimiter; delimiter++) {
        if (!strchr(buffer_text(content), *delimiter))
            continue;
        Cut cut = try_delimiter(content, *delimiter);
        if (cut.share > best.share + SAME_SHARE || finds_numbers(cut, best))
            best = cut;
    }
    Cut blanks = try_delimiter(content, ' ');
    return ((blanks.share > 0.5 && !best.share) || finds_numbers(blanks, best) ? blanks : best).delimiter;
}

size_t sheet_used_width(const Sheet *sheet, size_t row) {
    size_t end = sheet->rows[row].cell_count;
    while (end && !*sheet_cell(sheet, row, end - 1))
        end--;
    return end;
}

static bool is_title(const Sheet *sheet, size_t row, size_t width) {
    size_t end = sheet_used_width(sheet, row), filled = 0, cells = sheet->rows[row].cell_count;
    for (size_t column = 0; column < end; column++)
        filled += *sheet_cell(sheet, row, column) != '\0';
    const char *first = sheet_cell(sheet, row, 0);
    if ((cells != width || sheet->delimiter == ' ') && *first == '#')
        return true;
    if (cell_is_number(first))
        return false;
    /* Blanks cut a title into any number of words. */
    bool sentence = sheet->delimiter == ' ' && cells > width;
    return (end == 1 && width > 1) || (2 * filled < width && end == filled) || cells + 1 < width || sentence;
}

/* Two stray quotes make one cell of all between them, which then holds a row's delimiters for each of its lines. */
static bool check_quotes(const Sheet *sheet, size_t width, Error *error) {
    for (size_t row = 0; row < sheet->row_count && width > 1; row++) {
        if (row + 1 < sheet->row_count && sheet->rows[row + 1].line == sheet->rows[row].line + 1)
            continue;
        size_t lines = 0, delimiters = 0;
        for (size_t column = 0; column < sheet->rows[row].cell_count; column++)
            for (const char *at = sheet_cell(sheet, row, column); *at; at++) {
                lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
                delimiters += *at == sheet->delimiter;
            }
        size_t cuts = delimiters + sheet->rows[row].cell_count - 1, of_rows = (lines + 1) * (width - 1);
        if (lines && 10 * cuts >= 9 * of_rows && 10 * cuts <= 11 * of_rows)
            return fail(error, ERROR_INPUT,
                        "line %zu: a quote opens a cell that takes in the rows up to line %zu; remove it, or write it "
                        "twice within a quoted cell",
                        sheet->rows[row].line, sheet->rows[row].line + lines);
    }
    return true;
}

/* R leaves the column of row names out of the header. */
static bool name_row_names(Sheet *sheet, size_t width, Error *error) {
    SheetRow *header = sheet->rows;
    if (sheet->row_count < 2 || header->cell_count + 1 != width || sheet_used_width(sheet, 1) != width)
        return true;
    for (size_t column = 0; column < header->cell_count; column++)
        if (cell_is_number(sheet_cell(sheet, 0, column)))
            return true;
    size_t bytes = header->cell_count * sizeof(uint32_t);
    uint32_t *cells = (uint32_t *)buffer_reserve(&sheet->cells, bytes + sizeof *cells);
    if (!cells)
        return fail_memory(error);
    memcpy(cells + 1, (uint32_t *)sheet->cells.bytes + header->first_cell, bytes);
    cells[0] = cells[1] + (uint32_t)strlen(sheet_cell(sheet, 0, 0));
    header->first_cell = sheet->cells.size / sizeof *cells;
    header->cell_count++;
    buffer_commit(&sheet->cells, bytes + sizeof *cells);
    sheet->has_row_names = true;
    return true;
}

static bool square_up(Sheet *sheet, Error *error) {
    size_t width = sheet_usual_width(sheet, &(size_t){0});
    while (sheet->title_rows < sheet->row_count && is_title(sheet, sheet->title_rows, width))
        sheet->title_rows++;
    sheet->row_count -= sheet->title_rows;
    if (!sheet->row_count)
        return fail(error, ERROR_INPUT, "the table is empty");
    memmove(sheet->rows, sheet->rows + sheet->title_rows, sheet->row_count * sizeof(SheetRow));
    if (!(check_quotes(sheet, width, error) && name_row_names(sheet, width, error)))
        return false;
    /* Empty cells at the end of every row are no column. */
    for (size_t row = 0; row < sheet->row_count && sheet->columns < width; row++) {
        size_t end = sheet_used_width(sheet, row);
        sheet->columns = end > sheet->columns && end <= width ? end : sheet->columns;
    }
    for (size_t row = 0; row < sheet->row_count; row++) {
        size_t cells = sheet->rows[row].cell_count;
        if ((cells > width && sheet_used_width(sheet, row) > width) || cells < sheet->columns)
            return fail(error, ERROR_INPUT, "line %zu has %zu cells, but most lines have %zu", sheet->rows[row].line,
                        cells, width);
    }
    return sheet->columns <= MOST_COLUMNS ||
           fail(error, ERROR_INPUT, "more than the limit of %d columns", MOST_COLUMNS);
}

/* Cells such as 1,234 fit both ways. They are decimal unless the delimiter is the comma. */
static void find_decimal_mark(Sheet *sheet) {
    size_t for_comma = 0, for_point = 0, commas = 0, most_cells = SAMPLED_CELLS;
    const char *cell = sheet->text.bytes, *end = cell + sheet->text.size;
    for (; cell < end && most_cells-- && (for_comma || for_point < TELLING_CELLS); cell += strlen(cell) + 1) {
        if (!strpbrk(cell, ".,"))
            continue;
        bool comma = cell_number(cell, true, &(double){0}), point = cell_number(cell, false, &(double){0});
        for_comma += comma && !point;
        for_point += point && !comma;
        commas += comma && strchr(cell, ',');
    }
    sheet->decimal_comma = for_comma != for_point ? for_comma > for_point : commas && sheet->delimiter != ',';
}

static bool decode(Buffer *content, Error *error) {
    if (!unicode_decode(content, error))
        return false;
    if (content->size && content->bytes[content->size - 1] == '\x1a') /* the end of a DOS file */
        content->bytes[--content->size] = '\0';
    return true;
}

/* `added` is the number of a line that the file does not have, or 0. */
static bool check_text(Buffer *content, size_t added, Error *error) {
    size_t length = strlen(buffer_text(content)), line = 1;
    if (length == content->size && !unicode_check_unmixed(content, error))
        return false;
    if (length == content->size && unicode_from_windows(content))
        return true;
    for (size_t i = 0; length < content->size && i < length; i++)
        line += content->bytes[i] == '\n';
    return line > 1
               ? fail(error, ERROR_INPUT, "line %zu has bytes of 0, and so is not text", line - (added && line > added))
               : fail(error, ERROR_INPUT, "no table, since it is not text in UTF-8, UTF-16 or Windows-1252");
}

static bool cut_up(const Buffer *content, char delimiter, size_t added, Progress *progress, Sheet *sheet,
                   Error *error) {
    buffer_reserve(&sheet->text, content->size + 1);
    if (!split_cells(content, delimiter, SIZE_MAX, progress, sheet, error))
        return false;
    for (size_t row = 0; added && row < sheet->row_count; row++)
        sheet->rows[row].line -= sheet->rows[row].line > added;
    if (!square_up(sheet, error))
        return false;
    find_decimal_mark(sheet);
    return true;
}

bool sheet_parse(Buffer *content, Progress *progress, Sheet *sheet, Error *error) {
    return decode(content, error) && check_text(content, 0, error) &&
           cut_up(content, find_delimiter(content), 0, progress, sheet, error);
}

bool sheet_parse_column(Buffer *content, Sheet *sheet, Error *error) {
    if (!decode(content, error) || !check_text(content, 0, error))
        return false;
    char delimiter = find_delimiter(content);
    if (delimiter == ' ')
        delimiter = '\t';
    return cut_up(content, delimiter, 0, NULL, sheet, error);
}

/* A table's header helps to tell its delimiter. Before a log's there may be more lines than it has rows. */
bool sheet_parse_readings(Buffer *content, SheetKind kind, Progress *progress, Sheet *sheet, Error *error) {
    if (!decode(content, error))
        return false;
    size_t added = lines_unwrap(content, &sheet->repairs);
    if (content->failed || !content->size)
        return content->failed ? fail_memory(error) : fail(error, ERROR_INPUT, "the table is empty");
    Buffer rows = {.bytes = lines_find_rows(content)};
    rows.size = content->size - (size_t)(rows.bytes - content->bytes);
    char delimiter = find_delimiter(kind == SHEET_LOG ? &rows : content);
    Sheet sample = {0};
    split_cells(&rows, delimiter, ROWS_OF_A_FORM, NULL, &sample, &(Error){0});
    margins_trim(content, &sample, kind, sheet);
    sheet_free(&sample);
    return check_text(content, added, error) && cut_up(content, delimiter, added, progress, sheet, error);
}

const char *sheet_unit(const Sheet *sheet, size_t column) {
    size_t at = 0;
    for (; column && at < sheet->units.size; column--)
        at += strlen(sheet->units.bytes + at) + 1;
    return at < sheet->units.size ? sheet->units.bytes + at : "";
}

void sheet_write_cell(Buffer *out, const char *text) {
    buffer_add(out, "\"", 1);
    for (; *text; text++)
        buffer_add(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    buffer_add(out, "\"", 1);
}

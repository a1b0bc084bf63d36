#include "data/tables/margins.h"

#include "base/text.h"
#include "data/tables/cell.h"
#include "data/tables/lines.h"
#include "data/tables/moment.h"
#include "data/tables/splitting.h"

#include <ctype.h>
#include <string.h>

/* A message may look like a row, but hardly several that follow each other. */
enum { JUDGED_COLUMNS = 64, ROWS_IN_A_ROW = 3, COMPARED_LINES = 200 };

/* What a row is like. */
typedef struct {
    char delimiter;
    size_t cells, columns; /* the second without empty cells at the end */
    bool holds_values[JUDGED_COLUMNS];
    bool is_log;
} Form;

static bool is_value(const char *cell) {
    return cell_is_number(cell) || moment_parse(cell, DATES_DAY_FIRST, &(Moment){0}) ||
           moment_parse(cell, DATES_MONTH_FIRST, &(Moment){0});
}

/* False if no column holds numbers or times, so that a row cannot be told from a message. */
static bool find_form(const Sheet *sample, Form *form) {
    form->cells = sheet_usual_width(sample, &(size_t){0});
    for (size_t row = 0; row < sample->row_count; row++)
        if (sample->rows[row].cell_count == form->cells && sheet_used_width(sample, row) > form->columns)
            form->columns = sheet_used_width(sample, row);
    bool found = false;
    for (size_t column = 0; column < form->columns && column < JUDGED_COLUMNS; column++) {
        size_t values = 0, words = 0;
        for (size_t row = sample->row_count > ROWS_IN_A_ROW; row < sample->row_count; row++) {
            const char *cell = sheet_cell(sample, row, column);
            if (sample->rows[row].cell_count == form->cells && !cell_is_gap(cell))
                ++*(is_value(cell) ? &values : &words);
        }
        found |= form->holds_values[column] = values && (form->is_log ? values >= 3 * words : !words);
    }
    return found;
}

static bool is_unit(const char *cell) {
    static const char *const units[] = {
        "s",   "sec", "seconds", "ms",  "msec", "us",    "ns",      "min",     "h",   "hz",  "g",       "mg",  "kg",
        "m",   "mm",  "cm",      "km",  "v",    "mv",    "uv",      "ma",      "w",   "kw",  "n",       "nm",  "pa",
        "hpa", "kpa", "mpa",     "bar", "mbar", "psi",   "deg",     "degc",    "dps", "rad", "degrees", "rpm", "ut",
        "mt",  "db",  "lux",     "lx",  "ppm",  "bpm",   "ohm",     "lsb",     "raw", "adc", "counts",  "c",   "k",
        "a",   "f",   "gauss",   "ppb", "volt", "volts", "celsius", "percent", NULL};
    size_t words = text_count_words(cell, NULL);
    return !words || strchr("[(", *cell) || strncmp(cell, "\u00b0", 2) == 0 || strncmp(cell, "\u00b5", 2) == 0 ||
           *cell == '\xb0' || *cell == '\xb5' || (strchr(cell, '/') && !strpbrk(cell, "[( ")) ||
           (text_count_words(cell, units) == words && !strpbrk(cell, "0123456789_"));
}

typedef enum {
    LINE_BLANK,
    LINE_OTHER,  /* it has not the cells of a row */
    LINE_WORDS,  /* it has them, but no value */
    LINE_SPOILT, /* a row with a stray word */
    LINE_ROW,
} LineKind;

typedef struct {
    LineKind kind;
    size_t names, units; /* how many of its cells may be such */
    size_t phrases;      /* those of the names that have a blank, as the parts of a message do */
    bool has_units;      /* most of those above the values are */
} Verdict;

static void count_names(const Sheet *line, const Form *form, Verdict *verdict) {
    int for_units = 0;
    for (size_t column = 0; column < form->columns && column < JUDGED_COLUMNS; column++) {
        const char *cell = sheet_cell(line, 0, column);
        bool may_be_unit = is_unit(cell) || (column && strcmp(cell, sheet_cell(line, 0, column - 1)) == 0);
        verdict->units += may_be_unit;
        verdict->names += !may_be_unit && !strpbrk(cell, ":=!");
        verdict->phrases += !may_be_unit && strchr(cell, ' ');
        for_units += !form->holds_values[column] ? 0 : may_be_unit ? 1 : -1;
    }
    verdict->has_units = for_units >= 0;
}

/* As in "offsets: 1,2,3". */
static bool is_remark(const char *cell) {
    return isalpha((unsigned char)*cell) && strpbrk(cell, ":=") && !is_value(cell);
}

static Verdict judge_cells(const Sheet *line, const Form *form) {
    size_t cells = line->rows->cell_count, used = sheet_used_width(line, 0), values = 0, words = 0;
    if (cells < form->columns || used > form->cells)
        return (Verdict){.kind = LINE_OTHER};
    for (size_t column = 0; column < form->columns && column < JUDGED_COLUMNS; column++)
        if (form->holds_values[column] && !cell_is_gap(sheet_cell(line, 0, column)))
            ++*(is_value(sheet_cell(line, 0, column)) ? &values : &words);
    Verdict verdict = {.kind = !words ? LINE_ROW : values ? LINE_SPOILT : LINE_WORDS};
    if (verdict.kind == LINE_SPOILT && form->is_log && form->holds_values[0] && is_remark(sheet_cell(line, 0, 0)))
        verdict.kind = LINE_OTHER;
    if (verdict.kind == LINE_WORDS)
        count_names(line, form, &verdict);
    return verdict;
}

/* `cells` may be NULL, or gets the cells' texts. */
static Verdict judge(Span line, const Form *form, Buffer *cells) {
    if (!span_size(line) || line_is_junk(line))
        return (Verdict){.kind = span_size(line) ? LINE_OTHER : LINE_BLANK};
    Buffer text = {0};
    Sheet sheet = {0};
    buffer_add(&text, line.start, span_size(line));
    Verdict verdict = !split_cells(&text, form->delimiter, 1, NULL, &sheet, &(Error){0}) ? (Verdict){.kind = LINE_OTHER}
                      : sheet.row_count                                                  ? judge_cells(&sheet, form)
                                        : (Verdict){.kind = LINE_BLANK};
    if (cells)
        buffer_add(cells, sheet.text.bytes, sheet.text.size);
    sheet_free(&sheet);
    buffer_free(&text);
    return verdict;
}

static size_t judged_columns(const Form *form) {
    return form->columns < JUDGED_COLUMNS ? form->columns : JUDGED_COLUMNS;
}

/* The lines before the rows. */
typedef struct {
    char *end, *header; /* NULL for none */
} Head;

/* Among equals a table's first line wins, and a log's last, since a board may start twice. */
static bool is_better_header(Verdict later, Verdict earlier, const Form *form) {
    return later.names != earlier.names ? later.names > earlier.names
                                        : form->is_log && later.phrases <= earlier.phrases;
}

/* The header is the line with the most names. One with few has to stand right above the rows. */
static Head find_head(const Buffer *text, const Form *form) {
    Head head = {0};
    Verdict best = {0};
    size_t rows = 0;
    char *at = text->bytes, *above = NULL;
    for (size_t count = 0; at < text->bytes + text->size && rows < (form->is_log ? ROWS_IN_A_ROW : 1); count++) {
        Span line = line_take(text, &at);
        Verdict verdict = judge(line, form, NULL);
        if (count > MOST_LEADING_LINES + ROWS_IN_A_ROW)
            return (Head){0};
        if (verdict.kind == LINE_BLANK)
            continue;
        bool is_row = verdict.kind == LINE_ROW || verdict.kind == LINE_SPOILT;
        head.end = is_row && !rows ? line.start : head.end;
        rows = is_row ? rows + 1 : 0;
        above = is_row ? above : line.start;
        if (verdict.kind == LINE_WORDS && (!head.header || is_better_header(verdict, best, form))) {
            best = verdict;
            head.header = line.start;
        }
    }
    if (head.header != above && 2 * (best.names + best.units) <= judged_columns(form))
        head.header = NULL;
    return head.header && head.header > head.end ? (Head){0} : head;
}

static void blank(Span line, RepairKind kind, Sheet *sheet) {
    memset(line.start, ' ', span_size(line));
    sheet->repairs.counts[kind]++;
}

/* A table that has no header above its rows is left as it is. Rows below a header always stay. */
static void trim_head(Buffer *text, const Form *form, Sheet *sheet) {
    Head head = find_head(text, form);
    if (!head.header && !form->is_log)
        return;
    for (char *at = text->bytes; head.end && at < head.end;) {
        Span line = line_take(text, &at);
        Verdict verdict = line.start == head.header ? (Verdict){.kind = LINE_BLANK} : judge(line, form, NULL);
        bool is_below = head.header && line.start > head.header,
             has_row_names = !head.header && at == head.end && *line.start == '"';
        if (is_below && verdict.has_units) {
            judge(line, form, sheet->units.size ? NULL : &sheet->units);
            blank(line, REPAIR_UNITS_ROW, sheet);
        } else if (verdict.kind != LINE_BLANK && !has_row_names &&
                   (!is_below || (form->is_log && verdict.kind != LINE_ROW && verdict.kind != LINE_SPOILT))) {
            blank(line, REPAIR_LINES_BEFORE, sheet);
        }
    }
}

/* The last line that ends at or before `end` and is not empty. */
static Span line_before(const Buffer *text, char *end) {
    while (end > text->bytes && (end[-1] == '\n' || end[-1] == '\r'))
        end--;
    Span line = {end, end};
    while (line.start > text->bytes && line.start[-1] != '\n' && line.start[-1] != '\r')
        line.start--;
    return line;
}

static Span last_cell(Span line, const Form *form) {
    Span cell = {line.end, line.end};
    while (cell.start > line.start && !strchr(" \t", cell.start[-1]) && cell.start[-1] != form->delimiter)
        cell.start--;
    return cell;
}

/* The digits of a number, with its decimal mark, from that on; or all if `whole`. */
static size_t written_length(Span cell, bool whole) {
    size_t length = 0;
    for (const char *at = cell.start; at < cell.end; at++)
        length += *at == '.' || *at == ',' || ((whole || length) && isdigit((unsigned char)*at));
    return length;
}

/* A last line without an end may be whole. It is not if it lacks the delimiter that closes the others, or its last cell
 * is the start of the word above it, or shorter than a number of that column ever is. */
static bool ends_early(const Buffer *text, Span last, const Form *form) {
    Span cell = last_cell(last, form), line = line_before(text, last.start), above = last_cell(line, form);
    if (form->cells > form->columns)
        return span_size(cell) > 0;
    if (!form->holds_values[judged_columns(form) - 1])
        return span_size(cell) < span_size(above) && memcmp(cell.start, above.start, span_size(cell)) == 0;
    bool whole = !written_length(above, false);
    size_t least = SIZE_MAX, most = 0, count = 0, own = written_length(cell, whole);
    for (; span_size(line) && count < COMPARED_LINES && judge(line, form, NULL).kind == LINE_ROW; count++) {
        size_t length = written_length(last_cell(line, form), whole);
        least = length < least ? length : least;
        most = length > most ? length : most;
        if (own >= least)
            return false;
        line = line_before(text, line.start);
    }
    return count >= COMPARED_LINES / 10 && (least == most || own <= !whole);
}

static bool is_padding(Span line) {
    return span_size(line) && (!*line.start || *line.start == '\xff') &&
           memcmp(line.start, line.start + 1, span_size(line) - 1) == 0;
}

/* A log may end anywhere, but a table that does is a broken download. Only a log's very last row may be spoilt. */
static void trim_tail(Buffer *text, const Form *form, Sheet *sheet) {
    char *end = text->bytes + text->size;
    size_t count = 0, spoilt = 0;
    for (Span line = line_before(text, end);; line = line_before(text, end = line.start)) {
        LineKind kind = form->is_log ? judge(line, form, NULL).kind : is_padding(line) ? LINE_OTHER : LINE_ROW;
        if (kind == LINE_ROW && !(form->is_log && line.end == text->bytes + text->size && ends_early(text, line, form)))
            break;
        if (line.start == text->bytes || (spoilt += kind == LINE_SPOILT) > 1)
            return;
        count += kind != LINE_BLANK;
    }
    sheet->repairs.counts[REPAIR_LINES_AFTER] += count;
    text->size = (size_t)(end - text->bytes);
    *end = '\0';
}

void margins_trim(Buffer *text, const Sheet *sample, SheetKind kind, Sheet *sheet) {
    Form form = {.delimiter = sample->delimiter, .is_log = kind == SHEET_LOG};
    if (!find_form(sample, &form))
        return;
    trim_tail(text, &form, sheet);
    trim_head(text, &form, sheet);
}

#include "data/tables/columns.h"

#include "base/hash.h"
#include "base/set.h"
#include "data/tables/cell.h"
#include "data/tables/spellings.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FEW_VALUES = 12, LEAST_ID_ROWS = 10, SAMPLED_CELLS = 200, ROWS_AHEAD = 16 };

bool column_read_cell(const Column *column, TableRow row, double *number) {
    const char *cell = table_cell(row, column->position);
    Moment moment;
    if (column->kind == COLUMN_TIMES && moment_parse(cell, column->order, &moment)) {
        *number = moment.seconds;
        return true;
    }
    bool comma = column->mark == MARK_OF_FILE ? row.file->sheet.decimal_comma : column->mark == MARK_COMMA;
    if (column->kind != COLUMN_TIMES && cell_number(cell, comma, number) && isfinite(*number))
        return true;
    *number = NAN;
    return cell_is_gap(cell);
}

static const char *cause_of_refusal(const Column *column, const char *cell) {
    double number;
    if (column->kind == COLUMN_TIMES)
        return moment_parse(cell, DATES_DAY_FIRST, &(Moment){0}) || moment_parse(cell, DATES_MONTH_FIRST, &(Moment){0})
                   ? "does not have day and month in an order that the column's other cells settle; write it as "
                     "YYYY-MM-DD"
                   : "is not a date or time, as the column's other cells are";
    if (column->mark != MARK_OF_FILE && cell_number(cell, column->mark == MARK_POINT, &number) && isfinite(number))
        return column->mark == MARK_POINT
                   ? "has a decimal comma, and the column has decimal points in the training data"
                   : "has a decimal point, and the column has decimal commas in the training data";
    return "is not a finite number, as the column's other cells are";
}

bool column_refuse_cell(const Column *column, TableRow row, Error *error) {
    const char *cell = table_cell(row, column->position);
    error_set(error, ERROR_INPUT, "line %zu, column \"%s\": \"%.60s\" %s", table_line(row), column->name, cell,
              cause_of_refusal(column, cell));
    return table_file_fail_at(row.file, error);
}

/* What came of reading all cells as numbers, or as times. */
typedef struct {
    size_t numbers, words, first_word;
    double least, most;
    bool whole;
} Survey;

static Survey survey_cells(TableRows rows, const Column *column) {
    Survey survey = {.least = INFINITY, .most = -INFINITY, .whole = true};
    for (size_t i = 0; i < rows.count; i++) {
        double *number = &column->numbers[i];
        if (i + ROWS_AHEAD < rows.count) /* a column's cells lie a row apart, each in a cache line of its own */
            __builtin_prefetch(table_cell(rows.rows[i + ROWS_AHEAD], column->position));
        if (!column_read_cell(column, rows.rows[i], number) && !survey.words++)
            survey.first_word = i;
        if (isnan(*number))
            continue;
        survey.numbers++;
        survey.whole = survey.whole && *number == floor(*number);
        survey.least = *number < survey.least ? *number : survey.least;
        survey.most = *number > survey.most ? *number : survey.most;
    }
    return survey;
}

DecimalMark column_decimal_mark(TableRows rows, size_t position) {
    bool comma = rows.count && rows.rows->file->sheet.decimal_comma;
    int64_t for_other = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const char *cell = table_cell(rows.rows[i], position);
        if (strpbrk(cell, ".,"))
            for_other += cell_number(cell, !comma, &(double){0}) - cell_number(cell, comma, &(double){0});
    }
    return comma != (for_other > 0) ? MARK_COMMA : MARK_POINT;
}

/* The file's mark, unless the column's own cells speak against it. */
static Survey survey_numbers(TableRows rows, Column *column) {
    if (!rows.count)
        return survey_cells(rows, column);
    column->mark = rows.rows->file->sheet.decimal_comma ? MARK_COMMA : MARK_POINT;
    Survey survey = survey_cells(rows, column);
    DecimalMark better = survey.words ? column_decimal_mark(rows, column->position) : column->mark;
    if (better == column->mark)
        return survey;
    column->mark = better;
    return survey_cells(rows, column);
}

static bool looks_like_times(TableRows rows, size_t position) {
    size_t filled = 0, times = 0;
    for (size_t i = 0; i < rows.count && filled < SAMPLED_CELLS; i++) {
        const char *cell = table_cell(rows.rows[i], position);
        filled += !cell_is_gap(cell);
        bool found = false;
        for (DateOrder order = DATES_DAY_FIRST; order < DATE_ORDER_COUNT && !found; order++)
            found = moment_parse(cell, order, &(Moment){0});
        times += found;
    }
    return 5 * times > 4 * filled;
}

/* The order under which the most cells are dates. Among equals, the one that puts them closest together. */
static Survey survey_times(TableRows rows, Column *column) {
    column->kind = COLUMN_TIMES;
    Survey best = survey_cells(rows, column);
    if (!best.words)
        return best;
    Column other = *column;
    for (other.order = DATES_DAY_FIRST; other.order < DATE_ORDER_COUNT; other.order++) {
        Survey survey = survey_cells(rows, &other);
        if (survey.words > best.words)
            continue;
        column->order_in_doubt = survey.words == best.words;
        if (survey.words < best.words || survey.most - survey.least < best.most - best.least) {
            best = survey;
            column->order = other.order;
        }
    }
    return survey_cells(rows, column);
}

/* Such as 20210220. */
static bool are_packed_dates(TableRows rows, size_t position, Survey survey) {
    bool dates = survey.numbers && !survey.words && survey.least >= 19000101 && survey.most <= 21001231;
    for (size_t i = 0; dates && i < rows.count; i++) {
        const char *cell = table_cell(rows.rows[i], position);
        dates = cell_is_gap(cell) || moment_parse(cell, DATES_UNKNOWN, &(Moment){0});
    }
    return dates;
}

static bool is_named_as_id(const char *name) {
    size_t length = strlen(name);
    const char *end = name + (length > 2 ? length - 2 : 0);
    return !length || strcasecmp(name, "index") == 0 || strncmp(name, "Unnamed:", 8) == 0 ||
           (strcasecmp(end, "id") == 0 && (end == name || strchr("_ -.", end[-1]) || *end == 'I'));
}

typedef struct {
    size_t texts, words;
} Distinct;

static bool count_distinct(TableRows rows, const Column *column, Distinct *distinct, Error *error) {
    HashSet texts = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < rows.count; i++) {
        const char *cell = table_cell(rows.rows[i], column->position);
        ok = cell_is_gap(cell) || set_add(&texts, hash_text(0, cell)) || fail_memory(error);
        distinct->words += texts.count > distinct->texts && isnan(column->numbers[i]);
        distinct->texts = texts.count;
    }
    set_free(&texts);
    return ok;
}

/* Decides among numbers, categories and IDs. */
static bool judge_texts(TableRows rows, Column *column, Survey survey, Error *error) {
    size_t count = rows.count;
    bool named = is_named_as_id(column->name) && survey.whole,
         consecutive = survey.whole && count >= LEAST_ID_ROWS && survey.most - survey.least + 1 == (double)count;
    Distinct distinct = {0};
    if ((survey.words || named || consecutive) && !count_distinct(rows, column, &distinct, error))
        return false;
    /* Such as tickets, of which only some have letters. A stray word is rare, or always the same. */
    bool codes = survey.whole && distinct.words >= 3 && 20 * survey.words >= count;
    /* Many different fractions are measurements, even if most cells say "<0.01" or are spelled in an unknown way. */
    bool measured = !survey.whole && distinct.texts - distinct.words > FEW_VALUES && 10 * survey.numbers >= count;
    bool texts = (survey.words >= survey.numbers && !measured) || codes;
    /* Such as 2, 3, 4 and "5 or more". */
    bool ladder = distinct.texts <= FEW_VALUES && survey.words >= 3;
    bool unique = count >= LEAST_ID_ROWS && 10 * distinct.texts >= 9 * count;
    column->mixed = survey.words && survey.numbers;
    if ((named && 2 * distinct.texts > count) || (unique && texts) || (consecutive && distinct.texts == count))
        column->kind = COLUMN_ID;
    else
        column->kind = survey.words && (texts || ladder) ? COLUMN_CATEGORIES : COLUMN_NUMBERS;
    return true;
}

bool column_judge(TableRows rows, Column *column, Error *error) {
    if (!(column->numbers = malloc((rows.count + 1) * sizeof(double))))
        return fail_memory(error);
    Survey survey = survey_numbers(rows, column);
    if (!survey.numbers && !survey.words)
        column->kind = COLUMN_EMPTY;
    else if (survey.words > survey.numbers && looks_like_times(rows, column->position))
        survey = survey_times(rows, column);
    else if (!judge_texts(rows, column, survey, error))
        return false;
    if (column->kind == COLUMN_NUMBERS && are_packed_dates(rows, column->position, survey))
        survey = survey_times(rows, column);
    if (column->kind != COLUMN_NUMBERS && column->kind != COLUMN_TIMES) {
        free(column->numbers);
        column->numbers = NULL;
    } else if (survey.words) {
        column_refuse_cell(column, rows.rows[survey.first_word], error);
        Error cause = *error;
        return fail(error, cause.kind, "%s. Mend it, or list the column in data.categorical or data.ignore",
                    cause.message);
    }
    return true;
}

json_t *column_count_texts(TableRows rows, const Split *chosen, size_t position, size_t most) {
    json_auto_t *counts = json_object();
    for (size_t i = 0; i < (chosen ? chosen->count : rows.count); i++) {
        const char *cell = table_cell(rows.rows[chosen ? chosen->rows[i] : i], position);
        json_t *count = json_object_get(counts, cell);
        if (count)
            json_integer_set(count, json_integer_value(count) + 1);
        else if (json_object_size(counts) == most || json_object_set_new(counts, cell, json_integer(1)) != 0)
            return NULL;
    }
    return json_incref(counts);
}

static void warn_of_spellings(TableRows rows, const Column *column, const Notifier *notifier) {
    json_auto_t *counts = column_count_texts(rows, NULL, column->position, MOST_COMPARED_SPELLINGS);
    spellings_warn(counts, rows.count, path_format("column \"%s\"", column->name).text, notifier);
}

void column_tell(TableRows rows, const Column *column, const Notifier *notifier) {
    const char *mixed = column->mixed ? "; some of its texts are plain numbers" : "";
    switch (column->kind) {
    case COLUMN_CATEGORIES:
        warn_of_spellings(rows, column, notifier);
        notify(notifier, "data: column \"%s\" holds categories%s", column->name, mixed);
        break;
    case COLUMN_TIMES:
        notify(notifier, "data: column \"%s\" holds dates or times", column->name);
        if (column->order_in_doubt)
            notify_warning(notifier, WARNING_READING,
                           "column \"%s\": its dates fit several orders, and are read with the %s; "
                           "YYYY-MM-DD leaves no doubt",
                           column->name, date_order_names[column->order]);
        break;
    case COLUMN_ID:
        notify(notifier, "data: column \"%s\" is dropped, since it looks like an ID%s", column->name, mixed);
        break;
    case COLUMN_EMPTY:
        notify(notifier, "data: column \"%s\" is dropped, since it is empty", column->name);
        break;
    case COLUMN_UNJUDGED:
    case COLUMN_NUMBERS:
    case COLUMN_SET_ASIDE:
        break;
    }
}

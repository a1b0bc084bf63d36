/* Where nothing names the label it is the last column. But many tables, and nearly all of series, have it first. */
#include "data/tables/cell.h"
#include "data/tables/table.h"

#include <math.h>
#include <string.h>

enum { SAMPLED_ROWS = 1000, MOST_CLASSES = 100, LEAST_ROWS_OF_A_CLASS = 3, FEW_VALUES = 10, MANY_VALUES = 50 };
enum { COMPARED_NEIGHBOURS = 2, LEAST_SERIES = 6, MOST_TRIED_COLUMNS = 64 };

/* Some rows, and the class that the first column would give each. */
typedef struct {
    TableRow rows[SAMPLED_ROWS];
    size_t classes[SAMPLED_ROWS], count, class_count;
} Sample;

typedef struct {
    bool is_numbers, has_fractions;
    double mean, deviation;
    double explained; /* the share of its variance that lies between the classes */
} Spread;

static Spread spread_of(const Sample *sample, size_t column) {
    double sums[MOST_CLASSES] = {0}, counts[MOST_CLASSES] = {0}, sum = 0, squares = 0, count = 0, between = 0;
    Spread spread = {0};
    for (size_t i = 0; i < sample->count; i++) {
        const char *cell = table_cell(sample->rows[i], column);
        double value;
        if (cell_is_gap(cell))
            continue;
        if (!cell_number(cell, sample->rows[i].file->sheet.decimal_comma, &value))
            return spread;
        spread.has_fractions |= value != floor(value);
        sums[sample->classes[i]] += value;
        counts[sample->classes[i]]++;
        sum += value;
        squares += value * value;
        count++;
    }
    for (size_t i = 0; i < sample->class_count; i++)
        between += counts[i] ? sums[i] * sums[i] / counts[i] : 0;
    double total = squares - sum * sum / count;
    return (Spread){.is_numbers = count > 0,
                    .has_fractions = spread.has_fractions,
                    .mean = sum / count,
                    .deviation = sqrt(total / count),
                    .explained = (between - sum * sum / count) / total - (double)sample->class_count / count};
}

/* False unless the column has a few values that each recur. */
static bool find_classes(Sample *sample, size_t column) {
    json_auto_t *numbers = json_object();
    for (size_t i = 0; i < sample->count; i++) {
        const char *cell = table_cell(sample->rows[i], column);
        if (!json_object_get(numbers, cell))
            json_object_set_new_nocheck(numbers, cell, json_integer((json_int_t)json_object_size(numbers)));
        if (json_object_size(numbers) > MOST_CLASSES)
            return false;
        sample->classes[i] = (size_t)json_get_integer(numbers, cell);
    }
    sample->class_count = json_object_size(numbers);
    return sample->class_count > 1 && LEAST_ROWS_OF_A_CLASS * sample->class_count <= sample->count;
}

static bool has_more_values(const Sample *sample, size_t column, size_t most) {
    json_auto_t *few = column_count_texts((TableRows){sample->rows, sample->count}, NULL, column, most);
    return !few;
}

static bool are_alike(Spread a, Spread b) {
    double wider = fmax(a.deviation, b.deviation);
    return a.is_numbers && b.is_numbers && a.has_fractions == b.has_fractions && fabs(a.mean - b.mean) <= wider &&
           2 * fmin(a.deviation, b.deviation) >= wider;
}

/* The last column goes on as those before it do, and the first has far fewer values than the second. */
static bool ends_a_series(const Sample *sample, size_t first, size_t last) {
    bool alike = last - first >= LEAST_SERIES && (has_more_values(sample, first + 1, 2 * sample->class_count) ||
                                                  !are_alike(spread_of(sample, first), spread_of(sample, first + 1)));
    for (size_t column = last; alike && column > last - COMPARED_NEIGHBOURS; column--)
        alike = are_alike(spread_of(sample, column), spread_of(sample, column - 1));
    return alike;
}

static bool features_tell_classes(const Sample *sample, size_t first, size_t last) {
    size_t telling = 0;
    for (size_t column = first + 1; column < last && column < MOST_TRIED_COLUMNS; column++)
        telling += spread_of(sample, column).explained > 0.5;
    return telling > 0;
}

/* As x39 and x40 are, or 410 and 420. */
static bool are_numbered(const char *a, const char *b) {
    size_t length = strcspn(a, "0123456789");
    return a[length] && length == strcspn(b, "0123456789") && b[length] && strncmp(a, b, length) == 0;
}

static bool may_come_first(const Sample *sample, const Roles *roles, size_t first) {
    static const char *const names[] = {"y",       "labels", "classes",   "activity", "gesture", "species", "category",
                                        "outcome", "fault",  "diagnosis", "letter",   "digit",   NULL};
    size_t last = roles->label;
    Spread spread = spread_of(sample, last);
    if (!spread.is_numbers || !has_more_values(sample, last, FEW_VALUES))
        return false;
    bool is_unnamed = are_numbered(roles->columns[last - 1].name, roles->columns[last].name),
         is_named_so = text_count_words(roles->columns[first].name, names) > 0;
    return (is_unnamed && ends_a_series(sample, first, last)) ||
           ((is_unnamed || is_named_so) && (spread.has_fractions || has_more_values(sample, last, MANY_VALUES)) &&
            features_tell_classes(sample, first, last));
}

bool table_check_label_guess(const Table *table, Error *error) {
    const Roles *roles = &table->roles;
    const TableFile *file = table->files;
    size_t first = 0, rows = file->sheet.row_count - file->has_header;
    while (first < roles->label && roles->columns[first].kind != COLUMN_UNJUDGED)
        first++;
    Sample sample = {.count = rows < SAMPLED_ROWS ? rows : SAMPLED_ROWS};
    for (size_t i = 0; i < sample.count; i++)
        sample.rows[i] = (TableRow){.file = file, .row = file->has_header + i * rows / sample.count};
    if (first + 2 > roles->label || !find_classes(&sample, first) || !may_come_first(&sample, roles, first))
        return true;
    return fail(error, ERROR_INPUT,
                "%s: the label may be the first column, \"%s\", which has %zu values, or the last, \"%s\", which looks "
                "like one more measurement. Set data.label to one of them, and data.layout=nl if each row is a series",
                file->place.text, roles->columns[first].name, sample.class_count, roles->columns[roles->label].name);
}

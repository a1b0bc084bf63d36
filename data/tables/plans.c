#include "data/tables/plans.h"

#include "base/numbers.h"
#include "data/tables/calendar.h"

#include <stdlib.h>
#include <string.h>

/* The rarer categories of a column share all zeros. */
enum { MOST_CATEGORIES = 100, VALUES_FOR_MEDIAN = 10001 };

typedef struct {
    const char *text;
    json_int_t count;
} Category;

static int compare_texts(const void *a, const void *b) {
    return strcmp(((const Category *)a)->text, ((const Category *)b)->text);
}

static int compare_counts(const void *left, const void *right) {
    const Category *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count) : compare_texts(a, b);
}

static json_t *categories_of(TableRows rows, Split train, const Column *column) {
    json_auto_t *counts = column_count_texts(rows, &train, column->position, SIZE_MAX);
    Category *categories = counts ? calloc(json_object_size(counts) + 1, sizeof *categories) : NULL;
    if (!categories)
        return NULL;
    size_t distinct = 0;
    const char *text;
    json_t *count, *list = json_array();
    json_object_foreach (counts, text, count)
        categories[distinct++] = (Category){.text = text, .count = json_integer_value(count)};
    qsort(categories, distinct, sizeof *categories, compare_counts);
    distinct = distinct < MOST_CATEGORIES ? distinct : MOST_CATEGORIES;
    qsort(categories, distinct, sizeof *categories, compare_texts);
    for (size_t i = 0; i < distinct; i++)
        json_array_append_new(list, json_string(categories[i].text));
    free(categories);
    return list;
}

/* The split is shuffled, so its start is a fair sample. */
static json_t *median_of(Split train, const Column *column) {
    size_t most = train.count < VALUES_FOR_MEDIAN ? train.count : VALUES_FOR_MEDIAN;
    double *numbers = calloc(most + 1, sizeof *numbers);
    if (!numbers)
        return NULL;
    size_t found = 0;
    for (size_t i = 0; i < train.count && found < most; i++)
        if (!isnan(column->numbers[train.rows[i]]))
            numbers[found++] = column->numbers[train.rows[i]];
    numbers_sort(numbers, found);
    json_t *median = json_real(numbers[found / 2]);
    free(numbers);
    return median;
}

static json_t *parts_of(Split train, const Column *column) {
    double first = INFINITY, last = -INFINITY;
    bool with_clock = false;
    for (size_t i = 0; i < train.count; i++) {
        double seconds = column->numbers[train.rows[i]];
        first = fmin(first, seconds);
        last = fmax(last, seconds);
        with_clock =
            with_clock || fabs(fmod(seconds - first, DAY_SECONDS)) > 0 || fabs(fmod(last - seconds, DAY_SECONDS)) > 0;
    }
    return calendar_choose_parts(first, last, with_clock);
}

json_t *plan_of_column(TableRows rows, Split train, const Column *column) {
    const char *name = column->name;
    json_int_t position = (json_int_t)column->position;
    if (column->kind == COLUMN_CATEGORIES)
        return json_pack("{ss sI so}", "name", name, "position", position, "categories",
                         categories_of(rows, train, column));
    if (column->kind == COLUMN_TIMES)
        return json_pack("{ss sI so ss so}", "name", name, "position", position, "fill", median_of(train, column),
                         "dates", date_order_names[column->order], "parts", parts_of(train, column));
    const char *const marks[] = {[MARK_OF_FILE] = NULL, [MARK_POINT] = ".", [MARK_COMMA] = ","};
    return json_pack("{ss sI so ss*}", "name", name, "position", position, "fill", median_of(train, column),
                     "decimal_mark", marks[column->mark]);
}

Column plan_column(const json_t *plan) {
    const char *mark = json_get_text(plan, "decimal_mark");
    int order = text_find(date_order_names, json_get_text(plan, "dates"));
    return (Column){.name = json_get_text(plan, "name"),
                    .position = (size_t)json_get_integer(plan, "position"),
                    .kind = json_object_get(plan, "categories") ? COLUMN_CATEGORIES
                            : json_object_get(plan, "parts")    ? COLUMN_TIMES
                                                                : COLUMN_NUMBERS,
                    .mark = !*mark         ? MARK_OF_FILE
                            : *mark == ',' ? MARK_COMMA
                                           : MARK_POINT,
                    .order = order < 0 ? DATES_UNKNOWN : (DateOrder)order};
}

/* The categories or the parts; NULL for a number. */
static const json_t *feature_list(const json_t *plan) {
    const json_t *categories = json_object_get(plan, "categories");
    return categories ? categories : json_object_get(plan, "parts");
}

size_t plan_feature_count(const json_t *plan) {
    return feature_list(plan) ? json_array_size(feature_list(plan))
                              : 1 + json_array_size(json_object_get(plan, "thresholds"));
}

size_t plans_feature_count(const json_t *plans) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(plans); i++)
        count += plan_feature_count(json_array_get(plans, i));
    return count;
}

static json_t *feature_name(const json_t *plan, size_t feature) {
    Column column = plan_column(plan);
    const char *item = json_string_value(json_array_get(feature_list(plan), feature));
    if (item)
        return json_sprintf("%s%c%s", column.name, column.kind == COLUMN_TIMES ? ':' : '=', item);
    if (!feature)
        return json_sprintf("%s [%g]", column.name, json_get_number(plan, "fill"));
    double threshold = json_number_value(json_array_get(json_object_get(plan, "thresholds"), feature - 1));
    return json_sprintf("%s>%.15g", column.name, threshold);
}

json_t *plans_feature_names(const json_t *plans) {
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(plans); i++) {
        const json_t *plan = json_array_get(plans, i);
        for (size_t j = 0; j < plan_feature_count(plan); j++)
            json_array_append_new(names, feature_name(plan, j));
    }
    return names;
}

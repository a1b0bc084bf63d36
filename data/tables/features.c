/* From a table's columns to the values of its examples. */
#include "base/machine.h"
#include "data/tables/encoder.h"
#include "data/tables/leaks.h"
#include "data/tables/table.h"
#include "data/tables/thresholds.h"

#include <stdlib.h>
#include <strings.h>

enum { ROWS_PER_PROGRESS = 1 << 14, CELLS_WORTH_THREADS = 100000 };
/* Thresholds are sought in so many cells, which takes about a fifth of a second, and add at most so many features. */
enum { CELLS_FOR_THRESHOLDS = 600000, MOST_THRESHOLD_FEATURES = 128 };

static bool is_in_all_files(const Table *table, size_t column) {
    for (const TableFile *file = table->files; file < table->files + SPLIT_COUNT; file++)
        if (file->columns && file->columns[column] == NO_COLUMN)
            return false;
    return true;
}

static bool judge(const Table *table, Column *column, Error *error) {
    if (!table->options->front_end)
        return column_judge(table_rows(table), column, error);
    if (!is_in_all_files(table, column->position) || !column_judge(table_rows(table), column, error)) {
        free(column->numbers);
        *column = (Column){.name = column->name, .position = column->position, .kind = COLUMN_SET_ASIDE};
    }
    return true;
}

bool table_judge_columns(Table *table, Error *error) {
    TableRows rows = table_rows(table);
    Column *columns = table->roles.columns;
    size_t count = table->roles.count, failed = NO_COLUMN;
    int threads = rows.count * count < CELLS_WORTH_THREADS ? 1 : machine_core_count();
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (size_t i = 0; i < count; i++) {
        Error cause;
        if (columns[i].kind != COLUMN_UNJUDGED ||
            (progress_tell(&table->progress, "reading the columns", (double)i / (double)count, &cause) &&
             judge(table, &columns[i], &cause)))
            continue;
#pragma omp critical(first_failure)
        if (i < failed) {
            failed = i;
            *error = cause;
        }
    }
    for (size_t i = 0; failed == NO_COLUMN && !table->options->front_end && i < count; i++)
        column_tell(rows, &columns[i], table->options->notifier);
    return failed == NO_COLUMN;
}

/* With `data.layout=nl` a row is a series, and its cells are one channel's samples. NULL for plain rows of features. */
static const char *layout_of(const Table *table) {
    const char *layout = table->options->layout;
    return layout && strcasecmp(layout, "nf") != 0 ? layout : NULL;
}

/* The split is shuffled, so its start is a fair sample. */
static bool add_thresholds(const Table *table, const int32_t *labels, Split train, json_t *plans) {
    size_t most_rows = CELLS_FOR_THRESHOLDS / (json_array_size(plans) + 1), added = 0;
    Split sample = {.rows = train.rows, .count = train.count < most_rows ? train.count : most_rows};
    for (size_t i = 0; i < json_array_size(plans); i++) {
        json_t *plan = json_array_get(plans, i);
        const Column *column = &table->roles.columns[plan_column(plan).position];
        if (column->kind != COLUMN_NUMBERS)
            continue;
        json_auto_t *thresholds = thresholds_find(column->numbers, labels, sample);
        size_t count = json_array_size(thresholds);
        if (!thresholds)
            return false;
        if (!count || added + count > MOST_THRESHOLD_FEATURES)
            continue;
        added += count;
        json_object_set(plan, "thresholds", thresholds);
    }
    return true;
}

static json_t *make_plans(const Table *table, const Collection *collection, Split train) {
    if (table->options->front_end)
        return json_incref(json_object_get(table->options->front_end->description, "columns"));
    json_auto_t *plans = json_array();
    for (const Column *column = table->roles.columns; column < table->roles.columns + table->roles.count; column++)
        if (column_is_feature(column) &&
            json_array_append_new(plans, plan_of_column(table_rows(table), train, column)) != 0)
            return NULL;
    /* A resumed run may have done without. */
    bool seeks_thresholds =
        !layout_of(table) && plans_feature_count(plans) != (size_t)table->options->run.shape.channels;
    return !seeks_thresholds || add_thresholds(table, (const int32_t *)collection->labels.bytes, train, plans)
               ? json_incref(plans)
               : NULL;
}

static bool choose_shape(const Table *table, const Encoder *encoder, const json_t *plans, Collection *collection,
                         Error *error) {
    const char *layout = layout_of(table);
    if (!encoder->features)
        return fail(error, ERROR_INPUT, "no column is left to learn from");
    collection->examples.type = VALUES_DOUBLE;
    if (!layout) {
        collection->examples.shape = (Shape){.height = 1, .width = 1, .channels = (int)encoder->features, .flat = true};
        buffer_free(&collection->unscaled);
        buffer_add(&collection->unscaled, encoder->unscaled, encoder->features * sizeof(bool));
        return !collection->unscaled.failed || fail_memory(error);
    }
    if (strcasecmp(layout, "nl") != 0)
        return fail(error, ERROR_INPUT, "data.layout: a table takes nf, or nl if each row is a series");
    for (size_t i = 0; i < json_array_size(plans); i++) {
        Column column = plan_column(json_array_get(plans, i));
        if (column.kind != COLUMN_NUMBERS)
            return fail(error, ERROR_INPUT,
                        "data.layout is nl, but column \"%s\" holds no numbers; list it in data.ignore", column.name);
    }
    collection->examples.shape = (Shape){.height = 1, .width = (int)encoder->features, .channels = 1};
    return true;
}

static bool encode_rows(Table *table, Encoder *encoder, Collection *collection, Error *error) {
    size_t bytes = table->count * encoder->features * sizeof(double);
    bool again = collection->values.size;
    buffer_drop(&collection->values, collection->values.size);
    double *out = (double *)buffer_reserve(&collection->values, bytes);
    if (!out)
        return fail_memory(error);
    for (size_t i = 0; i < table->count; i++, out += encoder->features) {
        const TableFile *file = table->rows[i].file;
        if (!encoder_encode(encoder, table->rows[i], i, out, error) ||
            (i % ROWS_PER_PROGRESS == 0 &&
             !progress_tell(&table->progress, "making the features", (double)i / (double)table->count, error)))
            return false;
        /* The training file's own are just rare. */
        bool is_news = (file != table->files || table->options->front_end) && !again;
        if (i + 1 == table->count || table->rows[i + 1].file != file)
            encoder_warn_of_unknown(encoder, file->place.text, is_news ? table->options->notifier : &(Notifier){0});
    }
    buffer_commit(&collection->values, bytes);
    return true;
}

bool table_encode(Collection *collection, Split train, Error *error) {
    Table *table = collection->state;
    const Roles *roles = &table->roles;
    json_t *plans = make_plans(table, collection, train);
    json_decref(collection->recipe);
    collection->recipe =
        json_pack("{sO sI sO* so ss* ss*}", "header", roles->names, "label", (json_int_t)roles->label, "labels",
                  roles->labels, "columns", plans, "clock", collection->clock_name, "group", table->group_name);
    if (!collection->recipe)
        return fail_memory(error);
    Encoder encoder;
    bool ok = encoder_open(&encoder, plans, roles->count, error) &&
              choose_shape(table, &encoder, plans, collection, error) &&
              collection_check_size(collection, table->count, error);
    if (ok && !table->options->front_end)
        encoder_use_numbers(&encoder, roles->columns);
    ok = ok && encode_rows(table, &encoder, collection, error);
    encoder_close(&encoder);
    return ok;
}

void table_tell_features(Collection *collection, Split train) {
    const Table *table = collection->state;
    const Notifier *notifier = table->options->notifier;
    if (table->options->front_end || !collection->examples.shape.flat)
        return;
    const json_t *plans = json_object_get(collection->recipe, "columns");
    for (size_t i = 0; i < json_array_size(plans); i++) {
        size_t count = json_array_size(json_object_get(json_array_get(plans, i), "thresholds"));
        if (count)
            notify(notifier,
                   "the label jumps back and forth along column \"%s\", so %zu thresholds on it are features too",
                   plan_column(json_array_get(plans, i)).name, count);
    }
    leaks_warn(table_rows(table), table->roles.columns, table->roles.count, (const int32_t *)collection->labels.bytes,
               train, notifier);
}

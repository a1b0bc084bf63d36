#include "data/logs/layout.h"

#include "base/hash.h"
#include "data/labelled/pattern.h"
#include "data/logs/clock.h"
#include "data/tables/cell.h"
#include "data/tables/plans.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { SAMPLED_ROWS = 20000, LEAST_ROWS_OF_A_LABEL = 20 };

/* How a column behaves from row to row, over the whole sample. */
struct ColumnTrend {
    size_t numbers, moments, words;
    size_t steps, changes, rises, falls;
    uint64_t changed_at; /* a hash of the rows where it changes */
    bool differs_between_logs, fractions;
    double largest;
};

static size_t rows_of(const TableFile *file) {
    size_t rows = file->sheet.row_count - file->has_header;
    return rows < SAMPLED_ROWS ? rows : SAMPLED_ROWS;
}

static void follow_column(const TableFile *file, size_t column, const char **first, ColumnTrend *trend) {
    const char *before = NULL;
    double last = NAN;
    for (size_t row = file->has_header; row < file->has_header + rows_of(file); row++) {
        const char *cell = sheet_cell(&file->sheet, row, column);
        if (cell_is_gap(cell))
            continue;
        double value = NAN;
        bool is_number = clock_read_number(cell, file->sheet.decimal_comma, &value);
        ++*(is_number ? &trend->numbers : clock_read_moment(cell, &value) ? &trend->moments : &trend->words);
        trend->fractions |= is_number && value != floor(value);
        trend->largest = fmax(trend->largest, value);
        trend->rises += value > last;
        trend->falls += value < last;
        *first = *first ? *first : cell;
        trend->differs_between_logs |= !before && strcmp(cell, *first) != 0;
        trend->steps += before != NULL;
        if (before && strcmp(cell, before) != 0) {
            trend->changes++;
            trend->changed_at = hash_mix(trend->changed_at, row);
        }
        before = cell;
        last = value;
    }
}

/* Keeps the logs that have the most usual names, and returns those. */
static json_t *keep_usual(LogSample *sample, const char *label) {
    json_t *names[SAMPLED_LOGS] = {0};
    size_t best = 0, best_votes = 0, kept = 0;
    for (size_t i = 0; i < sample->count; i++) {
        sample->files[i].has_header = sheet_has_header(&sample->files[i].sheet, label);
        names[i] = header_names(&sample->files[i]);
    }
    for (size_t i = 0; i < sample->count; i++) {
        size_t votes = 0;
        for (size_t j = 0; j < sample->count; j++)
            votes += (size_t)json_equal(names[i], names[j]);
        best = votes > best_votes ? i : best;
        best_votes = votes > best_votes ? votes : best_votes;
    }
    json_t *usual = json_incref(names[best]);
    for (size_t i = 0; i < sample->count; i++) {
        if (json_equal(names[i], usual))
            sample->files[kept++] = sample->files[i];
        else
            table_file_free(&sample->files[i]);
        json_decref(names[i]);
    }
    sample->count = kept;
    return usual;
}

static bool is_named_as_label(const char *name) {
    return column_is_named_as_label(name) || strcasecmp(name, "activity") == 0 || strcasecmp(name, "gesture") == 0;
}

static LabelColumns find_label_columns(const Roles *roles, const ColumnTrend *trends) {
    LabelColumns found = {.named = NO_COLUMN, .changing = NO_COLUMN, .fixed = NO_COLUMN, .numbered = NO_COLUMN};
    for (size_t column = 0; column < roles->count; column++) {
        const ColumnTrend *trend = &trends[column];
        if (roles->columns[column].kind == COLUMN_SET_ASIDE)
            continue;
        if (found.named == NO_COLUMN && is_named_as_label(roles->columns[column].name))
            found.named = column;
        if (!trend->changes && !trend->differs_between_logs)
            continue;
        if (trend->words > trend->numbers + trend->moments) {
            *(trend->changes ? &found.changing : &found.fixed) = column;
        } else if (column == roles_last_free(roles) && !trend->fractions && trend->numbers > trend->moments &&
                   LEAST_ROWS_OF_A_LABEL * trend->changes <= trend->steps) {
            found.numbered = column;
            found.numbered_changes = trend->changes > 0;
        }
    }
    return found;
}

/* `data.group` may be a pattern on the path instead of a column. */
static bool start_roles(json_t *names, const DataOptions *options, LogLayout *layout, Error *error) {
    DataOptions of_columns = *options;
    json_auto_t *group = options->group ? json_string(options->group) : NULL;
    if (group && looks_like_pattern(options->group) && !header_find(names, "", group, &(size_t){0}, &(Error){0}))
        of_columns.group = NULL;
    layout->time = NO_COLUMN;
    if (!roles_start(&layout->roles, names, &of_columns, error))
        return false;
    if (json_array_size(options->categorical))
        return fail(error, ERROR_INPUT, "data.categorical is set, but the channels of a log are numbers");
    return (layout->needed = calloc(layout->roles.count + 1, sizeof(bool))) || fail_memory(error);
}

bool layout_survey(LogSample *sample, const DataOptions *options, LogLayout *layout, LabelColumns *labels,
                   Error *error) {
    if (!start_roles(keep_usual(sample, options->label), options, layout, error))
        return false;
    if (!(sample->trends = calloc(layout->roles.count + 1, sizeof *sample->trends)))
        return fail_memory(error);
    for (size_t column = 0; column < layout->roles.count; column++) {
        const char *first = NULL;
        for (size_t i = 0; i < sample->count; i++)
            follow_column(&sample->files[i], column, &first, &sample->trends[column]);
    }
    *labels = find_label_columns(&layout->roles, sample->trends);
    return true;
}

/* A counter of rows is a clock too. A coarse one rises only now and then. */
static bool is_clock(const char *name, const ColumnTrend *trend) {
    bool never_falls = 20 * trend->falls <= trend->rises;
    if (trend->words > trend->numbers + trend->moments)
        return false;
    return trend->moments > trend->numbers || clock_name_kind(name) == CLOCK_BY_NAME ||
           (trend->steps && 10 * trend->rises >= 9 * trend->steps) ||
           (trend->rises && never_falls &&
            (clock_name_kind(name) == CLOCK_IF_RISING || clock_unit("", trend->largest)));
}

/* Of several clocks, one whose unit is known, and then the finest. */
static void offer_clock(const Column *column, const ColumnTrend *trends, LogLayout *layout) {
    const ColumnTrend *trend = &trends[column->position];
    double seconds = trend->moments > trend->numbers ? 1 : clock_unit(column->name, trend->largest);
    seconds = !seconds && trend->fractions && clock_name_kind(column->name) != CLOCK_UNLIKELY ? 1 : seconds;
    if (layout->time == NO_COLUMN || (seconds && !layout->time_seconds && trend->rises) ||
        ((seconds || !layout->time_seconds) && trend->rises > trends[layout->time].rises)) {
        layout->time = column->position;
        layout->time_seconds = seconds;
    }
}

static DecimalMark mark_of(const LogSample *sample, size_t column) {
    int64_t for_comma = 0;
    for (const TableFile *file = sample->files; file < sample->files + sample->count; file++) {
        for_comma += file->sheet.decimal_comma ? 1 : -1;
        for (size_t row = file->has_header; row < file->has_header + rows_of(file); row++) {
            const char *cell = sheet_cell(&file->sheet, row, column);
            for_comma += cell_number(cell, true, &(double){0}) - cell_number(cell, false, &(double){0});
        }
    }
    return for_comma > 0 ? MARK_COMMA : MARK_POINT;
}

static bool changes_with_label(const LogSample *sample, const Roles *roles, const ColumnTrend *trend) {
    ColumnTrend label = roles->label == NO_COLUMN ? (ColumnTrend){0} : sample->trends[roles->label];
    return trend->changed_at == label.changed_at && (trend->changes || trend->differs_between_logs) &&
           LEAST_ROWS_OF_A_LABEL * trend->changes <= trend->steps;
}

bool layout_choose_channels(const LogSample *sample, const DataOptions *options, LogLayout *layout, Error *error) {
    const Notifier *notifier = options->notifier;
    Roles *roles = &layout->roles;
    for (Column *column = roles->columns; column < roles->columns + roles->count; column++) {
        const ColumnTrend *trend = &sample->trends[column->position];
        if (column->kind == COLUMN_SET_ASIDE)
            continue;
        if (is_clock(column->name, trend)) {
            column->kind = COLUMN_TIMES;
            offer_clock(column, sample->trends, layout);
            notify(notifier, "data: column \"%s\" counts the time, and is no feature", column->name);
        } else if (trend->changes && changes_with_label(sample, roles, trend) && options->rule != SPLIT_RULE_RANDOM) {
            notify_warning(notifier, WARNING_LEAK,
                           "column \"%s\" is dropped, since it changes just where the label does, and would give the "
                           "label away; data.split=random keeps it",
                           column->name);
        } else if (trend->numbers > trend->words) {
            column->kind = COLUMN_NUMBERS;
            column->mark = mark_of(sample, column->position);
            layout->needed[column->position] = true;
            layout->channel_count++;
            if (changes_with_label(sample, roles, trend))
                notify_warning(notifier, WARNING_LEAK,
                               "column \"%s\" changes only with the label or the log, so it may give the label away; "
                               "data.ignore leaves it out",
                               column->name);
        } else {
            notify(notifier, "data: column \"%s\" is dropped, since it holds no numbers", column->name);
        }
    }
    return layout->channel_count || fail(error, ERROR_INPUT, "the logs have no column of numbers to learn from");
}

void log_sample_free(LogSample *sample) {
    for (size_t i = 0; i < sample->count; i++)
        table_file_free(&sample->files[i]);
    free(sample->trends);
}

static json_t *position_to_json(size_t position) {
    return position == NO_COLUMN ? json_null() : json_integer((json_int_t)position);
}

json_t *layout_describe(const LogLayout *layout, size_t hop, double step) {
    const Roles *roles = &layout->roles;
    json_t *channels = json_array();
    for (const Column *column = roles->columns; column < roles->columns + roles->count; column++)
        if (column->kind == COLUMN_NUMBERS)
            json_array_append_new(channels, json_pack("{ss sI ss}", "name", column->name, "position",
                                                      (json_int_t)column->position, "decimal_mark",
                                                      column->mark == MARK_COMMA ? "," : "."));
    return json_pack("{sO so s{so so sf sf sI}}", "header", roles->names, "label", position_to_json(roles->label),
                     "log", "channels", channels, "time", position_to_json(layout->time), "time_seconds",
                     layout->time_seconds, "step", step, "hop", (json_int_t)hop);
}

static size_t stored_position(const json_t *object, const char *key, size_t count) {
    int64_t position;
    return json_whole(json_object_get(object, key), 0, (int64_t)count - 1, &position) ? (size_t)position : NO_COLUMN;
}

bool layout_read_stored(json_t *description, const DataOptions *options, LogLayout *layout, Error *error) {
    const json_t *log = json_object_get(description, "log"), *channels = json_object_get(log, "channels");
    Roles *roles = &layout->roles;
    if (!start_roles(json_incref(json_object_get(description, "header")), options, layout, error))
        return false;
    roles_set_label(roles, stored_position(description, "label", roles->count));
    layout->time = stored_position(log, "time", roles->count);
    layout->time_seconds = json_get_number(log, "time_seconds");
    for (; layout->channel_count < json_array_size(channels); layout->channel_count++) {
        Column column = plan_column(json_array_get(channels, layout->channel_count));
        if (column.position >= roles->count || column.kind != COLUMN_NUMBERS || layout->needed[column.position])
            return fail(error, ERROR_INPUT, "the model's description of channel \"%s\" is damaged", column.name);
        roles->columns[column.position] = column;
        layout->needed[column.position] = true;
    }
    return true;
}

void log_layout_free(LogLayout *layout) {
    roles_free(&layout->roles);
    free(layout->needed);
    *layout = (LogLayout){0};
}

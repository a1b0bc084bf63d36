#include "data/logs/layout.h"

#include "base/hash.h"
#include "data/labelled/pattern.h"
#include "data/logs/clock.h"
#include "data/reader.h"
#include "data/tables/cell.h"
#include "data/tables/plans.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { SAMPLED_ROWS = 20000, LEAST_ROWS_OF_A_LABEL = 20, MOST_ROWS_OF_A_TICK = 64 };

/* How a column behaves from row to row, over the whole sample. */
struct ColumnTrend {
    size_t numbers, moments, words;
    size_t steps, changes, rises, falls;
    uint64_t changed_at; /* a hash of the rows where it changes */
    bool differs_between_logs, fractions, is_terse, has_digits;
    double largest;
    size_t logs_in_days;
};

static size_t rows_of(const TableFile *file) {
    size_t rows = file->sheet.row_count - file->has_header;
    return rows < SAMPLED_ROWS ? rows : SAMPLED_ROWS;
}

static void follow_column(const TableFile *file, size_t column, const char **first, ColumnTrend *trend) {
    const char *before = NULL;
    double last = NAN, start = NAN;
    for (size_t row = file->has_header; row < file->has_header + rows_of(file); row++) {
        const char *cell = sheet_cell(&file->sheet, row, column);
        if (cell_is_gap(cell))
            continue;
        double value = NAN;
        bool is_number = clock_read_number(cell, file->sheet.decimal_comma, &value);
        ++*(is_number ? &trend->numbers : clock_read_moment(cell, &value) ? &trend->moments : &trend->words);
        trend->fractions |= is_number && value != floor(value);
        trend->largest = fmax(trend->largest, value);
        trend->is_terse |= !is_number && clock_is_terse(cell);
        start = before ? start : value;
        trend->rises += value > last;
        trend->falls += value < last;
        trend->has_digits |= !before && strpbrk(cell, "0123456789");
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
    trend->logs_in_days += clock_counts_days(start, last, rows_of(file) - 1);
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

/* Such as "subject", "device_id" or "trial". A "name" or a "group" may well be the label, and so may "activity_id". */
static bool is_named_as_identifier(const char *name) {
    static const char *const marks[] = {"id", "serial", "mac", "address", "uuid", NULL};
    static const char *const things[] = {"device", "machine", "board", "session", "recording",
                                         "trial",  "batch",   "file",  NULL};
    static const char *const fillers[] = {"no", "nr", "number", "name", NULL};
    static const char *const labels[] = {"label",  "class", "activity", "gesture", "target",
                                         "action", "state", "fault",    NULL};
    size_t of_things = text_count_words(name, things);
    return clue_kind_of_name(name) == CLUE_PERSON ||
           (text_count_words(name, marks) && !text_count_words(name, labels)) ||
           (of_things && of_things + text_count_words(name, fillers) == text_count_words(name, NULL));
}

static bool may_name_a_label(const char *name) {
    static const char *const words[] = {"label",  "labels", "class",    "activity", "gesture",
                                        "action", "kind",   "category", NULL};
    return strcmp(name, "column1") == 0 || text_count_words(name, words);
}

static bool holds_codes(const ColumnTrend *trend) {
    return !trend->fractions && trend->numbers > trend->moments &&
           LEAST_ROWS_OF_A_LABEL * trend->changes <= trend->steps;
}

static LabelColumns find_label_columns(const Roles *roles, const ColumnTrend *trends) {
    LabelColumns found = {
        .named = NO_COLUMN, .changing = NO_COLUMN, .fixed = NO_COLUMN, .numbered = NO_COLUMN, .leading = NO_COLUMN};
    for (size_t column = 0; column < roles->count; column++) {
        const ColumnTrend *trend = &trends[column];
        const char *name = roles->columns[column].name;
        if (roles->columns[column].kind == COLUMN_SET_ASIDE)
            continue;
        if (found.named == NO_COLUMN && is_named_as_label(name))
            found.named = column;
        if ((!trend->changes && !trend->differs_between_logs) || is_named_as_identifier(name))
            continue;
        if (trend->words > trend->numbers + trend->moments) {
            *(trend->changes ? &found.changing : &found.fixed) = column;
            found.fixed_has_digits = trend->changes ? found.fixed_has_digits : trend->has_digits;
            found.is_restless = trend->changes ? 4 * trend->changes > trend->steps : found.is_restless;
        } else if (column == roles_last_free(roles) && holds_codes(trend)) {
            found.numbered = column;
            found.numbered_changes = trend->changes > 0;
        } else if (may_name_a_label(name) && holds_codes(trend) &&
                   (trend->falls || (trend->rises && MOST_ROWS_OF_A_TICK * trend->rises < trend->steps))) {
            found.leading = column;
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

/* A counter of rows is a clock too. A coarse one rises only now and then, so it needs more signs: its name, its size,
 * or that it comes first where there is no header. */
static bool is_clock(const char *name, const ColumnTrend *trend) {
    bool never_falls = 20 * trend->falls <= trend->rises;
    if (trend->words > trend->numbers + trend->moments)
        return false;
    return trend->moments > trend->numbers || clock_name_kind(name) == CLOCK_BY_NAME ||
           (trend->steps && 10 * trend->rises >= 9 * trend->steps) ||
           (trend->rises && never_falls &&
            (clock_name_kind(name) == CLOCK_IF_RISING || clock_unit("", trend->largest) || trend->logs_in_days ||
             (strcmp(name, "column1") == 0 && MOST_ROWS_OF_A_TICK * trend->rises >= trend->steps)));
}

/* In seconds, or 0. Where 07:31 repeats, it may be minutes and seconds. */
static double unit_of_clock(const LogSample *sample, const Column *column) {
    const ColumnTrend *trend = &sample->trends[column->position];
    if (trend->moments > trend->numbers)
        return trend->is_terse && 2 * trend->changes < trend->steps ? 0 : 1;
    double seconds = clock_unit(
        path_format("%s %s", column->name, sheet_unit(&sample->files->sheet, column->position)).text, trend->largest);
    if (!seconds && 2 * trend->logs_in_days > sample->count)
        return DAY_SECONDS;
    return !seconds && trend->fractions && clock_name_kind(column->name) != CLOCK_UNLIKELY ? 1 : seconds;
}

/* Of several clocks, one whose unit is known, and then the finest. */
static void offer_clock(const LogSample *sample, const Column *column, LogLayout *layout) {
    const ColumnTrend *trends = sample->trends, *trend = &trends[column->position];
    double seconds = unit_of_clock(sample, column);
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

/* Whether it differs somewhere, but only between logs or where the label changes. All rows count, since a person's may
 * be very many. */
static bool varies_only_with_label(const LogSample *sample, size_t label, size_t column) {
    bool varies = sample->trends[column].differs_between_logs;
    for (const TableFile *file = sample->files; file < sample->files + sample->count; file++)
        for (size_t row = file->has_header + 1; row < file->sheet.row_count; row++) {
            const Sheet *sheet = &file->sheet;
            if (strcmp(sheet_cell(sheet, row, column), sheet_cell(sheet, row - 1, column)) == 0)
                continue;
            if (strcmp(sheet_cell(sheet, row, label), sheet_cell(sheet, row - 1, label)) == 0)
                return false;
            varies = true;
        }
    return varies;
}

/* A model that leans on the number of a person or a device is of no use on the next one. */
static bool drops_identifier(const LogSample *sample, const DataOptions *options, const Roles *roles,
                             const Column *column) {
    const ColumnTrend *trend = &sample->trends[column->position];
    if (!holds_codes(trend) || trend->numbers <= trend->words || trend->steps < LEAST_ROWS_OF_A_LABEL * sample->count)
        return false;
    if (is_named_as_identifier(column->name)) {
        notify_warning(
            options->notifier, WARNING_LEFT_OUT,
            "column \"%s\" is dropped, since it is an identifier; as data.group it keeps each one's rows in one split",
            column->name);
        return true;
    }
    if (options->rule == SPLIT_RULE_RANDOM || !varies_only_with_label(sample, roles->label, column->position))
        return false;
    notify_warning(options->notifier, WARNING_LEAK,
                   "column \"%s\" changes only with the label or the log, as an identifier does, so it is dropped; "
                   "data.split=random keeps it",
                   column->name);
    return true;
}

bool layout_choose_channels(const LogSample *sample, const DataOptions *options, LogLayout *layout, Error *error) {
    const Notifier *notifier = options->notifier;
    Roles *roles = &layout->roles;
    for (Column *column = roles->columns; column < roles->columns + roles->count; column++) {
        const ColumnTrend *trend = &sample->trends[column->position];
        if (column->kind == COLUMN_SET_ASIDE)
            continue;
        bool may_count_time =
            !sample->trusts_first_clock || layout->time == NO_COLUMN || clock_name_kind(column->name) != CLOCK_UNLIKELY;
        if (may_count_time && is_clock(column->name, trend)) {
            column->kind = COLUMN_TIMES;
            offer_clock(sample, column, layout);
            notify(notifier, "data: column \"%s\" counts the time, and is no feature", column->name);
        } else if (trend->changes && changes_with_label(sample, roles, trend) && options->rule != SPLIT_RULE_RANDOM) {
            notify_warning(notifier, WARNING_LEAK,
                           "column \"%s\" is dropped, since it changes just where the label does, and would give the "
                           "label away; data.split=random keeps it",
                           column->name);
        } else if (drops_identifier(sample, options, roles, column)) {
            continue;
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
    layout->step = json_get_number(log, "step");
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

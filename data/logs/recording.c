#include "data/logs/recording.h"

#include "base/hash.h"
#include "data/logs/clock.h"
#include "data/logs/pace.h"

#include <stdlib.h>
#include <string.h>

void log_free(LogRecording *recording) {
    free(recording->values);
    buffer_free(&recording->stretches);
    buffer_free(&recording->label_runs);
    buffer_free(&recording->label_texts);
    *recording = (LogRecording){0};
}

static TableRow row_at(const TableFile *file, size_t index) {
    return (TableRow){.file = file, .row = index + file->has_header};
}

static bool has_column(const TableFile *file, size_t column) {
    return column != NO_COLUMN && file->columns[column] != NO_COLUMN;
}

/* An empty cell has the value before it, or the first one. */
static bool read_channel(const TableFile *file, const Column *column, size_t stride, double *values,
                         LogRecording *recording, Error *error) {
    size_t first = recording->rows;
    for (size_t i = 0; i < recording->rows; i++) {
        double *value = &values[i * stride];
        if (!column_read_cell(column, row_at(file, i), value))
            return column_refuse_cell(column, row_at(file, i), error);
        recording->filled += isnan(*value) != 0;
        if (isnan(*value) && first < i)
            *value = values[(i - 1) * stride];
        else if (!isnan(*value) && first > i)
            first = i;
    }
    if (first == recording->rows)
        return fail(error, ERROR_INPUT, "column \"%s\" is empty", column->name);
    for (size_t i = 0; i < first; i++)
        values[i * stride] = values[first * stride];
    return true;
}

static bool read_channels(const TableFile *file, const LogLayout *layout, LogRecording *recording, Error *error) {
    double *values = recording->values = calloc(recording->rows, layout->channel_count * sizeof(double));
    if (!values)
        return fail_memory(error);
    for (size_t column = 0; column < layout->roles.count; column++)
        if (layout->needed[column] &&
            !read_channel(file, &layout->roles.columns[column], layout->channel_count, values++, recording, error))
            return false;
    return true;
}

static bool changes_at(const TableFile *file, size_t column, size_t index) {
    return has_column(file, column) &&
           strcmp(table_cell(row_at(file, index), column), table_cell(row_at(file, index - 1), column)) != 0;
}

static void read_labels(const TableFile *file, size_t column, LogRecording *recording) {
    for (size_t start = 0, end = 1; start < recording->rows; start = end++) {
        while (end < recording->rows && !changes_at(file, column, end))
            end++;
        const char *text = table_cell(row_at(file, start), column);
        LabelRun run = {.end = end, .line = table_line(row_at(file, start)), .text = recording->label_texts.size};
        buffer_add(&recording->label_runs, &run, sizeof run);
        buffer_add(&recording->label_texts, text, strlen(text) + 1);
    }
}

/* The clock may start again with the label or the group, as it does in recordings that were joined. */
static bool find_stretches(const TableFile *file, const LogLayout *layout, Stamps stamps, LogRecording *recording,
                           Error *error) {
    const Roles *roles = &layout->roles;
    size_t rows = recording->rows;
    const double *times = stamps.times;
    double longest = pace_longest_step(stamps), total = 0, steps = 0;
    for (size_t start = 0, end = 1; start < rows; start = end++) {
        for (; end < rows && !changes_at(file, roles->group, end); end++, steps++) {
            double step = times[end] - times[end - 1];
            if (step < 0 && !changes_at(file, roles->label, end))
                return fail(error, ERROR_INPUT, "line %zu: the time runs backwards, from %.60s to %.60s",
                            table_line(row_at(file, end)), table_cell(row_at(file, end - 1), layout->time),
                            table_cell(row_at(file, end), layout->time));
            if (step < 0 || step > longest)
                break;
            total += step;
        }
        const char *group = has_column(file, roles->group) ? table_cell(row_at(file, start), roles->group) : "";
        buffer_add(&recording->stretches,
                   &(Stretch){.start = start, .end = end, .file_row = start, .group = hash_text(0, group)},
                   sizeof(Stretch));
    }
    recording->step = steps && isfinite(total) && !pace_is_too_coarse(stamps) ? total / steps : 0;
    double even = 0;
    for (size_t i = 1; i < rows; i++)
        even += fabs(times[i] - times[i - 1] - recording->step) <= 0.6 * recording->step;
    recording->is_regular = even >= 0.9 * steps;
    recording->first_time = times[0];
    recording->last_time = times[rows - 1];
    return true;
}

/* A log to predict on may call its clock otherwise, and count in another unit. */
static const char *find_clock(TableFile *file, const LogLayout *layout) {
    if (layout->time == NO_COLUMN || has_column(file, layout->time))
        return layout->time == NO_COLUMN ? NULL : layout->roles.columns[layout->time].name;
    for (size_t column = 0; file->has_header && column < file->sheet.columns; column++)
        if (clock_name_kind(sheet_cell(&file->sheet, 0, column)) == CLOCK_BY_NAME) {
            file->columns[layout->time] = column;
            return sheet_cell(&file->sheet, 0, column);
        }
    return NULL;
}

/* A fall that is none of these stays, and is refused later. */
static size_t unwrap(const TableFile *file, const Roles *roles, Stamps stamps) {
    double *times = stamps.times, period = 0, before = times[0];
    size_t wraps = 0;
    for (size_t i = 1; i < stamps.rows; i++) {
        double drop = before - times[i];
        before = times[i];
        if (drop > 0 && !changes_at(file, roles->label, i) && !changes_at(file, roles->group, i)) {
            if (!wraps && !(period = pace_find_period(stamps, drop)))
                break;
            wraps += drop > period / 2;
        }
        times[i] += (double)wraps * period;
    }
    return wraps;
}

/* In seconds, or 0. A clock that takes the steps of the training has its unit, even if it looks like one of days. */
static double unit_of(const TableFile *file, const LogLayout *layout, const char *name, Stamps stamps) {
    double first = stamps.times[0], last = stamps.times[stamps.rows - 1],
           unit = clock_unit(path_format("%s %s", name, sheet_unit(&file->sheet, file->columns[layout->time])).text,
                             first);
    if (!clock_read_number(table_cell(row_at(file, 0), layout->time), file->sheet.decimal_comma, &(double){0}))
        return 1;
    if (unit || fabs(log2((last - first) / (double)stamps.rows / layout->step)) < 1)
        return unit;
    return clock_counts_days(first, last, stamps.rows - 1) ? DAY_SECONDS : 0;
}

/* Into the layout's unit. Where a clock tells none, it is taken to have that. */
static void mend_times(const TableFile *file, const LogLayout *layout, const char *name, Stamps stamps,
                       LogRecording *recording) {
    recording->repairs.counts[REPAIR_CLOCK_WRAPS] = unwrap(file, &layout->roles, stamps);
    double unit = unit_of(file, layout, name, stamps);
    for (size_t i = 0; unit && layout->time_seconds && unit != layout->time_seconds && i < stamps.rows; i++)
        stamps.times[i] *= unit / layout->time_seconds;
    recording->repairs.counts[REPAIR_CLOCK_BUNCHES] =
        pace_spread_bunches(stamps, layout->time_seconds, &recording->stamped_step);
}

static bool read_times(TableFile *file, const LogLayout *layout, LogRecording *recording, double **times,
                       Error *error) {
    if (!(*times = calloc(2 * recording->rows, sizeof **times)))
        return fail_memory(error);
    Stamps stamps = {.times = *times, .steps = *times + recording->rows, .rows = recording->rows};
    const char *clock = find_clock(file, layout);
    if (clock && !clock_read(file, layout->time, clock, *times, error))
        return false;
    if (clock)
        mend_times(file, layout, clock, stamps, recording);
    return find_stretches(file, layout, stamps, recording, error);
}

static bool match_columns(TableFile *file, const LogLayout *layout, bool for_prediction, Error *error) {
    const Roles *roles = &layout->roles;
    if (!for_prediction && file->sheet.columns != roles->count)
        return fail(error, ERROR_INPUT, "it has %zu columns and most logs have %zu; are the sensors mixed?",
                    file->sheet.columns, roles->count);
    if (!header_match(file, (Expected){.names = roles->names, .needed = layout->needed, .label = roles->label}, error))
        return false;
    const size_t others[] = {roles->label, roles->group, layout->time};
    for (size_t i = 0; i < COUNT_OF(others) && !for_prediction; i++)
        if (others[i] != NO_COLUMN && !has_column(file, others[i]))
            return fail(error, ERROR_INPUT, "the column \"%s\" is missing", roles->columns[others[i]].name);
    return file->sheet.row_count > file->has_header || fail(error, ERROR_INPUT, "it has a header, but no rows");
}

bool log_read_table(TableFile *file, const LogLayout *layout, bool for_prediction, LogRecording *recording,
                    double **times, Error *error) {
    Path place = file->place;
    file->place.text[0] = '\0';
    bool ok = match_columns(file, layout, for_prediction, error);
    recording->rows = ok ? file->sheet.row_count - file->has_header : 0;
    recording->file_rows_per_row = 1;
    recording->repairs = file->sheet.repairs;
    ok = ok && read_channels(file, layout, recording, error) && read_times(file, layout, recording, times, error);
    file->place = place;
    if (!ok)
        return table_file_fail_at(file, error);
    if (!for_prediction && layout->roles.label != NO_COLUMN)
        read_labels(file, layout->roles.label, recording);
    return !(recording->stretches.failed || recording->label_runs.failed || recording->label_texts.failed) ||
           fail_memory(error);
}

bool log_read(Buffer *content, const LogLayout *layout, bool for_prediction, LogRecording *recording, Error *error) {
    TableFile file = {0};
    double *times = NULL;
    bool ok = sheet_parse_readings(content, SHEET_LOG, NULL, &file.sheet, error) &&
              log_read_table(&file, layout, for_prediction, recording, &times, error);
    table_file_free(&file);
    free(times);
    return ok;
}

size_t log_longest(const LogRecording *recording) {
    size_t count, longest = 0;
    for (const Stretch *stretch = log_stretches(recording, &count); count--; stretch++)
        longest = stretch->end - stretch->start > longest ? stretch->end - stretch->start : longest;
    return longest;
}

bool log_check_length(const LogRecording *recording, size_t window, Error *error) {
    size_t longest = log_longest(recording);
    return longest >= window ||
           fail(error, ERROR_INPUT,
                "it is shorter than the window, with %zu rows%s where a window has %zu (data.window)", longest,
                longest < recording->rows ? " between gaps" : "", window);
}

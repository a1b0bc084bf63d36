#include "data/logs/join.h"

#include <stdlib.h>

/* One sensor's file. */
typedef struct {
    const LogLayout *layout;
    TableFile file;
    LogRecording recording;
    double *times;
    size_t row; /* the last that is not after the time at hand */
    const Stretch *stretch;
} Track;

static bool track_read(Source *source, const SourceFile *file, Track *track, Error *error) {
    return table_file_read(source, file, SHEET_LOG, NULL, &track->file, error) &&
           log_read_table(&track->file, track->layout, true, &track->recording, &track->times, error);
}

static void track_free(Track *track) {
    table_file_free(&track->file);
    log_free(&track->recording);
    free(track->times);
}

/* Which channels give the label away is judged once they are joined. */
bool joiner_add(Joiner *joiner, const char *name, const SourceFile *file, double *seconds, Error *error) {
    DataOptions keep_all = {.rule = SPLIT_RULE_RANDOM, .notifier = &(Notifier){0}};
    LogLayout *layout = &joiner->layouts[joiner->count];
    joiner->names[joiner->count++] = name;
    LogSample sample = {.count = 1, .trusts_first_clock = true};
    LabelColumns labels;
    bool ok = table_file_read(joiner->source, file, SHEET_LOG, NULL, sample.files, error) &&
              layout_survey(&sample, &keep_all, layout, &labels, error);
    if (ok)
        roles_set_label(&layout->roles, labels.named);
    Track track = {.layout = layout};
    if (ok && layout_choose_channels(&sample, &keep_all, layout, &(Error){0}))
        ok = track_read(joiner->source, file, &track, error);
    else
        log_layout_free(&joiner->layouts[--joiner->count]);
    *seconds = track.recording.step * (layout->time_seconds ? layout->time_seconds : 1);
    track_free(&track);
    log_sample_free(&sample);
    return ok;
}

void joiner_free(Joiner *joiner) {
    while (joiner->count)
        log_layout_free(&joiner->layouts[--joiner->count]);
}

/* Brings the times to seconds, if the unit is known. Files without a clock go row by row. */
static bool align(Track *track, const Track *first, Error *error) {
    LogRecording *recording = &track->recording;
    double unit = track->layout->time_seconds ? track->layout->time_seconds : 1;
    bool has_clock = recording->step > 0;
    if (has_clock != (first->recording.step > 0) || (!has_clock && recording->rows != first->recording.rows))
        return fail(error, ERROR_INPUT, "%s cannot be joined with %s: they need a clock each, or equally many rows",
                    track->file.place.text, first->file.place.text);
    if (!track->layout->time_seconds != !first->layout->time_seconds)
        return fail(error, ERROR_INPUT, "%s cannot be joined with %s: only one clock tells its unit, as time_ms would",
                    track->file.place.text, first->file.place.text);
    recording->step *= unit;
    for (size_t i = 0; i < recording->rows; i++) {
        track->times[i] = has_clock ? track->times[i] * unit : (double)i;
        if (i && track->times[i] < track->times[i - 1])
            return fail(error, ERROR_INPUT, "%s: line %zu: the clock starts again, so the sensors cannot be joined",
                        track->file.place.text, track->file.sheet.rows[i + track->file.has_header].line);
    }
    track->stretch = log_stretches(recording, &(size_t){0});
    return true;
}

/* Moves on to the time. Gives its place among the rows, or NaN if the sensor was not recording: more than a step before
 * or after a stretch. */
static double track_seek(Track *track, double time) {
    const double *times = track->times;
    size_t rows = track->recording.rows;
    while (track->row + 1 < rows && times[track->row + 1] <= time)
        track->row++;
    while (track->stretch->end <= track->row)
        track->stretch++;
    size_t row = track->row;
    if (time >= times[row] && row + 1 < track->stretch->end)
        return (double)row + (time - times[row]) / (times[row + 1] - times[row]);
    return fabs(time - times[row]) <= track->recording.step                   ? (double)row
           : row + 1 < rows && times[row + 1] - time <= track->recording.step ? (double)row + 1
                                                                              : NAN;
}

/* The first sensor's other columns, such as a label, are kept as they are. */
static bool is_kept_as_text(const Column *column) {
    return column->kind != COLUMN_NUMBERS && column->kind != COLUMN_TIMES;
}

static void write_header(const Joiner *joiner, const Track *first, Buffer *table) {
    buffer_add_text(table, first->recording.step > 0 && first->layout->time_seconds ? "time_s" : "counter");
    for (size_t i = 0; i < joiner->count; i++) {
        const Roles *roles = &joiner->layouts[i].roles;
        for (const Column *column = roles->columns; column < roles->columns + roles->count; column++)
            if (column->kind == COLUMN_NUMBERS || (!i && is_kept_as_text(column))) {
                buffer_add(table, ",", 1);
                sheet_write_cell(table, column->kind == COLUMN_NUMBERS
                                            ? path_format("%s.%s", joiner->names[i], column->name).text
                                            : column->name);
            }
    }
    buffer_add(table, "\n", 1);
}

static void write_cells(const Track *track, double at, bool with_texts, Buffer *table) {
    const Roles *roles = &track->layout->roles;
    size_t row = (size_t)at, channels = track->layout->channel_count;
    const double *value = track->recording.values + row * channels;
    double share = at - (double)row;
    for (const Column *column = roles->columns; column < roles->columns + roles->count; column++)
        if (column->kind == COLUMN_NUMBERS) {
            buffer_add(table, ",", 1);
            buffer_add_text(table, label_number(share ? *value + share * (value[channels] - *value) : *value).text);
            value++;
        } else if (with_texts && is_kept_as_text(column)) {
            buffer_add(table, ",", 1);
            sheet_write_cell(table,
                             table_cell((TableRow){&track->file, row + track->file.has_header}, column->position));
        }
}

static bool write_rows(Track *tracks, size_t count, Buffer *table, Repairs *repairs, Error *error) {
    size_t rows = tracks->recording.rows, lost = 0, lacking = 0;
    for (size_t row = 0; row < rows; row++) {
        double places[MOST_SENSORS] = {(double)row};
        size_t found = 1;
        while (found < count && !isnan(places[found] = track_seek(&tracks[found], tracks->times[row])))
            found++;
        if (found < count) {
            lacking = found;
            lost++;
            continue;
        }
        buffer_add_text(table, label_number(tracks->times[row]).text);
        for (size_t i = 0; i < count; i++)
            write_cells(&tracks[i], places[i], !i, table);
        buffer_add(table, "\n", 1);
    }
    repairs->counts[REPAIR_UNJOINED_ROWS] += lost;
    return 2 * lost <= rows ||
           fail(error, ERROR_INPUT,
                "%s: by its clock it has less than half of the time of %s, so they cannot be joined",
                tracks[lacking].file.place.text, tracks->file.place.text);
}

bool joiner_join(const Joiner *joiner, const SourceFile *const *files, Buffer *table, Repairs *repairs, Error *error) {
    Track *tracks = calloc(joiner->count, sizeof *tracks);
    bool ok = tracks || fail_memory(error);
    for (size_t i = 0; ok && i < joiner->count; i++) {
        tracks[i].layout = &joiner->layouts[i];
        ok = track_read(joiner->source, files[i], &tracks[i], error) && align(&tracks[i], tracks, error);
        repairs_add(repairs, &tracks[i].recording.repairs);
        repairs->counts[REPAIR_EMPTY_VALUES] += tracks[i].recording.filled;
    }
    if (ok)
        write_header(joiner, tracks, table);
    ok = ok && write_rows(tracks, joiner->count, table, repairs, error) && (!table->failed || fail_memory(error));
    for (size_t i = 0; tracks && i < joiner->count; i++)
        track_free(&tracks[i]);
    free(tracks);
    return ok;
}

/* The rate of the logs, how long a window is, and how far the next one starts from it. */
#include "base/numbers.h"
#include "data/logs/logs.h"
#include "data/logs/resample.h"

#include "data/tables/cell.h"
#include "data/watch/normal.h"

#include <stdlib.h>

/* One to three seconds at the usual rates of motion sensors, and the length that the sequence designs are written for.
 */
enum { USUAL_WINDOW = 128, SHORTEST_CHOSEN_WINDOW = 8, MOST_NAMED = 20 };
/* An event's window is twice as long as most events. An anomaly's is short enough for a log to hold many. */
enum { HOPS_IN_AN_EVENTS_WINDOW = 8, LONGEST_EVENTS_WINDOW = 512, WINDOWS_IN_A_NORMAL_LOG = 12 };

/* Of the numbers in a buffer, which it frees. 0 if there are none. */
static double quantile(Buffer *numbers, double share) {
    size_t count = numbers->size / sizeof(double);
    if (count)
        numbers_sort((double *)numbers->bytes, count);
    double found = count ? ((double *)numbers->bytes)[(size_t)(share * (double)(count - 1))] : 0;
    buffer_free(numbers);
    return found;
}

static bool is_trained_on(const Logs *logs, size_t index) {
    return logs->files.items[index].label && logs->files.items[index].split == SPLIT_TRAIN;
}

static double usual_step(const Logs *logs) {
    Buffer steps = {0};
    for (size_t i = 0; i < logs->files.count; i++)
        if (is_trained_on(logs, i) && logs->recordings[i].step)
            buffer_add(&steps, &logs->recordings[i].step, sizeof(double));
    return quantile(&steps, 0.5);
}

bool logs_choose_rate(Logs *logs, const Source *source, Error *error) {
    const DataOptions *options = logs->options;
    logs->step = options->front_end ? json_get_number(json_object_get(options->front_end->description, "log"), "step")
                                    : usual_step(logs);
    size_t resampled = 0, first = 0;
    for (size_t i = 0; i < logs->files.count; i++) {
        if (!logs->files.items[i].label)
            continue;
        if (!log_resample(&logs->recordings[i], &logs->layout, logs->step, error)) {
            error_add_place(error, "%s", source_place(source, logs->files.items[i].file).text);
            if (!options->run.outputs || error->kind != ERROR_INPUT)
                return false;
            notify_warning(options->notifier, WARNING_READING, "%s; the run goes on with it as it is", error->message);
        }
        first = logs->recordings[i].file_rows_per_row != 1 && !resampled++ ? i : first;
    }
    if (resampled)
        notify(options->notifier, "data: %s logs have another rate than %.4g Hz and are resampled, such as %s",
               label_count((int64_t)resampled).text, 1 / (logs->step * logs->layout.time_seconds),
               source_place(source, logs->files.items[first].file).text);
    return true;
}

/* The rows of the longest log of the class whose logs are shortest. */
static double shortest_class(const Logs *logs) {
    json_auto_t *longest = json_object();
    for (size_t i = 0; i < logs->files.count; i++) {
        const LogRecording *recording = &logs->recordings[i];
        const char *label =
            recording->label_runs.size == sizeof(LabelRun) ? recording->label_texts.bytes : logs->files.items[i].label;
        if (is_trained_on(logs, i) && (json_int_t)log_longest(recording) > json_get_integer(longest, label))
            json_object_set_new_nocheck(longest, label, json_integer((json_int_t)log_longest(recording)));
    }
    double shortest = INFINITY;
    const char *label;
    json_t *rows;
    json_object_foreach (longest, label, rows)
        shortest = *label && !cell_is_number(label) ? fmin(shortest, json_number_value(rows)) : shortest;
    return fmax(shortest, SHORTEST_CHOSEN_WINDOW);
}

/* The usual length of the runs of one label, or of an event; 0 if the rows have none. */
static double usual_label_run(const Logs *logs) {
    bool of_events = data_options_watch(logs->options) == WATCH_STREAM;
    Buffer lengths = {0};
    for (size_t i = 0; i < logs->files.count; i++) {
        const Buffer *buffer = &logs->recordings[i].label_runs;
        const LabelRun *runs = (const LabelRun *)buffer->bytes;
        for (size_t run = 0; is_trained_on(logs, i) && run < buffer->size / sizeof *runs; run++)
            if (!of_events || !label_is_normal(logs->recordings[i].label_texts.bytes + runs[run].text, logs->options))
                buffer_add(&lengths, &(double){(double)(runs[run].end - (run ? runs[run - 1].end : 0))},
                           sizeof(double));
    }
    return quantile(&lengths, of_events ? 0.75 : 0.5);
}

/* Nearly every log holds one, and most labels last for one. A short log, such as that of a gesture, is seen whole. */
static bool choose_window(Logs *logs, const Source *source, Error *error) {
    Buffer lengths = {0};
    for (size_t i = 0; i < logs->files.count; i++)
        if (is_trained_on(logs, i))
            buffer_add(&lengths, &(double){(double)log_longest(&logs->recordings[i])}, sizeof(double));
    double window = quantile(&lengths, 0.05), run = usual_label_run(logs);
    Watch watch = logs->options->run.outputs ? WATCH_NOTHING : data_options_watch(logs->options);
    if (watch == WATCH_STREAM && run) {
        logs->window = (size_t)fmin(fmin(fmax(2 * run, 2 * HOPS_IN_AN_EVENTS_WINDOW), LONGEST_EVENTS_WINDOW), window);
        return true;
    }
    if (watch == WATCH_NORMALITY) {
        double fitting = exp2(floor(log2(window / WINDOWS_IN_A_NORMAL_LOG)));
        logs->window = (size_t)fmin(fmin(fmax(fitting, 4 * SHORTEST_CHOSEN_WINDOW), USUAL_WINDOW), window);
        return true;
    }
    if (run && !logs->options->run.outputs && run < SHORTEST_CHOSEN_WINDOW / 2.0 && logs->layout.time == NO_COLUMN)
        return fail(
            error, ERROR_INPUT,
            "%s holds %zu tables, with no time and with labels that change from row to row. Name one of them, or "
            "call them train, val and test. If they are logs, set data.window",
            source->path.text, logs->files.count);
    window = fmin(window > 2 * USUAL_WINDOW ? USUAL_WINDOW : window, shortest_class(logs));
    window = logs->options->run.outputs ? logs->options->run.shape.width : window;
    logs->window =
        (size_t)fmax(run >= SHORTEST_CHOSEN_WINDOW && !logs->options->run.outputs ? fmin(window, run) : window, 1);
    return true;
}

static bool read_length(const Logs *logs, const char *key, const json_t *setting, size_t *rows, Error *error) {
    double seconds = logs->step * logs->layout.time_seconds;
    int64_t samples;
    if (json_is_string(setting) && !seconds)
        return fail(error, ERROR_INPUT, "%s: %s, so give a number of rows, not %s", key,
                    logs->layout.time == NO_COLUMN ? "the logs have no time column"
                                                   : "the time column does not tell its unit, as time_ms would",
                    label_json(setting).text);
    if (!data_options_samples(key, setting, seconds ? 1 / seconds : 0, &samples, error))
        return false;
    *rows = (size_t)samples;
    return true;
}

static bool drop_short(Logs *logs, const Source *source, Error *error) {
    size_t count = logs->files.count, dropped = 0;
    Error cause;
    for (size_t i = 0; i < count; i++) {
        LabelledFile *item = &logs->files.items[i];
        if (!item->label || log_check_length(&logs->recordings[i], logs->window, &cause))
            continue;
        error_add_place(&cause, "%s", source_place(source, item->file).text);
        if (++dropped > count / 5)
            return fail(error, ERROR_INPUT, "more than a fifth of the logs are too short, such as %s", cause.message);
        if (dropped <= MOST_NAMED)
            notify_warning(logs->options->notifier, WARNING_LEFT_OUT, "skipping the log %s", cause.message);
        labelled_drop(item);
    }
    if (dropped > MOST_NAMED)
        notify_warning(logs->options->notifier, WARNING_LEFT_OUT, "skipping %zu more logs that are too short",
                       dropped - MOST_NAMED);
    return true;
}

static void tell_irregularities(const Logs *logs) {
    size_t gaps = 0, filled = 0;
    for (size_t i = 0, stretches; i < logs->files.count; i++) {
        if (!logs->files.items[i].label)
            continue;
        log_stretches(&logs->recordings[i], &stretches);
        gaps += stretches - 1;
        filled += logs->recordings[i].filled;
    }
    const Notifier *notifier = logs->options->notifier;
    if (gaps)
        notify(notifier, "data: the logs have %s gaps in time or changes of group, which no window spans",
               label_count((int64_t)gaps).text);
    if (filled)
        notify_warning(notifier, WARNING_READING, "%s empty cells get the value before them",
                       label_count((int64_t)filled).text);
}

bool logs_choose_window(Logs *logs, const Source *source, Error *error) {
    const DataOptions *options = logs->options;
    if (options->front_end) {
        logs->window = (size_t)options->front_end->shape.width;
        logs->hop = (size_t)options->front_end->hop;
    } else {
        if (!(options->window ? read_length(logs, "data.window", options->window, &logs->window, error)
                              : choose_window(logs, source, error)))
            return false;
        size_t hops = data_options_watch(options) == WATCH_STREAM ? HOPS_IN_AN_EVENTS_WINDOW : 2;
        logs->hop = (logs->window + hops - 1) / hops;
        if (options->hop && !read_length(logs, "data.hop", options->hop, &logs->hop, error))
            return false;
    }
    double seconds = logs->step * logs->layout.time_seconds;
    notify(options->notifier, "data: windows of %zu rows%s, %zu apart (data.window, data.hop)", logs->window,
           seconds ? path_format(" (%.3g s)", seconds * (double)logs->window).text : "", logs->hop);
    return true;
}

bool logs_drop_short(Logs *logs, const Source *source, Error *error) {
    if (!drop_short(logs, source, error))
        return false;
    tell_irregularities(logs);
    return true;
}

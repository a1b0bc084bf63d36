#include "data/logs/row_labels.h"

#include "data/tables/cell.h"
#include "data/watch/normal.h"

#include <string.h>

/* More labels than these are measurements, and one that has fewer rows than these may be a slip. */
enum { MOST_NUMBERED_CLASSES = 20, MOST_CLASSES = 1000, LEAST_ROWS = 3 };
/* Where more rows than this have short labels, those are no events but just change faster than the user's window. */
#define MOST_SHARE_OF_EVENTS 0.5

static void add_run(json_t *classes, const char *label, size_t rows) {
    if (!json_object_get(classes, label))
        json_object_set_new_nocheck(classes, label, json_array());
    json_array_append_new(json_object_get(classes, label), json_integer((json_int_t)rows));
}

static size_t total_of(const json_t *runs) {
    size_t total = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        total += (size_t)json_integer_value(json_array_get(runs, i));
    return total;
}

/* Whether most of them would never be most of a window. */
static bool are_short(const json_t *runs, size_t window) {
    size_t found = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        found += 2 * (size_t)json_integer_value(json_array_get(runs, i)) <= window;
    return 2 * found > json_array_size(runs);
}

/* NULL if they are measurements. */
static json_t *list_runs(const Logs *logs, size_t *rows) {
    json_auto_t *classes = json_object();
    bool numbers = true;
    for (size_t i = 0; i < logs->files.count && json_object_size(classes) <= MOST_CLASSES; i++) {
        const LogRecording *recording = &logs->recordings[i];
        const LabelRun *runs = (const LabelRun *)recording->label_runs.bytes;
        const char *of_file = logs->files.items[i].label;
        *rows += of_file ? recording->rows : 0;
        if (of_file && !runs) {
            add_run(classes, of_file, recording->rows);
            numbers &= logs->files.numeric_labels && cell_is_number(of_file);
        }
        for (size_t run = 0; of_file && runs && run < recording->label_runs.size / sizeof *runs &&
                             json_object_size(classes) <= MOST_CLASSES;
             run++) {
            const char *label = recording->label_texts.bytes + runs[run].text;
            if (cell_is_missing_label(label, false))
                continue;
            add_run(classes, label, runs[run].end - (run ? runs[run - 1].end : 0));
            numbers &= cell_is_number(label);
        }
    }
    return json_object_size(classes) > (numbers ? MOST_NUMBERED_CLASSES : MOST_CLASSES) ? NULL : json_incref(classes);
}

static json_t *find_events(const Logs *logs, size_t rows) {
    json_t *events = json_array(), *runs;
    const char *label;
    size_t event_rows = 0, classes = 0;
    json_object_foreach (logs->classes, label, runs) {
        classes += total_of(runs) >= LEAST_ROWS;
        Watch watch = data_options_watch(logs->options);
        bool is_brief = watch == WATCH_STREAM || (are_short(runs, logs->window) && total_of(runs) >= LEAST_ROWS);
        if (logs->layout.roles.label != NO_COLUMN && is_brief &&
            (watch == WATCH_NOTHING || !label_is_normal(label, logs->options))) {
            json_array_append_new(events, json_string(label));
            event_rows += total_of(runs);
        }
    }
    /* A run that resumes may have fewer classes. */
    int outputs = logs->options->run.outputs;
    if ((double)event_rows > MOST_SHARE_OF_EVENTS * (double)rows ||
        (outputs && (size_t)outputs < classes && data_options_watch(logs->options) == WATCH_NOTHING))
        json_array_clear(events);
    return events;
}

bool logs_survey_labels(Logs *logs, Error *error) {
    const DataOptions *options = logs->options;
    size_t rows = 0;
    logs->classes = data_options_want_values(options) ? NULL : list_runs(logs, &rows);
    if (options->front_end && !options->adapts) {
        logs->events = json_incref(json_object_get(json_object_get(options->front_end->description, "log"), "events"));
        return true;
    }
    logs->events = find_events(logs, rows);
    for (size_t i = 0; i < json_array_size(logs->events); i++)
        notify(options->notifier, "data: %s is brief, so it is the label of each window that holds half of it",
               label_json(json_array_get(logs->events, i)).text);
    return logs->events || fail_memory(error);
}

static bool is_event(const Logs *logs, const char *label) {
    for (size_t i = 0; i < json_array_size(logs->events); i++) {
        const char *event = json_string_value(json_array_get(logs->events, i));
        if (event && strcmp(event, label) == 0)
            return true;
    }
    return false;
}

/* The event of which the window holds most, if that is half of it; or NULL. */
static const char *event_within(const Logs *logs, const LogRecording *recording, size_t start, size_t end,
                                const LabelRun *run) {
    const char *best = NULL;
    size_t most = 0, from = run > (const LabelRun *)recording->label_runs.bytes ? run[-1].end : 0;
    for (; from < end; from = run++->end) {
        size_t rows = (run->end < end ? run->end : end) - (from > start ? from : start);
        const char *label = recording->label_texts.bytes + run->text;
        if (rows > most && 2 * rows >= run->end - from && is_event(logs, label)) {
            best = label;
            most = rows;
        }
    }
    return best;
}

/* Among equals the later. Measurements that change within the window are taken at its end. */
const char *window_label(const Logs *logs, const LogRecording *recording, size_t start, size_t end,
                         const LabelRun **run) {
    while (*run > (const LabelRun *)recording->label_runs.bytes && (*run)[-1].end > start)
        --*run;
    while ((*run)->end <= start)
        ++*run;
    const char *texts = recording->label_texts.bytes, *best = texts + (*run)->text, *text = best;
    if ((*run)->end >= end)
        return best;
    const char *event = event_within(logs, recording, start, end, *run);
    if (event)
        return event;
    json_auto_t *counts = json_object();
    size_t most = 0;
    for (const LabelRun *next = *run; start < end; start = next++->end) {
        text = texts + next->text;
        size_t rows = (next->end < end ? next->end : end) - start + (size_t)json_get_integer(counts, text);
        json_object_set_new(counts, text, json_integer((json_int_t)rows));
        best = rows >= most ? text : best;
        most = rows >= most ? rows : most;
    }
    bool measured = json_object_size(counts) > 2 && cell_is_number(text);
    return measured ? text : best;
}

bool logs_check_classes(const Logs *logs, const char *const *labels, size_t count, Error *error) {
    json_auto_t *lost = json_copy(logs->classes);
    for (size_t i = 0; i < count; i++)
        json_object_del(lost, labels[i]);
    const char *label;
    json_t *runs;
    json_object_foreach (lost, label, runs) {
        Path cause =
            path_format("the class \"%.60s\" has %s rows, but is the label of no window of %zu (data.window, data.hop)",
                        label, label_count((int64_t)total_of(runs)).text, logs->window);
        if (total_of(runs) >= LEAST_ROWS && !data_options_are_bound(logs->options) &&
            (!cell_is_number(label) || !strpbrk(label, ".,")))
            return fail(error, ERROR_INPUT, "%s. Set a shorter one", cause.text);
        notify_warning(logs->options->notifier, WARNING_LABELS, "%s, so it is left out", cause.text);
    }
    return true;
}

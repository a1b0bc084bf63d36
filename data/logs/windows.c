/* Cuts recordings into windows, each with a label and a group. */
#include "base/hash.h"
#include "data/logs/row_labels.h"
#include "data/tables/cell.h"

#include <stdlib.h>
#include <string.h>

enum { PARTS_OF_A_LONE_LOG = 10, MOST_COPIES = 31, STRIDES_IN_A_HOP = 16 };

typedef struct {
    const Logs *logs;
    Collection *collection;
    bool in_parts, by_clock;
    Buffer labels; /* const char *, for each window */
    size_t count, unlabelled;
} Cutting;

/* How far a window can move in a direction, 1 or -1, before it meets its neighbour, has used up `room` or gets another
 * label. `run` is NULL if the rows have no labels. */
static uint32_t leeway_of(const Logs *logs, const LogRecording *recording, size_t start, int direction, size_t room,
                          const LabelRun *run, const char *label) {
    size_t most = room < logs->hop ? room : logs->hop - 1, stride = logs->hop / STRIDES_IN_A_HOP + 1, reached = 0;
    while (run && reached < most) {
        size_t next = reached + stride < most ? reached + stride : most,
               moved = direction < 0 ? start - next : start + next;
        if (strcmp(window_label(logs, recording, moved, moved + logs->window, &run), label) != 0)
            return (uint32_t)reached;
        reached = next;
    }
    return (uint32_t)most;
}

static void cut_stretch(Cutting *cutting, size_t index, Stretch stretch, size_t offset, const LabelRun **run) {
    const Logs *logs = cutting->logs;
    const LogRecording *recording = &logs->recordings[index];
    const LabelledFile *item = &logs->files.items[index];
    Collection *collection = cutting->collection;
    for (size_t start = stretch.start; start + logs->window <= stretch.end && cutting->count <= MOST_EXAMPLES;
         start += logs->hop) {
        const char *label = *run ? window_label(logs, recording, start, start + logs->window, run) : item->label;
        if (*run && cell_is_missing_label(label, data_options_want_values(logs->options))) {
            cutting->unlabelled++;
            continue;
        }
        Leeway leeway = {.back = leeway_of(logs, recording, start, -1, start - stretch.start, *run, label),
                         .ahead =
                             leeway_of(logs, recording, start, 1, stretch.end - logs->window - start, *run, label)};
        buffer_add(&collection->leeways, &leeway, sizeof leeway);
        buffer_add(&cutting->labels, &label, sizeof label);
        buffer_add(&collection->starts, &(uint64_t){offset + start * logs->layout.channel_count}, sizeof(uint64_t));
        uint64_t row = offset / logs->layout.channel_count + start;
        buffer_add(&collection->extents, &(Extent){.start = row, .end = row + logs->window}, sizeof(Extent));
        double share = (double)start / (double)recording->rows;
        buffer_add(&collection->times,
                   &(double){cutting->by_clock
                                 ? recording->first_time + share * (recording->last_time - recording->first_time)
                                 : share},
                   sizeof(double));
        origins_add(&collection->origins, item->file->name, "from row", log_file_row(recording, &stretch, start) + 1);
        buffer_add(&collection->groups, &stretch.group, sizeof stretch.group);
        collection->examples.validation_count += item->split == SPLIT_VALIDATION;
        collection->examples.test_count += item->split == SPLIT_TEST;
        cutting->count++;
    }
}

/* Without data.group, each recording is a group of its own. */
static void cut_recording(Cutting *cutting, size_t index) {
    const Logs *logs = cutting->logs;
    const LabelledFile *item = &logs->files.items[index];
    LogRecording *recording = &logs->recordings[index];
    size_t count, offset = cutting->collection->values.size / sizeof(double), part = recording->rows;
    if (cutting->in_parts && item->split == SPLIT_TRAIN)
        part = (size_t)fmax((double)recording->rows / PARTS_OF_A_LONE_LOG, (double)logs->window);
    const LabelRun *run = (const LabelRun *)recording->label_runs.bytes;
    for (const Stretch *whole = log_stretches(recording, &count); count--; whole++)
        for (Stretch stretch = *whole; stretch.start < whole->end; stretch.start = stretch.end) {
            stretch.file_row = log_file_row(recording, whole, stretch.start);
            stretch.end = whole->end - stretch.start > part ? stretch.start + part : whole->end;
            if (logs->files.has_groups)
                stretch.group = item->group;
            else if (!logs->options->group)
                stretch.group = hash_mix(index, stretch.start / part);
            cut_stretch(cutting, index, stretch, offset, &run);
        }
    buffer_add(&cutting->collection->values, recording->values,
               recording->rows * logs->layout.channel_count * sizeof(double));
    free(recording->values);
    recording->values = NULL;
}

bool logs_are_too_few(const Logs *logs) {
    json_auto_t *labels = json_object();
    size_t count = 0;
    for (size_t i = 0; i < logs->files.count; i++) {
        const LabelledFile *item = &logs->files.items[i];
        const LogRecording *recording = &logs->recordings[i];
        if (!item->label || item->split != SPLIT_TRAIN)
            continue;
        count++;
        bool has_one = recording->label_runs.size == sizeof(LabelRun);
        json_object_set_new_nocheck(labels, has_one ? recording->label_texts.bytes : item->label, json_null());
    }
    return count < 3 || (!data_options_want_values(logs->options) && count == json_object_size(labels) && count < 20);
}

static int compare_first_times(const void *left, const void *right) {
    double a = (*(const LogRecording *const *)left)->first_time, b = (*(const LogRecording *const *)right)->first_time;
    return (a > b) - (a < b);
}

/* Whether the logs have one clock, and follow each other on it. Otherwise each has its own late part. */
static bool follow_each_other(const Logs *logs) {
    const LogRecording **sorted = calloc(logs->files.count + 1, sizeof(const LogRecording *));
    size_t count = 0;
    for (size_t i = 0; sorted && i < logs->files.count; i++)
        if (logs->files.items[i].label)
            sorted[count++] = &logs->recordings[i];
    bool follow = count > 1;
    if (follow)
        qsort(sorted, count, sizeof(const LogRecording *), compare_first_times);
    for (size_t i = 0; follow && i < count; i++)
        follow =
            sorted[i]->first_time < sorted[i]->last_time && (!i || sorted[i - 1]->last_time < sorted[i]->first_time);
    free(sorted);
    return follow;
}

static bool cut_all(Cutting *cutting, Error *error) {
    const Logs *logs = cutting->logs;
    const Notifier *notifier = logs->options->notifier;
    bool validated = false;
    for (size_t i = 0; i < logs->files.count; i++)
        validated |= logs->files.items[i].label && logs->files.items[i].split == SPLIT_VALIDATION;
    cutting->by_clock = follow_each_other(logs);
    if ((cutting->in_parts =
             logs->options->rule == SPLIT_RULE_RANDOM && !logs->options->group && !validated && logs_are_too_few(logs)))
        notify_warning(notifier, WARNING_LEAK,
                       "no whole log can be spared to score the model, so each is cut into %d parts, which are dealt "
                       "at random. That flatters the score (data.split)",
                       PARTS_OF_A_LONE_LOG);
    for (SplitKind split = 0; split < SPLIT_COUNT; split++)
        for (size_t i = 0; i < logs->files.count; i++)
            if (logs->files.items[i].label && logs->files.items[i].split == split)
                cut_recording(cutting, i);
    if (cutting->unlabelled)
        notify_warning(notifier, WARNING_LEFT_OUT, "%s windows have no label and are left out",
                       label_count((int64_t)cutting->unlabelled).text);
    if (cutting->count > MOST_EXAMPLES || shape_size(cutting->collection->examples.shape) > MOST_EXAMPLE_VALUES)
        return fail(error, ERROR_INPUT, "past the limits of %s windows with %s values each",
                    label_count(MOST_EXAMPLES).text, label_count(MOST_EXAMPLE_VALUES).text);
    return !(cutting->labels.failed || cutting->collection->starts.failed || cutting->collection->leeways.failed) ||
           fail_memory(error);
}

/* A copy is a start and a label. There are fewer than the logs have rows, however small the hop is. */
static bool plan_copies(const Logs *logs, Collection *collection, Error *error) {
    collection->augmentation.leeways = (const Leeway *)collection->leeways.bytes;
    return collection_plan_copies(collection, logs->options, fmin((double)logs->hop - 1, MOST_COPIES),
                                  sizeof(uint64_t) + sizeof(int32_t) + sizeof(float), error);
}

static bool have_decimal_commas(const char *const *labels, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (cell_number(labels[i], true, &(double){0}) && !cell_number(labels[i], false, &(double){0}))
            return true;
    return false;
}

/* A window borrows its label from its file, or from a run of rows. */
static Path place_of(const void *context, size_t window) {
    const Cutting *cutting = context;
    const char *label = ((const char *const *)cutting->labels.bytes)[window];
    for (size_t i = 0; i < cutting->logs->files.count; i++) {
        const LogRecording *recording = &cutting->logs->recordings[i];
        const LabelledFile *item = &cutting->logs->files.items[i];
        const LabelRun *runs = (const LabelRun *)recording->label_runs.bytes;
        if (item->label == label)
            return labelled_place(item);
        for (size_t run = 0; run < recording->label_runs.size / sizeof *runs; run++)
            if (recording->label_texts.bytes + runs[run].text == label)
                return path_format("%s: line %zu", item->file->name, runs[run].line);
    }
    return path_format("window %zu", window);
}

bool logs_collect(Logs *logs, Collection *collection, Error *error) {
    const Roles *roles = &logs->layout.roles;
    Cutting cutting = {.logs = logs, .collection = collection};
    collection->examples.shape =
        (Shape){.height = 1, .width = (int)logs->window, .channels = (int)logs->layout.channel_count};
    collection->examples.type = VALUES_DOUBLE;
    collection->recipe = layout_describe(&logs->layout, logs->hop, logs->step);
    if (json_array_size(logs->events))
        json_object_set(json_object_get(collection->recipe, "log"), "events", logs->events);
    json_object_update_new(json_object_get(collection->recipe, "log"),
                           json_pack("{sO* so*}", "sensors", logs->gathered.sensors, "labels",
                                     *logs->labels.text ? json_from_text(logs->labels.text) : NULL));
    collection->examples.are_files = true;
    collection->numeric_labels = logs->files.numeric_labels || roles->label != NO_COLUMN;
    collection->label_name = path_format("%s", roles->label == NO_COLUMN ? "" : roles->columns[roles->label].name);
    bool ok = cut_all(&cutting, error);
    const char *const *labels = (const char *const *)cutting.labels.bytes;
    collection->decimal_comma = ok && have_decimal_commas(labels, cutting.count);
    LabelTexts given = {.texts = labels, .count = cutting.count, .place = place_of, .context = &cutting};
    ok = ok && logs_check_classes(logs, labels, cutting.count, error) && collection_label(collection, given, error) &&
         plan_copies(logs, collection, error);
    buffer_free(&cutting.labels);
    return ok;
}

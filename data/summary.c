#include "data/summary.h"

#include "base/files.h"
#include "base/set.h"
#include "base/text.h"
#include "data/duplicates.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED_CLASSES = 30 };

static const char *const split_names[] = {"training", "validation", "test"};

static void tell_classes(const Dataset *data, const Notifier *notifier) {
    int64_t(*counts)[SPLIT_COUNT] = calloc((size_t)data->classes, sizeof *counts);
    if (!counts)
        return;
    for (int split = 0; split < SPLIT_COUNT; split++)
        for (size_t i = 0; i < data->splits[split].count; i++)
            counts[data->labels[data->splits[split].rows[i]]][split]++;
    notify(notifier, "  %10s %10s %10s  class", split_names[0], split_names[1], split_names[2]);
    const char *name = data->class_names;
    int largest = 0;
    for (int i = 0; i < data->classes; i++, name += strlen(name) + 1) {
        largest = counts[i][SPLIT_TRAIN] > counts[largest][SPLIT_TRAIN] ? i : largest;
        Buffer line = {0};
        text_add_on_one_line(&line, name);
        if (i < MOST_LISTED_CLASSES || !counts[i][SPLIT_TRAIN])
            notify(notifier, "  %10s %10s %10s  %s%s", label_count(counts[i][0]).text, label_count(counts[i][1]).text,
                   label_count(counts[i][2]).text, buffer_text(&line),
                   counts[i][SPLIT_TRAIN] ? "" : " (warning: it cannot be learnt)");
        buffer_free(&line);
    }
    if (data->classes > MOST_LISTED_CLASSES)
        notify(notifier, "  and %s more classes", label_count(data->classes - MOST_LISTED_CLASSES).text);
    SplitKind scored = data->splits[SPLIT_TEST].count ? SPLIT_TEST : SPLIT_VALIDATION;
    notify(notifier, "data: always guessing the largest class gives %.1f%% %s accuracy",
           100 * (double)counts[largest][scored] / (double)data->splits[scored].count, split_names[scored]);
    free(counts);
}

static void tell_targets(const Dataset *data, const Notifier *notifier) {
    SplitKind scored = data->splits[SPLIT_TEST].count ? SPLIT_TEST : SPLIT_VALIDATION;
    Split split = data->splits[scored];
    double squares = 0;
    for (size_t i = 0; i < split.count; i++)
        squares += (double)data->targets[split.rows[i]] * data->targets[split.rows[i]];
    notify(notifier, "data: always guessing the mean, %.4g, gives a %s RMSE of %.4g", data->target.origin,
           split_names[scored], data->target.unit * sqrt(squares / (double)split.count));
}

/* Only splits that came with the data can share a group. */
static void tell_shared_groups(const Dataset *data, const Notifier *notifier) {
    const uint64_t *groups = data->groups;
    HashSet trained = {0};
    for (size_t i = 0; i < data->splits[SPLIT_TRAIN].count; i++)
        set_add(&trained, groups[data->splits[SPLIT_TRAIN].rows[i]]);
    for (int split = SPLIT_VALIDATION; split < SPLIT_COUNT; split++) {
        int64_t shared = 0;
        for (size_t i = 0; i < data->splits[split].count; i++)
            shared += set_has(&trained, groups[data->splits[split].rows[i]]);
        if (shared)
            notify_warning(notifier, WARNING_LEAK, "%s examples of the given %s split have their group in training too",
                           label_count(shared).text, split_names[split]);
    }
    set_free(&trained);
}

void summary_tell(const Dataset *data, const char *format, bool test_set_aside, const Notifier *notifier) {
    Shape shape = data->shape;
    notify(notifier, "data: %s, %s, %s; %s training, %s validation and %s test examples%s", format,
           (shape.flat ? path_format("%d features", shape.channels)
                       : path_format("%dx%dx%d", shape.height, shape.width, shape.channels))
               .text,
           (data->targets ? path_format("a value to predict") : path_format("%d classes", data->classes)).text,
           label_count((int64_t)data->splits[SPLIT_TRAIN].count).text,
           label_count((int64_t)data->splits[SPLIT_VALIDATION].count).text,
           label_count((int64_t)data->splits[SPLIT_TEST].count).text,
           test_set_aside ? " (set aside, since there is no test data)" : "");
    (data->targets ? tell_targets : tell_classes)(data, notifier);
    if (data->groups)
        tell_shared_groups(data, notifier);
    size_t repeated[SPLIT_COUNT] = {0};
    duplicates_count(data, repeated);
    if (repeated[SPLIT_VALIDATION] || repeated[SPLIT_TEST])
        notify_warning(notifier, WARNING_LEAK,
                       "%s validation and %s test examples also occur in training, or nearly so, which flatters the "
                       "score. data.group keeps the examples of one part or patient in one split",
                       label_count((int64_t)repeated[SPLIT_VALIDATION]).text,
                       label_count((int64_t)repeated[SPLIT_TEST]).text);
}

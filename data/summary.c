#include "data/summary.h"

#include "base/files.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED_CLASSES = 30 };

static const char *const split_names[] = {"training", "validation", "test"};

static void warn_of_absent(const Dataset *data, int64_t (*counts)[SPLIT_COUNT], SplitKind split, const char *outcome,
                           const Notifier *notifier) {
    Buffer names = {0};
    int absent = 0;
    const char *name = data->class_names;
    for (int i = 0; i < data->classes; i++, name += strlen(name) + 1)
        if (!counts[i][split] && absent++ < MOST_LISTED_CLASSES)
            buffer_printf(&names, "%s\"%.60s\"", names.size ? ", " : "", name);
    if (absent)
        notify_warning(notifier, WARNING_LABELS, "these classes have no %s example, so they %s: %s%s",
                       split_names[split], outcome, buffer_text(&names),
                       absent > MOST_LISTED_CLASSES ? " and more" : "");
    buffer_free(&names);
}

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
        if (i < MOST_LISTED_CLASSES)
            notify(notifier, "  %10s %10s %10s  %s", label_count(counts[i][0]).text, label_count(counts[i][1]).text,
                   label_count(counts[i][2]).text, buffer_text(&line));
        buffer_free(&line);
    }
    if (data->classes > MOST_LISTED_CLASSES)
        notify(notifier, "  and %s more classes", label_count(data->classes - MOST_LISTED_CLASSES).text);
    warn_of_absent(data, counts, SPLIT_TRAIN, "cannot be learnt", notifier);
    warn_of_absent(data, counts, SPLIT_TEST, "are not tested", notifier);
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

static void tell_leaks(const Dataset *data, const Notifier *notifier) {
    int64_t leaked[SPLIT_COUNT] = {0};
    for (int split = SPLIT_VALIDATION; split < SPLIT_COUNT; split++)
        leaked[split] = (int64_t)dataset_count_leaked(data, (SplitKind)split);
    if (leaked[SPLIT_VALIDATION] || leaked[SPLIT_TEST])
        notify_warning(notifier, WARNING_LEAK,
                       "%s validation and %s test examples also occur in training, or their copies, their groups or "
                       "their neighbours in time do, which flatters the score%s",
                       label_count(leaked[SPLIT_VALIDATION]).text, label_count(leaked[SPLIT_TEST]).text,
                       leaked[SPLIT_TEST] && (size_t)leaked[SPLIT_TEST] < data->splits[SPLIT_TEST].count
                           ? ". The result also has the score without them"
                           : "");
}

void summary_tell(const Dataset *data, const char *format, const char *split, const Notifier *notifier) {
    Shape shape = data->shape;
    notify(notifier, "data: %s, %s, %s; %s training, %s validation and %s test examples", format,
           (shape.flat ? path_format("%d features", shape.channels)
                       : path_format("%dx%dx%d", shape.height, shape.width, shape.channels))
               .text,
           (data->targets ? path_format("a value to predict") : path_format("%d classes", data->classes)).text,
           label_count((int64_t)data->splits[SPLIT_TRAIN].count).text,
           label_count((int64_t)data->splits[SPLIT_VALIDATION].count).text,
           label_count((int64_t)data->splits[SPLIT_TEST].count).text);
    notify(notifier, "data: %s", split);
    (data->targets ? tell_targets : tell_classes)(data, notifier);
    tell_leaks(data, notifier);
}

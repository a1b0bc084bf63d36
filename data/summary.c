#include "data/summary.h"

#include "base/files.h"
#include "base/text.h"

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
           head_of(data->task.head)->describe(&data->task).text,
           label_count((int64_t)data->splits[SPLIT_TRAIN].count).text,
           label_count((int64_t)data->splits[SPLIT_VALIDATION].count).text,
           label_count((int64_t)data->splits[SPLIT_TEST].count).text);
    notify(notifier, "data: %s", split);
    Cases splits[SPLIT_COUNT];
    for (int i = 0; i < SPLIT_COUNT; i++)
        splits[i] = dataset_cases(data, data->splits[i]);
    head_of(data->task.head)->summarize(splits, notifier);
    tell_leaks(data, notifier);
}

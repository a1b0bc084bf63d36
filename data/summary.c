#include "data/summary.h"

#include "base/files.h"
#include "base/set.h"
#include "base/text.h"
#include "data/front_end.h"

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
    /* Data that is only scored has no splits to compare. */
    if (!data->splits[SPLIT_VALIDATION].count && !data->splits[SPLIT_TEST].count)
        return;
    Cases splits[SPLIT_COUNT];
    for (int i = 0; i < SPLIT_COUNT; i++)
        splits[i] = dataset_cases(data, data->splits[i]);
    head_of(data->task.head)->summarize(splits, notifier);
    tell_leaks(data, notifier);
}

/* A list of texts, or of objects with a "name". */
static void add_names(Buffer *out, const json_t *list) {
    enum { MOST_NAMED = 24 };
    for (size_t i = 0; i < json_array_size(list) && i < MOST_NAMED; i++) {
        const json_t *item = json_array_get(list, i);
        buffer_add_text(out, i ? ", " : "");
        text_add_on_one_line(out, json_is_string(item) ? json_string_value(item) : json_get_text(item, "name"));
    }
    if (json_array_size(list) > MOST_NAMED)
        buffer_printf(out, " and %zu more", json_array_size(list) - MOST_NAMED);
}

/* Of the column whose number the object has under this key; NULL for none. */
static const char *column_name(const json_t *description, const json_t *object, const char *key) {
    const json_t *position = json_object_get(object, key);
    return json_is_integer(position) ? json_string_value(json_array_get(json_object_get(description, "header"),
                                                                        (size_t)json_integer_value(position)))
                                     : NULL;
}

static void add_label(Buffer *out, const Dataset *data, const json_t *description) {
    const char *column = column_name(description, description, "label"),
               *setting = json_get_text(json_object_get(description, "data"), "label"),
               *place = json_get_text(json_object_get(description, "log"), "labels");
    buffer_add_text(out, "label: ");
    if (column && !json_object_get(description, "labels"))
        buffer_printf(out, "column \"%s\"; ", column);
    else if (*setting || *place)
        buffer_printf(out, *setting ? "by \"%s\"; " : "%s; ", *setting ? setting : place);
    const Head *head = head_of(data->task.head);
    json_auto_t *names = head->watch == WATCH_NORMALITY ? json_pack("[oo]", head->decode_target(&data->task, 0),
                                                                    head->decode_target(&data->task, 1))
                                                        : task_names_to_json(&data->task);
    buffer_add_text(out, head_gives_map(data->task.head) ? "boxes of "
                         : head->has_classes             ? "the classes "
                         : json_array_size(names) > 1    ? "the values "
                                                         : "the value ");
    add_names(out, names);
    buffer_add_text(out, "\n");
}

static void add_clock(Buffer *out, const json_t *description) {
    const json_t *log = json_object_get(description, "log");
    const char *name =
        log ? column_name(description, log, "time") : json_string_value(json_object_get(description, "clock"));
    double seconds = json_get_number(log, "step") * json_get_number(log, "time_seconds");
    if (!name)
        buffer_add_text(out, "clock: none\n");
    else if (seconds)
        buffer_printf(out, "clock: column \"%s\", at %.4g Hz\n", name, 1 / seconds);
    else
        buffer_printf(out, "clock: column \"%s\"%s\n", name, log ? ", which does not tell the rate" : "");
}

static void add_groups(Buffer *out, const Dataset *data, const json_t *description) {
    const char *setting = json_get_text(json_object_get(description, "data"), "group"),
               *column = json_get_text(description, "group");
    HashSet groups = {0};
    for (size_t i = 0; data->groups && i < data->count; i++)
        set_add(&groups, data->groups[i]);
    if (data->manner == SPLIT_BY_TIME)
        buffer_add_text(out, "groups: none; the split is by time\n");
    else if (*setting || *column)
        buffer_printf(out, "groups: %zu, by \"%s\"\n", groups.count, *setting ? setting : column);
    else if (data->manner == SPLIT_BY_GROUPS)
        buffer_printf(out, "groups: %zu, of examples that stay in one split\n", groups.count);
    else
        buffer_add_text(out, "groups: none\n");
    set_free(&groups);
}

void summary_add_guesses(Buffer *out, const Dataset *data) {
    json_auto_t *description = front_end_describe(data);
    const json_t *channels = json_object_get(json_object_get(description, "log"), "channels"),
                 *columns = json_object_get(description, "columns");
    Buffer text = {0};
    add_label(&text, data, description);
    if (channels || columns) {
        add_clock(&text, description);
        buffer_add_text(&text, channels ? "channels: " : "features: ");
        add_names(&text, channels ? channels : columns);
        buffer_add_text(&text, "\n");
    } else {
        buffer_printf(&text, "channels: %d\n", data->shape.channels);
    }
    add_groups(&text, data, description);
    text_add_printable(out, buffer_text(&text), text.size);
    buffer_free(&text);
}

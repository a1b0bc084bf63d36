#include "data/options.h"

#include <math.h>
#include <string.h>

enum { MOST_SIDE = 4096, MOST_COLUMN = 100000 };

static json_t *given(const json_t *settings, const char *key) {
    json_t *value = json_object_get(settings, key);
    return json_is_null(value) ? NULL : value;
}

static bool read_picture_shape(const json_t *settings, DataOptions *options, Error *error) {
    const json_t *size = given(settings, "size");
    int64_t height = 0, width = 0;
    if (size && !(json_array_size(size) == 2 && json_whole(json_array_get(size, 0), 1, MOST_SIDE, &height) &&
                  json_whole(json_array_get(size, 1), 1, MOST_SIDE, &width)))
        return fail(error, ERROR_INPUT, "data.size: expected [height, width], each from 1 to %d, got %s", MOST_SIDE,
                    label_json(size).text);
    options->height = (int)height;
    options->width = (int)width;
    options->channels = (int)json_get_integer(settings, "channels");
    return options->channels != 2 || fail(error, ERROR_INPUT, "data.channels: expected 1 or 3");
}

static const char *const rule_names[] = {
    [SPLIT_RULE_AUTO] = "auto", [SPLIT_RULE_RANDOM] = "random", [SPLIT_RULE_TIME] = "time", NULL};

static bool read_rule(const json_t *settings, DataOptions *options, Error *error) {
    const json_t *name = given(settings, "split");
    int rule = name ? text_find(rule_names, json_get_text(settings, "split")) : SPLIT_RULE_RANDOM;
    options->rule = (SplitRule)rule;
    return rule >= 0 ||
           fail(error, ERROR_INPUT, "data.split: expected auto, random or time, got %s", label_json(name).text);
}

/* A list of several columns sets the head. */
static bool read_label(DataOptions *options, Error *error) {
    json_t *setting = options->label_setting;
    bool is_list = json_is_array(setting), ok = !is_list || json_array_size(setting);
    for (size_t i = 0; i < json_array_size(setting); i++)
        ok &= json_is_string(json_array_get(setting, i)) ||
              json_whole(json_array_get(setting, i), 1, MOST_COLUMN, &(int64_t){0});
    if (!ok || (json_is_number(setting) && !json_whole(setting, 1, MOST_COLUMN, &(int64_t){0})))
        return fail(error, ERROR_INPUT,
                    "data.label: expected a text, a whole number from 1 to %d, or a list of those, got %s", MOST_COLUMN,
                    label_json(setting).text);
    options->label_setting = is_list ? json_array_get(setting, 0) : setting;
    options->label_digits = label_number(json_number_value(options->label_setting));
    options->label =
        json_is_number(options->label_setting) ? options->label_digits.text : json_string_value(options->label_setting);
    if (json_array_size(setting) < 2)
        return true;
    if (options->head != HEAD_COUNT && !head_gives_values(options->head))
        return fail(error, ERROR_INPUT, "data.label lists several columns, which are values, but data.task is %s",
                    head_names[options->head]);
    options->labels = setting;
    options->head = HEAD_VALUES;
    return true;
}

bool data_options_read(const json_t *settings, DataOptions *options, Error *error) {
    const json_t *validation = given(settings, "validation"), *seed = given(settings, "seed");
    *options = (DataOptions){.split = {.validation = !validation                  ? 0.1
                                                     : json_is_number(validation) ? json_number_value(validation)
                                                                                  : -1,
                                       .seed = seed ? (uint64_t)json_get_integer(settings, "seed") : 1},
                             .head = head_named(json_get_text(settings, "task")),
                             .group = json_string_value(given(settings, "group")),
                             .layout = json_string_value(given(settings, "layout")),
                             .label_setting = given(settings, "label"),
                             .normal = given(settings, "normal"),
                             .ignore = given(settings, "ignore"),
                             .categorical = given(settings, "categorical"),
                             .test = json_array_size(given(settings, "test")) ? given(settings, "test") : NULL,
                             .window = given(settings, "window"),
                             .hop = given(settings, "hop"),
                             .step = given(settings, "step"),
                             .rate = (int)json_get_integer(settings, "rate"),
                             .bands = (int)json_get_integer(settings, "bands"),
                             .copies = given(settings, "copies") ? (int)json_get_integer(settings, "copies") : -1};
    if (options->test && !options->group)
        return fail(error, ERROR_INPUT, "data.test lists groups, so it needs data.group");
    return read_label(options, error) && read_rule(settings, options, error) &&
           read_picture_shape(settings, options, error);
}

void data_options_follow(DataOptions *options, const FrontEnd *front_end, const Task *task) {
    if (examples_are_pictures(front_end->shape, front_end->type)) {
        options->height = front_end->shape.height;
        options->width = front_end->shape.width;
        options->channels = front_end->shape.channels;
        options->may_enlarge = false;
    }
    options->head = task->head;
    options->task = task;
    options->front_end = front_end;
}

json_t *data_options_describe(const DataOptions *options, double validation_share) {
    return json_pack("{sf sI sO* ss* ss* sO* sO* sO* sO* sO* ss* sO*}", "validation", validation_share, "seed",
                     (json_int_t)options->split.seed, "label",
                     options->labels ? options->labels : options->label_setting, "group", options->group, "layout",
                     options->layout, "ignore", options->ignore, "categorical", options->categorical, "test",
                     options->test, "window", options->window, "hop", options->hop, "split",
                     options->rule == SPLIT_RULE_RANDOM ? NULL : rule_names[options->rule], "normal", options->normal);
}

bool data_options_samples(const char *key, const json_t *length, double rate, int64_t *samples, Error *error) {
    const char *text = json_string_value(length);
    double seconds = 0;
    /* "100" could mean either. */
    if (text && (!text[strspn(text, "0123456789. ")] || !text_to_seconds(text, &seconds)))
        return fail(error, ERROR_INPUT,
                    "%s: expected a number of samples, or a duration such as \"1s\" or \"20ms\", got %s", key,
                    label_json(length).text);
    *samples = (int64_t)fmin(text ? round(seconds * rate) : json_number_value(length), INT32_MAX);
    return *samples >= 1 || fail(error, ERROR_INPUT, "%s: %s is less than one sample", key, label_json(length).text);
}

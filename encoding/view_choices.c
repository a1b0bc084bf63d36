#include "encoding/view_choices.h"

#include <math.h>
#include <string.h>

/* The loader takes the first four, if they are plain settings. */
typedef enum { KEY_SIZE, KEY_WINDOW, KEY_STEP, KEY_BANDS, KEY_CENTRE, KEY_SPECTRUM, KEY_BINS, KEY_SOUND } ViewKey;

const char *const view_keys[] = {
    "data.size",        "data.window",      "data.step",        "data.bands",       "data.centre",
    "data.spectrum",    "data.bins",        "data.sound_gain",  "data.sound_tilt",  "data.sound_pitch",
    "data.sound_speed", "data.sound_place", "data.sound_noise", "data.sound_masks", NULL};
_Static_assert(COUNT_OF(view_keys) == KEY_SOUND + SOUND_CHANGES + 1, "one for each change");

enum { MOST_SIDE = 4096, LEAST_OFFERED_SIDE = 24, LEAST_OFFERED_ROWS = 16, LEAST_OFFERED_BANDS = 10 };
/* A wider first layer would take all of the parameters. */
enum { MOST_OFFERED_FEATURES = 1024 };

static int side_of(const json_t *size, size_t axis) {
    int64_t side;
    return json_array_size(size) == 2 && json_whole(json_array_get(size, axis), 1, MOST_SIDE, &side) ? (int)side : 0;
}

/* In samples, or for a text in seconds; 0 if it is neither. */
static double length_of(const json_t *value) {
    const char *text = json_string_value(value);
    double seconds;
    return !text                                                                   ? json_number_value(value)
           : text[strspn(text, "0123456789. ")] && text_to_seconds(text, &seconds) ? seconds
                                                                                   : 0;
}

bool view_check_value(const char *key, const json_t *value, Error *error) {
    int at = text_find(view_keys, key);
    if (at == KEY_SIZE && !(side_of(value, 0) && side_of(value, 1)))
        return fail(error, ERROR_INPUT, "expected [height, width], each from 1 to %d, got %s", MOST_SIDE,
                    label_json(value).text);
    return (at != KEY_WINDOW && at != KEY_STEP) || length_of(value) > 0 ||
           fail(error, ERROR_INPUT, "expected a number of samples, or a duration such as \"1s\" or \"20ms\", got %s",
                label_json(value).text);
}

static int samples_of(const json_t *value, InputFacts facts) {
    return (int)fmin(round(length_of(value) * (json_is_string(value) ? facts.rate : 1)), INT32_MAX);
}

static bool suits(ViewKey key, InputFacts facts) {
    InputKind kind = facts.kind != INPUT_UNREAD ? facts.kind
                     : facts.shape.flat         ? INPUT_FEATURES
                     : facts.step               ? INPUT_SOUND
                     : facts.shape.height == 1  ? INPUT_LOGS
                                                : INPUT_PICTURES;
    switch (key) {
    case KEY_SIZE:
        return kind == INPUT_PICTURES;
    case KEY_WINDOW:
        return kind == INPUT_LOGS;
    case KEY_CENTRE:
    case KEY_SPECTRUM:
        return kind == INPUT_LOGS || kind == INPUT_SERIES;
    case KEY_BINS:
        return kind == INPUT_FEATURES;
    case KEY_STEP:
    case KEY_BANDS:
    case KEY_SOUND:
        break;
    }
    return kind == INPUT_SOUND;
}

static void change(View *view, InputFacts facts, int key, const json_t *value) {
    double number = json_number_value(value);
    int samples = key == KEY_WINDOW || key == KEY_STEP ? samples_of(value, facts) : 0;
    if (key == KEY_SIZE) {
        view->shape.height = side_of(value, 0);
        view->shape.width = side_of(value, 1);
    } else if (key == KEY_WINDOW) {
        view->shape.width = samples;
    } else if (key == KEY_STEP) {
        view->step = samples == facts.step ? 0 : samples;
        view->shape.width = facts.step && samples > facts.step ? (facts.shape.width - 1) / (samples / facts.step) + 1
                                                               : facts.shape.width;
    } else if (key == KEY_BANDS) {
        view->shape.channels = (int)number;
    } else if (key == KEY_CENTRE) {
        view->transform.centre = json_is_true(value);
    } else if (key == KEY_SPECTRUM) {
        view->transform.spectrum = json_is_true(value);
    } else if (key == KEY_BINS) {
        view->transform.bins = number > 1 && (facts.numbers || !facts.shape.flat) ? (int)number : 0;
    } else {
        view->extra_strength[key - KEY_SOUND] = (int)round(number * USUAL_STRENGTH) - USUAL_STRENGTH;
    }
}

bool view_set(View *view, InputFacts facts, const char *key, const json_t *value, Error *error) {
    static const char *const uses[] = {[KEY_SIZE] = "pictures", [KEY_WINDOW] = "logs", "sound", "sound"};
    int at = text_find(view_keys, key);
    View changed = *view;
    changed.shape = view_changes(*view) ? view->shape : facts.shape;
    change(&changed, facts, at, value);
    if (!suits(at < KEY_SOUND ? (ViewKey)at : KEY_SOUND, facts))
        return facts.kind == INPUT_UNREAD ||
               (at > KEY_BANDS ? view_check(changed, facts, error)
                               : fail(error, ERROR_INPUT, "%s can be searched only for %s", key, uses[at]));
    if ((at == KEY_WINDOW || at == KEY_STEP) && samples_of(value, facts) < 1)
        return facts.kind == INPUT_UNREAD ||
               fail(error, ERROR_INPUT, "%s: %s is less than one sample", key, label_json(value).text);
    *view = view_equal(changed, (View){.shape = facts.shape}) ? (View){0} : changed;
    return view_check(*view, facts, error);
}

bool view_of_settings(const json_t *settings, const json_t *lists, InputFacts facts, View *view, Error *error) {
    *view = (View){0};
    for (const char *const *key = view_keys + KEY_CENTRE; *key; key++)
        if (json_object_get(settings, *key) && !json_is_string(json_object_get(settings, *key)) &&
            !json_object_get(lists, *key) && !view_set(view, facts, *key, json_object_get(settings, *key), error))
            return false;
    return true;
}

static json_t *largest_size(const json_t *sizes) {
    int height = 0, width = 0;
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        height = (int)fmax(height, side_of(json_array_get(sizes, i), 0));
        width = (int)fmax(width, side_of(json_array_get(sizes, i), 1));
    }
    return json_pack("[ii]", height, width);
}

static json_t *largest_length(const char *key, const json_t *lengths, Error *error) {
    json_t *largest = json_array_get(lengths, 0);
    for (size_t i = 1; i < json_array_size(lengths); i++) {
        json_t *length = json_array_get(lengths, i);
        if (json_is_string(length) != json_is_string(largest)) {
            error_set(error, ERROR_INPUT, "space.choices: %s: expected either numbers or durations, not both", key);
            return NULL;
        }
        largest = length_of(length) > length_of(largest) ? length : largest;
    }
    return json_incref(largest);
}

json_t *view_finest(const json_t *lists, Error *error) {
    json_auto_t *finest = json_object();
    for (int at = KEY_SIZE; at <= KEY_BANDS; at++) {
        json_t *list = json_object_get(lists, view_keys[at]);
        if (list && json_object_set_new(finest, view_keys[at] + strlen("data."),
                                        at == KEY_SIZE   ? largest_size(list)
                                        : at == KEY_STEP ? json_incref(list)
                                                         : largest_length(view_keys[at], list, error)) != 0)
            return NULL;
    }
    return json_incref(finest);
}

/* Takes the list, and drops one that leaves no choice. */
static void offer(json_t *options, int key, json_t *list) {
    if (json_array_size(list) > 1)
        json_object_set(options, view_keys[key], list);
    json_decref(list);
}

/* A quarter, a half and the whole. */
static json_t *parts_of(int whole, int least) {
    json_t *list = json_array();
    for (int divisor = 4; divisor >= 1; divisor /= 2)
        if (whole / divisor >= least)
            json_array_append_new(list, json_integer(whole / divisor));
    return list;
}

static json_t *smaller_sizes(Shape shape) {
    json_t *list = json_array();
    for (int quarters = 2; quarters <= 4; quarters++)
        if (fmin(shape.height, shape.width) * quarters >= 4 * LEAST_OFFERED_SIDE &&
            fmax(shape.height, shape.width) <= MOST_SIDE)
            json_array_append_new(list, json_pack("[ii]", shape.height * quarters / 4, shape.width * quarters / 4));
    return list;
}

static void offer_for_sound(json_t *options, InputFacts facts) {
    offer(options, KEY_BANDS, parts_of(facts.shape.channels, LEAST_OFFERED_BANDS));
    if (2 * facts.step <= facts.frame && facts.shape.width >= 2 * LEAST_OFFERED_ROWS)
        offer(options, KEY_STEP, json_pack("[ii]", facts.step, 2 * facts.step));
    for (int i = 0; i < SOUND_CHANGES; i++)
        if (facts.changes >> i & 1)
            offer(options, KEY_SOUND + i, json_pack("[iii]", 0, 1, 2));
}

static json_t *affordable_bins(InputFacts facts) {
    static const int counts[] = {4, 8, 16};
    json_t *list = json_pack("[i]", 1);
    for (size_t i = 0; facts.numbers && i < COUNT_OF(counts); i++)
        if (transform_shape((Transform){.bins = counts[i]}, facts.shape, facts.numbers).channels <=
            MOST_OFFERED_FEATURES)
            json_array_append_new(list, json_integer(counts[i]));
    return list;
}

json_t *view_options(InputFacts facts) {
    json_t *options = json_object();
    int rows = facts.shape.width;
    if (facts.kind == INPUT_PICTURES)
        offer(options, KEY_SIZE, smaller_sizes(facts.shape));
    if (facts.kind == INPUT_LOGS)
        offer(options, KEY_WINDOW, parts_of(rows, LEAST_OFFERED_ROWS));
    if ((facts.kind == INPUT_LOGS || facts.kind == INPUT_SERIES) && rows >= LEAST_OFFERED_ROWS / 2) {
        offer(options, KEY_CENTRE, json_pack("[bb]", false, true));
        if (rows >= 2 * LEAST_OFFERED_ROWS && rows <= MOST_SPECTRUM_ROWS)
            offer(options, KEY_SPECTRUM, json_pack("[bb]", false, true));
    }
    if (facts.kind == INPUT_SOUND)
        offer_for_sound(options, facts);
    if (facts.kind == INPUT_FEATURES)
        offer(options, KEY_BINS, affordable_bins(facts));
    return options;
}

#include "data/parts.h"

#include "data/tables/plans.h"

#include <stdlib.h>

enum { RANGES_OF_PITCH = 8, MOST_MEASURED_VALUES = 20000000, MOST_NAMED = 5 };
/* In the training's deviations. Beyond these, and beyond chance, a channel differs. */
#define HARMLESS_SHIFT 0.5
#define HARMLESS_SPREAD 2.0
#define CHANCE_DEVIATIONS 3.0
/* A channel is dead if it stands still for so many examples. */
enum { LEAST_DEAD_EXAMPLES = 100 };

static void add_part(json_t *parts, const char *name, size_t first, size_t count) {
    json_array_append_new(parts, json_pack("{so sI sI}", "name", json_from_text(name), "first", (json_int_t)first,
                                           "count", (json_int_t)count));
}

/* Where so many bands end. */
static double hertz_at(const SoundFormat *sound, int bands) {
    double lowest = log1p((double)sound->rate / sound->frame / 700), highest = log1p(sound->rate / 2.0 / 700);
    return 10 * round(70 * expm1(lowest + (highest - lowest) * (bands + 0.5) / (sound->bands + 1)));
}

static void add_pitches(json_t *parts, const SoundFormat *sound) {
    int each = (sound->bands + RANGES_OF_PITCH - 1) / RANGES_OF_PITCH;
    for (int first = 0; first < sound->bands; first += each) {
        int end = first + each < sound->bands ? first + each : sound->bands;
        add_part(parts, path_format("%.0f-%.0f Hz", hertz_at(sound, first), hertz_at(sound, end)).text, (size_t)first,
                 (size_t)(end - first));
    }
}

static void add_columns(json_t *parts, const FrontEnd *front_end) {
    const json_t *plans = json_object_get(front_end->description, "columns");
    const Transformer *transformer = &front_end->transformer;
    for (size_t i = 0, feature = 0, first = 0; i < json_array_size(plans); i++) {
        size_t count = 0;
        for (size_t end = feature + plan_feature_count(json_array_get(plans, i)); feature < end; feature++)
            count += transformer->kind.bins && transformer->is_binned[feature] ? (size_t)transformer->kind.bins : 1;
        add_part(parts, json_get_text(json_array_get(plans, i), "name"), first, count);
        first += count;
    }
}

json_t *parts_of_input(const FrontEnd *front_end) {
    json_t *parts = json_array();
    if (front_end->kind == FRONT_END_SOUND) {
        add_pitches(parts, &front_end->sound);
    } else if (front_end->kind == FRONT_END_TABLE && front_end->shape.flat) {
        add_columns(parts, front_end);
    } else {
        json_auto_t *names = front_end_feature_names(front_end);
        for (size_t c = 0; c < (size_t)front_end->input.channels; c++) {
            const char *name = json_string_value(json_array_get(names, c));
            add_part(parts, name ? name : path_format("channel %zu", c + 1).text, c, 1);
        }
    }
    return parts;
}

typedef struct {
    double sum, squares;
} Moments;

/* Of the standardized values of evenly spread examples, whose count it returns. */
static double measure(const Dataset *data, Split split, Moments *moments) {
    size_t size = (size_t)shape_size(data->shape), channels = (size_t)data->shape.channels,
           stride = 1 + split.count * size / MOST_MEASURED_VALUES;
    bool skips_anomalies = head_of(data->task.head)->watch == WATCH_NORMALITY;
    double count = 0;
    for (size_t i = 0; i < split.count; i += stride) {
        uint32_t row = split.rows[i];
        if ((skips_anomalies && data->targets[row]) || (data->marks && data->marks[row] & MARK_PADDING))
            continue;
        for (size_t at = dataset_start(data, row), end = at + size; at < end;)
            for (size_t c = 0; c < channels; c++) {
                double value = ((double)dataset_value(data, at++) - data->mean[c]) * data->scale[c];
                moments[c].sum += value;
                moments[c].squares += value * value;
            }
        count++;
    }
    return count;
}

/* NULL if the channel is as it was. A flag was not standardized, so nothing is known of it. */
static json_t *difference_of(const Dataset *data, size_t channel, Moments moments, double examples) {
    double count = examples * (double)shape_size(data->shape) / data->shape.channels, shift = moments.sum / count,
           spread = sqrt(fmax(moments.squares / count - shift * shift, 0)), chance = CHANCE_DEVIATIONS / sqrt(examples);
    bool is_dead = !data->shape.flat && examples >= LEAST_DEAD_EXAMPLES && spread < 1e-4;
    if (data->scale[channel] == 1 ||
        !(fabs(shift) > HARMLESS_SHIFT + chance || spread > HARMLESS_SPREAD + chance || is_dead))
        return NULL;
    return json_pack("{so so}", "shift", json_from_number(shift), "spread", json_from_number(spread));
}

static void warn(const json_t *differing, const Notifier *notifier) {
    Buffer text = {0};
    for (size_t i = 0; i < json_array_size(differing) && i < MOST_NAMED; i++) {
        const json_t *part = json_array_get(differing, i);
        double shift = json_get_number(part, "shift");
        buffer_printf(&text, "%s\"%.60s\" lies %.1f deviations %s and spreads %.1f times as far", i ? "; " : "",
                      json_get_text(part, "name"), fabs(shift), shift < 0 ? "lower" : "higher",
                      json_get_number(part, "spread"));
    }
    if (json_array_size(differing) > MOST_NAMED)
        buffer_printf(&text, "; and %zu more differ", json_array_size(differing) - MOST_NAMED);
    if (text.size)
        notify_warning(notifier, WARNING_READING, "the inputs differ from the training's: %s", buffer_text(&text));
    buffer_free(&text);
}

json_t *parts_that_differ(const FrontEnd *front_end, const Dataset *data, Split split, const Notifier *notifier) {
    json_auto_t *parts = parts_of_input(front_end);
    Moments *moments = calloc((size_t)data->shape.channels, sizeof *moments);
    double examples = moments ? measure(data, split, moments) : 0;
    json_t *differing = json_array(), *part;
    size_t index;
    json_array_foreach (parts, index, part) {
        json_t *difference = NULL;
        size_t first = (size_t)json_get_integer(part, "first"), end = first + (size_t)json_get_integer(part, "count");
        for (size_t c = first; moments && examples && !difference && c < end; c++)
            difference = difference_of(data, c, moments[c], examples);
        json_object_set(difference, "name", json_object_get(part, "name"));
        json_array_append_new(differing, difference);
    }
    free(moments);
    warn(differing, notifier);
    return differing;
}

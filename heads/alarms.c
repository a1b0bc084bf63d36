#include "heads/alarms.h"

#include "heads/detector.h"

#include <math.h>
#include <stdlib.h>

enum { TAIL_PEAKS = 10, TIMELINE_POINTS = 360, MOST_REST = 1 << 24, MOST_MAP_OUTPUTS = 1 << 28 };
/* Neighbouring points of a tradeoff differ by this factor in their false alarms. */
#define TRADEOFF_STEP 1.15

bool peaks_start(Peaks *peaks, size_t most) {
    *peaks = (Peaks){.values = calloc(most + 1, sizeof(double))};
    return peaks->values != NULL;
}

size_t peaks_above(Peaks peaks, double threshold) {
    size_t low = 0;
    for (size_t high = peaks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (peaks.values[middle] > threshold)
            high = middle;
        else
            low = middle + 1;
    }
    return peaks.count - low;
}

/* The k-th highest of n is passed by k of n + 1 further ones, on average. */
double alarm_threshold(Peaks normal, double allowed) {
    const double *top = normal.values + normal.count - 1;
    if (allowed >= 1)
        return top[1 - (ptrdiff_t)fmin(allowed, (double)normal.count)];
    ptrdiff_t tail = (ptrdiff_t)fmin(TAIL_PEAKS, (double)normal.count - 1);
    double excess = 0;
    for (ptrdiff_t i = 0; i < tail; i++)
        excess += (top[-i] - top[-tail]) / (double)tail;
    return *top - excess * log(fmax(allowed, 1e-6));
}

json_t *alarm_tradeoff(Peaks normal, Peaks wanted, double per) {
    json_t *pairs = json_array();
    for (size_t passed = 0; wanted.count && per > 0 && passed < normal.count;
         passed = (size_t)(TRADEOFF_STEP * (double)passed) + 1) {
        size_t found = peaks_above(wanted, normal.values[normal.count - 1 - passed]);
        json_array_append_new(pairs, json_pack("[ff]", (double)passed / per, 1 - (double)found / (double)wanted.count));
    }
    return pairs;
}

json_t *alarm_timeline(Cases cases, const Prediction *decided) {
    json_t *pairs = json_array();
    size_t points = cases.count < TIMELINE_POINTS ? cases.count : TIMELINE_POINTS;
    for (size_t point = 0; point < points; point++) {
        double highest[2] = {NAN, NAN};
        for (size_t i = point * cases.count / points; i < (point + 1) * cases.count / points; i++) {
            double *own = &highest[*cases_targets(cases, i) > 0];
            *own = fmax(*own, decided[i].score);
        }
        json_array_append_new(pairs, json_pack("[oo]", json_from_number(highest[0]), json_from_number(highest[1])));
    }
    return pairs;
}

json_t *alarm_describe_result(const json_t *test) {
    static const char *const keys[] = {"false_alarm_limit", "smoothing",    "test_alarms_due", "test_missed",
                                       "test_false_alarms", "test_repeats", "test_hours",      "classes",
                                       "tradeoff",          "timeline"};
    json_t *fields = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_set(fields, keys[i], json_object_get(test, keys[i]));
    return fields;
}

json_t *alarm_to_json(const Task *task) {
    Alarm alarm = task->alarm;
    switch (head_of(task->head)->watch) {
    case WATCH_NOTHING:
        if (head_gives_map(task->head))
            return json_pack("{sf si si}", "threshold", (double)alarm.threshold, "map_height", alarm.map_height,
                             "map_width", alarm.map_width);
        break;
    case WATCH_STREAM:
        return json_pack("{sf sf si si sf}", "limit", alarm.limit, "threshold", (double)alarm.threshold, "smoothing",
                         alarm.smoothing, "rest", alarm.rest, "hop_seconds", alarm.hop_seconds);
    case WATCH_NORMALITY:
        return json_pack("{sf sf si si si}", "limit", alarm.limit, "threshold", (double)alarm.threshold, "outputs",
                         task_outputs(task), "components", alarm.components, "axes", alarm.axes);
    }
    return NULL;
}

static bool read_whole(const json_t *object, const char *key, int64_t most, int *whole) {
    int64_t value = 0;
    bool ok = json_whole(json_object_get(object, key), 1, most, &value);
    *whole = (int)value;
    return ok;
}

static bool read_map(const json_t *value, Task *task) {
    Alarm *alarm = &task->alarm;
    int most_cells = MOST_MAP_OUTPUTS / OUTPUTS_OF_A_CENTRE / task->shape.channels;
    return alarm->threshold > 0 && alarm->threshold < 1 &&
           read_whole(value, "map_height", most_cells, &alarm->map_height) &&
           read_whole(value, "map_width", most_cells / alarm->map_height, &alarm->map_width);
}

bool alarm_from_json(const json_t *value, Task *task, Error *error) {
    Alarm *alarm = &task->alarm;
    *alarm = (Alarm){.limit = json_get_number(value, "limit"),
                     .hop_seconds = json_get_number(value, "hop_seconds"),
                     .threshold = (float)fmin(fabs(json_get_number(value, "threshold")), 1e38)};
    bool ok = alarm->limit > 0;
    switch (head_of(task->head)->watch) {
    case WATCH_NOTHING:
        ok = !head_gives_map(task->head) || read_map(value, task);
        break;
    case WATCH_STREAM:
        ok = ok && alarm->hop_seconds > 0 &&
             read_whole(value, "smoothing", DETECTOR_MOST_SMOOTHING, &alarm->smoothing) &&
             read_whole(value, "rest", MOST_REST, &alarm->rest);
        break;
    case WATCH_NORMALITY:
        ok = ok && alarm->threshold > 0 && read_whole(value, "outputs", MOST_DISTANCE_OUTPUTS, &task->shape.width) &&
             read_whole(value, "axes", task->shape.width, &alarm->axes) &&
             read_whole(value, "components", task->shape.width / alarm->axes, &alarm->components);
        break;
    }
    return ok || fail(error, ERROR_INPUT, "its alarm is missing or damaged");
}

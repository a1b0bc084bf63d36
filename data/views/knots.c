#include "data/views/knots.h"

#include "base/numbers.h"
#include "base/transform.h"

#include <math.h>

enum { SAMPLED_ROWS = 2048 };
/* Of the whole range. A narrower ramp would be a step that float's rounding can move. */
#define NARROWEST_RAMP 1e-4

static size_t sample_size(const Dataset *data) {
    return data->splits[SPLIT_TRAIN].count < SAMPLED_ROWS ? data->splits[SPLIT_TRAIN].count : SAMPLED_ROWS;
}

static float sampled(const Dataset *data, size_t index, int feature) {
    return dataset_value(data, dataset_start(data, data->splits[SPLIT_TRAIN].rows[index]) + (size_t)feature);
}

static bool is_number(const Dataset *data, int feature) {
    float first = sampled(data, 0, feature), second = first;
    for (size_t i = 1; i < sample_size(data); i++) {
        float value = sampled(data, i, feature);
        if (value != first && value != second && second != first)
            return true;
        second = value != first ? value : second;
    }
    return false;
}

int knots_count_numbers(const Dataset *data) {
    int count = 0;
    for (int feature = 0; sample_size(data) && feature < data->shape.channels; feature++)
        count += is_number(data, feature);
    return count;
}

/* False if two of them lie too close. */
static bool take_quantiles(const double *sorted, size_t count, int bins, double *knots) {
    bool rises = true;
    for (int i = 0; i <= bins; i++) {
        double place = (double)(count - 1) * i / bins;
        size_t below = (size_t)place;
        knots[i] = (float)(sorted[below] + (place - (double)below) * (sorted[below + (i < bins)] - sorted[below]));
        rises &= !i || knots[i] - knots[i - 1] > NARROWEST_RAMP * (sorted[count - 1] - sorted[0]);
    }
    return rises;
}

/* Where a value is so frequent that two quantiles fall on it, each value counts once. Even steps are the last resort.
 */
static json_t *fit_feature(const Dataset *data, int feature, int bins) {
    double values[SAMPLED_ROWS], knots[MOST_BINS + 1];
    size_t count = sample_size(data), distinct = 1;
    for (size_t i = 0; i < count; i++)
        values[i] = sampled(data, i, feature);
    numbers_sort(values, count);
    if (take_quantiles(values, count, bins, knots))
        return json_from_numbers(knots, (size_t)bins + 1);
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[distinct - 1])
            values[distinct++] = values[i];
    if (!take_quantiles(values, distinct, bins, knots))
        take_quantiles((double[]){values[0], values[distinct - 1]}, 2, bins, knots);
    for (int i = 1; i <= bins; i++)
        knots[i] = fmax(knots[i], nextafterf((float)knots[i - 1], INFINITY));
    return json_from_numbers(knots, (size_t)bins + 1);
}

json_t *knots_fit(const Dataset *data, int bins) {
    json_t *lists = json_array();
    for (int feature = 0; sample_size(data) && feature < data->shape.channels; feature++)
        json_array_append_new(lists, is_number(data, feature) ? fit_feature(data, feature, bins) : json_null());
    return lists;
}

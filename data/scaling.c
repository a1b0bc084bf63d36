#include "data/scaling.h"

#include "base/hash.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Four values for each step of int8. */
enum { SAMPLED_VALUES = 1024 };
/* Sums and differences of such numbers stay finite. */
#define LARGEST 1e300
#define SMALLEST_UNIT 1e-300
/* Compression spreads normal samples 1.15 times as evenly, and those with one value at ten deviations 1.5 times. */
#define WORTH_COMPRESSING 1.25
/* In a series the peaks often are the class, and a network adds up many values, which evens out their steps. */
#define WORTH_COMPRESSING_SERIES 2.5
/* The unit is this many widths of the interval where the values crowd, over which compression is then nearly straight.
 */
#define UNIT_IN_WIDTHS 1.5
/* Beyond so many units, compressed values differ by less than a tenth of a step of int8. */
#define COMPRESSED_REACH 4096
/* An offset of so many times the spread takes 10 of a float's 24 bits. */
#define HARMLESS_OFFSET 1024
/* For a regression, another scaling has to leave this many times less of the labels' variance unexplained. On few rows
 * it also has to pass a test of the likelihood ratio, at the chi-square that chance reaches once in a thousand. */
#define WORTH_STRAIGHTENING 1.05
#define STRAIGHTENING_EVIDENCE 10.8
/* And a line has to explain this share of what any curve can. One that fits half of a U would squeeze the other half.
 */
#define LEAST_STRAIGHT_SHARE 0.7

double scaling_restore(const Scaling *scaling, float value) {
    double z = scaling->compressed ? value / (1 - fabs((double)value)) : value;
    return fmin(fmax(z * scaling->unit + scaling->origin, scaling->least), scaling->most);
}

bool scaling_needs_double(const Scaling *scaling) {
    return fabs(scaling->origin) > 16 * HARMLESS_OFFSET * scaling->unit || scaling->unit < 1e-30 ||
           scaling->unit > 1e30;
}

/* Later values may lie as far outside the training's range as that is wide. */
static Scaling linear_scaling(double least, double most) {
    double width = most - least, size = fmax(fabs(least), fabs(most));
    Scaling scaling = {.least = least - width, .most = most + width, .unit = 1};
    /* The squares of these still fit a float. */
    if (size < 1e12 && (!width || (width > 1e-12 && size < HARMLESS_OFFSET * width)))
        return scaling;
    scaling.origin = least + width / 2;
    scaling.unit = width ? fmax(width / 2, SMALLEST_UNIT) : size;
    return scaling;
}

static Scaling compression(double origin, double unit) {
    return (Scaling){.least = origin - COMPRESSED_REACH * unit,
                     .most = origin + COMPRESSED_REACH * unit,
                     .origin = origin,
                     .unit = unit,
                     .compressed = true};
}

/* Around the narrowest interval that holds `held` of the sorted values. */
static Scaling compressed_scaling(const double *values, size_t count, size_t held) {
    size_t first = 0;
    for (size_t i = 1; i + held <= count; i++)
        if (values[i + held - 1] - values[i] < values[first + held - 1] - values[first])
            first = i;
    double width = values[first + held - 1] - values[first];
    return compression(values[first] + width / 2, fmax(UNIT_IN_WIDTHS * width, SMALLEST_UNIT));
}

/* The sum of the roots of the gaps between neighbours, as shares of the whole range. Equal gaps give the most. */
static double evenness(const Scaling *scaling, const double *values, size_t count) {
    double first = scaling_apply(scaling, values[0]), last = first, sum = 0;
    for (size_t i = 1; i < count; i++) {
        double next = scaling_apply(scaling, values[i]);
        sum += sqrt(fmax(next - last, 0));
        last = next;
    }
    return last > first ? sum / sqrt(last - first) : 0;
}

/* Each value counts once, so a sentinel such as -999 is one far value however often it stands for a gap. */
static Scaling fit(double *values, size_t count, double worth) {
    numbers_sort(values, count);
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[distinct - 1])
            values[distinct++] = values[i];
    Scaling best = linear_scaling(values[0], values[distinct - 1]);
    double to_beat = worth * evenness(&best, values, distinct);
    for (size_t tenths = 9; distinct > 2 && tenths >= 5; tenths -= 2) {
        size_t held = distinct * tenths / 10;
        Scaling candidate = compressed_scaling(values, distinct, held < 2 ? 2 : held);
        double score = evenness(&candidate, values, distinct);
        if (score > to_beat) {
            best = candidate;
            to_beat = score;
        }
    }
    return best;
}

static double bounded(double value) {
    return fmin(fmax(value, -LARGEST), LARGEST);
}

/* In the order of the rows, which is that of the memory. */
static void find_extremes(const Dataset *examples, const bool *trained_on, Scaling *scalings) {
    size_t size = (size_t)shape_size(examples->shape), channels = (size_t)examples->shape.channels;
    for (size_t channel = 0; channel < channels; channel++)
        scalings[channel] = (Scaling){.least = INFINITY, .most = -INFINITY};
    for (size_t row = 0; row < examples->count; row++)
        for (size_t at = dataset_start(examples, row), end = at + size; trained_on[row] && at < end;)
            for (Scaling *scaling = scalings; scaling < scalings + channels; scaling++) {
                double value = dataset_number(examples, at++);
                scaling->least = value < scaling->least ? value : scaling->least;
                scaling->most = value > scaling->most ? value : scaling->most;
            }
}

static Scaling fit_channel(const Dataset *examples, Split train, size_t channel, Scaling extremes) {
    size_t channels = (size_t)examples->shape.channels, places = (size_t)shape_size(examples->shape) / channels;
    size_t count = train.count * places < SAMPLED_VALUES ? train.count * places : SAMPLED_VALUES;
    double values[SAMPLED_VALUES + 2];
    for (size_t i = 0; i < count; i++)
        values[i] = dataset_number(examples, dataset_start(examples, train.rows[i % train.count]) +
                                                 hash_mix(0, i) % places * channels + channel);
    values[count++] = extremes.least;
    values[count++] = extremes.most;
    for (size_t i = 0; i < count; i++)
        values[i] = bounded(values[i]);
    /* How far out a value lies is what tells an anomaly. */
    if (head_of(examples->task.head)->watch == WATCH_NORMALITY)
        return fit(values, count, INFINITY);
    return fit(values, count, places > 1 ? WORTH_COMPRESSING_SERIES : WORTH_COMPRESSING);
}

/* The share of the targets' variance that a straight line through the scaled values leaves. */
static double unexplained(const Scaling *scaling, const double *values, const float *targets, Split sample) {
    double count = (double)sample.count, x = 0, y = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < sample.count; i++) {
        double value = scaling_apply(scaling, values[i]), target = targets[i];
        x += value, xx += value * value;
        y += target, yy += target * target;
        xy += value * target;
    }
    double spreads = (xx - x * x / count) * (yy - y * y / count);
    return spreads > 0 ? fmax(1 - pow(xy - x * y / count, 2) / spreads, 1e-9) : 1;
}

/* The share that steps at the values' deciles explain, less what they would by chance. `sorted` has the same values. */
static double explained_by_steps(const double *values, const double *sorted, const float *targets, Split sample) {
    enum { STEPS = 10 };
    double counts[STEPS] = {0}, sums[STEPS] = {0}, count = (double)sample.count, y = 0, yy = 0, between = 0;
    for (size_t i = 0; i < sample.count; i++) {
        double target = targets[i];
        size_t step = 0;
        while (step + 1 < STEPS && values[i] > sorted[(step + 1) * sample.count / STEPS])
            step++;
        counts[step]++, sums[step] += target;
        y += target, yy += target * target;
    }
    for (size_t step = 0; step < STEPS; step++)
        between += sums[step] * sums[step] / fmax(counts[step], 1);
    return (between - y * y / count) / (yy - y * y / count) - STEPS / count;
}

static void take_targets(const Dataset *examples, Split sample, size_t at, float *targets) {
    for (size_t i = 0; i < sample.count; i++)
        targets[i] = examples->targets[sample.rows[i] * task_target_size(&examples->task) + at];
}

/* Takes those of the label that the feature explains best, and gives that share. */
static double take_closest_targets(const Dataset *examples, Split sample, const double *values, const double *sorted,
                                   float *targets) {
    size_t closest = 0;
    double most = NAN;
    for (size_t at = 0; at < task_target_size(&examples->task); at++) {
        take_targets(examples, sample, at, targets);
        double explained = explained_by_steps(values, sorted, targets, sample);
        closest = explained > most ? at : closest;
        most = fmax(most, explained);
    }
    take_targets(examples, sample, closest, targets);
    return most;
}

/* A label may rise steeply at the low end of a feature and then level off, as with an age or a dose. A network is slow
 * to learn such a bend, and it cannot undo a compression along whose tail the label keeps rising. */
static Scaling straighten(const Dataset *examples, Split sample, size_t feature, Scaling extremes, Scaling best) {
    static const double quantiles[] = {0.25, 0.5, 0.75};
    double values[SAMPLED_VALUES], sorted[SAMPLED_VALUES], least = bounded(extremes.least);
    sample.count = sample.count < SAMPLED_VALUES ? sample.count : SAMPLED_VALUES;
    for (size_t i = 0; i < sample.count; i++)
        sorted[i] = values[i] = bounded(dataset_number(examples, dataset_start(examples, sample.rows[i]) + feature));
    numbers_sort(sorted, sample.count);
    Scaling candidates[1 + COUNT_OF(quantiles)] = {linear_scaling(least, bounded(extremes.most))};
    for (size_t i = 0; i < COUNT_OF(quantiles); i++) {
        double unit = sorted[(size_t)(quantiles[i] * (double)sample.count)] - least;
        candidates[1 + i] = unit > SMALLEST_UNIT ? compression(least, unit) : best;
    }
    float targets[SAMPLED_VALUES];
    double explained = take_closest_targets(examples, sample, values, sorted, targets);
    double to_beat = unexplained(&best, values, targets, sample) /
                     fmax(WORTH_STRAIGHTENING, exp(STRAIGHTENING_EVIDENCE / (double)sample.count));
    to_beat = fmin(to_beat, 1 - LEAST_STRAIGHT_SHARE * explained);
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        double left = unexplained(&candidates[i], values, targets, sample);
        best = left < to_beat ? candidates[i] : best;
        to_beat = fmin(to_beat, left);
    }
    return best;
}

Scaling *scalings_fit(const Dataset *examples, Split train) {
    size_t channels = (size_t)examples->shape.channels;
    bool *trained_on = calloc(examples->count, sizeof *trained_on);
    Scaling *scalings = trained_on ? calloc(channels, sizeof *scalings) : NULL;
    if (scalings) {
        for (size_t i = 0; i < train.count; i++)
            trained_on[train.rows[i]] = true;
        find_extremes(examples, trained_on, scalings);
        for (size_t channel = 0; channel < channels; channel++) {
            Scaling extremes = scalings[channel];
            bool unscaled = examples->unscaled && examples->unscaled[channel];
            scalings[channel] = unscaled ? NO_SCALING : fit_channel(examples, train, channel, extremes);
            if (!unscaled && !head_of(examples->task.head)->has_classes && examples->shape.flat)
                scalings[channel] = straighten(examples, train, channel, extremes, scalings[channel]);
        }
    }
    free(trained_on);
    return scalings;
}

void scalings_apply(const Scaling *scalings, const Dataset *examples, void *values) {
    size_t count = examples->value_count, channels = (size_t)examples->shape.channels;
    for (size_t at = 0; at < count;)
        for (size_t channel = 0; channel < channels; channel++, at++) {
            float value = scaling_apply(&scalings[channel], dataset_number(examples, at));
            memcpy((char *)values + at * sizeof value, &value, sizeof value);
        }
}

json_t *scaling_to_json(const Scaling *scaling) {
    return isinf(scaling->most)
               ? json_null()
               : json_pack("{sf sf sf sf sb}", "least", scaling->least, "most", scaling->most, "origin",
                           scaling->origin, "unit", scaling->unit, "compressed", scaling->compressed);
}

bool scaling_from_json(const json_t *value, Scaling *scaling) {
    *scaling = json_is_null(value) ? NO_SCALING
                                   : (Scaling){.least = json_get_number(value, "least"),
                                               .most = json_get_number(value, "most"),
                                               .origin = json_get_number(value, "origin"),
                                               .unit = json_get_number(value, "unit"),
                                               .compressed = json_is_true(json_object_get(value, "compressed"))};
    return json_is_null(value) ||
           (scaling->least <= scaling->most && scaling->unit > 0 && isfinite(scaling_apply(scaling, scaling->least)) &&
            isfinite(scaling_apply(scaling, scaling->most)));
}

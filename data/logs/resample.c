#include "data/logs/resample.h"

#include <math.h>
#include <stdlib.h>

/* Ratios of rates. Up to the first they are the same. Up to the second, lost rows or an uneven clock may be the cause.
 * Beyond the third the clock has another unit, or too little would be left. */
#define SAME_RATE 1.05
#define NEAR_RATE 1.25
#define FARTHEST_RATE 32.0
enum { LOBES = 3 };

static double lanczos(double x) {
    return fabs(x) < 1e-9     ? 1
           : fabs(x) >= LOBES ? 0
                              : LOBES * sin(M_PI * x) * sin(M_PI * x / LOBES) / (M_PI * M_PI * x * x);
}

/* The values at the row `at`, which lies between rows. When rows get fewer, the kernel is as much wider, which filters
 * out what the new rate cannot hold. The first and the last row stand in for those beyond. */
static void interpolate(const double *values, size_t channels, Stretch stretch, double at, double width, double *out) {
    double total = 0;
    for (int64_t row = (int64_t)ceil(at - LOBES * width); (double)row <= at + LOBES * width; row++) {
        double weight = lanczos(((double)row - at) / width);
        size_t held = (size_t)fmin(fmax((double)row, (double)stretch.start), (double)stretch.end - 1);
        for (size_t channel = 0; channel < channels; channel++)
            out[channel] += weight * (values[held * channels + channel] - values[stretch.start * channels + channel]);
        total += weight;
    }
    for (size_t channel = 0; channel < channels; channel++)
        out[channel] = out[channel] / total + values[stretch.start * channels + channel];
}

static size_t rows_of(size_t rows, double ratio) {
    return (size_t)fmax(round((double)rows / ratio), 1);
}

/* A run that becomes shorter than a row is empty, and counts for nothing. */
static void move_runs(LogRecording *recording, Stretch from, Stretch to, double ratio, LabelRun **run) {
    const LabelRun *end = (const LabelRun *)(recording->label_runs.bytes + recording->label_runs.size);
    for (; *run < end && (*run)->end <= from.end; ++*run)
        (*run)->end =
            (*run)->end == from.end
                ? to.end
                : (size_t)fmin((double)to.start + round((double)((*run)->end - from.start) / ratio), (double)to.end);
}

static bool resample(LogRecording *recording, size_t channels, double ratio, Error *error) {
    size_t count, rows = 0;
    Stretch *stretches = (Stretch *)log_stretches(recording, &count);
    for (size_t i = 0; i < count; i++)
        rows += rows_of(stretches[i].end - stretches[i].start, ratio);
    double *values = calloc(rows + 1, channels * sizeof *values);
    if (!values)
        return fail_memory(error);
    LabelRun *run = (LabelRun *)recording->label_runs.bytes;
    recording->rows = 0;
    for (Stretch *stretch = stretches; stretch < stretches + count; stretch++) {
        Stretch from = *stretch;
        stretch->start = recording->rows;
        stretch->end = recording->rows += rows_of(from.end - from.start, ratio);
        for (size_t row = stretch->start; row < stretch->end; row++)
            interpolate(recording->values, channels, from, (double)from.start + (double)(row - stretch->start) * ratio,
                        fmax(ratio, 1), values + row * channels);
        if (run)
            move_runs(recording, from, *stretch, ratio, &run);
    }
    free(recording->values);
    recording->values = values;
    recording->file_rows_per_row = ratio;
    recording->step *= ratio;
    return true;
}

bool log_resample(LogRecording *recording, const LogLayout *layout, double step, Error *error) {
    if (!recording->step || !step)
        return true;
    double ratio = step / recording->step, factor = fmax(ratio, 1 / ratio), unit = layout->time_seconds;
    const char *obstacle = !unit                    ? "the time column does not tell its unit, as time_ms would"
                           : !recording->is_regular ? "its clock is not regular"
                           : factor > FARTHEST_RATE ? "the rates are too far apart, or the clock has another unit"
                                                    : NULL;
    bool stamps_agree = fmax(step / recording->stamped_step, recording->stamped_step / step) <= NEAR_RATE;
    if (factor <= (obstacle || recording->stamped_step ? NEAR_RATE : SAME_RATE) || stamps_agree)
        return true;
    return obstacle
               ? fail(error, ERROR_INPUT,
                      "it has another rate, with rows %.4g%s apart and not %.4g, and cannot be resampled, since %s",
                      recording->step * (unit ? unit : 1), unit ? " s" : "", step * (unit ? unit : 1), obstacle)
               : resample(recording, layout->channel_count, ratio, error);
}

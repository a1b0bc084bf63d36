#include "baselines/rocket_transform.h"

#include <math.h>
#include <stdlib.h>

/* Loops run over whole vectors, and the rows have the room. Every instruction set gives the same bits. */
enum { LANES = 16, BISECTIONS = 24, REACH = ROCKET_TAPS / 2 };
#if defined(__x86_64__) && defined(__GLIBC__) && __has_attribute(target_clones)
#define VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VECTORIZED
#endif

static size_t whole_vectors(size_t count) {
    return (count + LANES - 1) / LANES * LANES;
}

/* More of them are few than many, as in the authors' form for several channels. */
static void draw_channels(Filter *filter, uint32_t *channels, int count, Random *random) {
    filter->channel_count = (int)pow(fmin(count, ROCKET_TAPS) + 1, random_uniform(random));
    for (int i = 0; i < filter->channel_count; i++) {
        size_t at = (size_t)i + random_below(random, (uint64_t)(count - i));
        filter->channels[i] = (int)channels[at];
        channels[at] = channels[i];
        channels[i] = (uint32_t)filter->channels[i];
    }
}

/* Every other filter leaves out its margins, and at the next dilation the others do. */
static void add_dilation(Rocket *rocket, size_t dilation, size_t features) {
    bool fits = 2 * dilation * REACH < (size_t)rocket->data->shape.width;
    size_t turn = rocket->filter_count / ROCKET_KERNELS;
    for (int a = -REACH; a <= REACH; a++)
        for (int b = a + 1; b <= REACH; b++)
            for (int c = b + 1; c <= REACH; c++) {
                rocket->filters[rocket->filter_count++] = (Filter){.taps = {a, b, c},
                                                                   .dilation = dilation,
                                                                   .margin = turn++ % 2 && fits ? dilation * REACH : 0,
                                                                   .first_feature = rocket->width,
                                                                   .feature_count = features};
                rocket->width += features;
            }
}

/* The dilations are spread evenly on a log scale, up to where a kernel spans the series. One that comes up several
 * times has as many shares of the features. */
static void add_dilations(Rocket *rocket, size_t features_per_kernel) {
    size_t steps = features_per_kernel < ROCKET_MOST_DILATIONS ? features_per_kernel : ROCKET_MOST_DILATIONS;
    size_t dilations[ROCKET_MOST_DILATIONS + 1] = {0}, given = 0;
    double widest = fmax((rocket->data->shape.width - 1.0) / (ROCKET_TAPS - 1), 1);
    for (size_t step = 0; step < steps; step++)
        dilations[step] = (size_t)pow(widest, steps > 1 ? (double)step / (double)(steps - 1) : 0.5);
    for (size_t step = 0; step < steps; step++)
        if (dilations[step + 1] != dilations[step]) {
            size_t due = features_per_kernel * (step + 1) / steps;
            add_dilation(rocket, dilations[step], due - given);
            given = due;
        }
}

/* Before a channel's row lie as many zeros as a kernel reaches, and after it too. */
static size_t lead_of(const Rocket *rocket) {
    return whole_vectors((size_t)rocket->data->shape.width / 2 + REACH);
}

bool rocket_create(Rocket *rocket, const Dataset *data, size_t features_per_kernel, uint64_t seed, Error *error) {
    size_t length = (size_t)data->shape.width, channels = (size_t)data->shape.channels;
    *rocket = (Rocket){.data = data};
    json_auto_t *description = front_end_describe(data);
    if (!front_end_read(description, data->shape, &rocket->front_end, error))
        return false;
    rocket->stride = whole_vectors(length) + LANES + 2 * lead_of(rocket);
    rocket->filters = calloc((size_t)ROCKET_KERNELS * ROCKET_MOST_DILATIONS, sizeof(Filter));
    rocket->biases = calloc(ROCKET_KERNELS * features_per_kernel, sizeof(float));
    rocket->rows = calloc(channels, rocket->stride * sizeof(float));
    rocket->sums = calloc(channels, rocket->stride * sizeof(float));
    rocket->outputs = aligned_alloc(LANES * sizeof(float), rocket->stride * sizeof(float));
    uint32_t *order = calloc(channels, sizeof *order);
    bool ok = rocket->filters && rocket->biases && rocket->rows && rocket->sums && rocket->outputs && order;
    if (ok) {
        Random random = random_start(seed, "channels");
        for (size_t i = 0; i < channels; i++)
            order[i] = (uint32_t)i;
        add_dilations(rocket, features_per_kernel);
        for (size_t i = 0; i < rocket->filter_count; i++)
            draw_channels(&rocket->filters[i], order, data->shape.channels, &random);
    }
    free(order);
    return ok || fail_memory(error);
}

void rocket_free(Rocket *rocket) {
    front_end_free(&rocket->front_end);
    free(rocket->filters);
    free(rocket->biases);
    free(rocket->rows);
    free(rocket->sums);
    free(rocket->outputs);
}

static float *row_of(const Rocket *rocket, int channel) {
    return rocket->rows + (size_t)channel * rocket->stride + lead_of(rocket);
}

/* Far values are compressed for the sake of int8. That is undone, since the height of a spike may be the class. */
static void load_channel(Rocket *rocket, uint32_t example, int channel) {
    const Dataset *data = rocket->data;
    float *row = row_of(rocket, channel), mean = data->mean[channel], scale = data->scale[channel];
    size_t start = dataset_start(data, example) + (size_t)channel, channels = (size_t)data->shape.channels;
    const Scaling *scaling = &rocket->front_end.scalings[channel];
    for (size_t t = 0; t < (size_t)data->shape.width; t++) {
        float value = dataset_value(data, start + t * channels);
        row[t] = scaling->compressed ? (float)((scaling_restore(scaling, value) - scaling->origin) / scaling->unit)
                                     : (value - mean) * scale;
    }
}

/* A kernel's output is 3 * (its three taps - a third of all nine), so all kernels of a dilation share that third. It is
 * rounded only once, so that a level stretch gives exactly 0, and no rounding noise is counted. */
VECTORIZED static void sum_taps(Rocket *rocket, int channel, size_t dilation) {
    const float *restrict first = row_of(rocket, channel) - dilation * REACH;
    float *restrict sums = rocket->sums + (size_t)channel * rocket->stride;
    for (size_t t = 0, end = whole_vectors((size_t)rocket->data->shape.width); t < end; t++) {
        double sum = 0;
        for (size_t tap = 0; tap < ROCKET_TAPS; tap++)
            sum += first[t + tap * dilation];
        sums[t] = (float)(sum / 3);
    }
}

/* Leaves a third of the outputs, and fills their last vector with what lies above no bias. Returns how many. */
static inline size_t convolve(Rocket *rocket, const Filter *filter, size_t margin) {
    size_t count = (size_t)rocket->data->shape.width - 2 * margin, end = whole_vectors(count);
    ptrdiff_t dilation = (ptrdiff_t)filter->dilation;
    float *restrict out = rocket->outputs;
    for (int i = 0; i < filter->channel_count; i++) {
        const float *row = row_of(rocket, filter->channels[i]) + margin, *a = row + filter->taps[0] * dilation,
                    *b = row + filter->taps[1] * dilation, *c = row + filter->taps[2] * dilation,
                    *sums = rocket->sums + (size_t)filter->channels[i] * rocket->stride + margin;
        if (i == 0)
            for (size_t t = 0; t < end; t++)
                out[t] = a[t] + b[t] + c[t] - sums[t];
        else
            for (size_t t = 0; t < end; t++)
                out[t] += a[t] + b[t] + c[t] - sums[t];
    }
    for (size_t lane = 0; lane < LANES; lane++)
        out[count + lane] = -INFINITY;
    return count;
}

static inline int count_above(const float *outputs, size_t count, float bias) {
    int above = 0;
    for (size_t t = 0, end = whole_vectors(count); t < end; t++)
        above += outputs[t] > bias;
    return above;
}

/* The quantiles follow the golden ratio, which spreads any run of them evenly. Counting is so much faster than sorting
 * that they are found by bisection. */
VECTORIZED static void fit_filter(Rocket *rocket, const Filter *filter) {
    size_t count = convolve(rocket, filter, 0);
    const float *outputs = rocket->outputs;
    float least = outputs[0], most = outputs[0];
    for (size_t t = 1; t < count; t++) {
        least = outputs[t] < least ? outputs[t] : least;
        most = outputs[t] > most ? outputs[t] : most;
    }
    for (size_t feature = filter->first_feature; feature < filter->first_feature + filter->feature_count; feature++) {
        double quantile = fmod((double)(feature + 1) * (1 + sqrt(5)) / 2, 1);
        int above = (int)((1 - quantile) * (double)count);
        float low = least, high = most;
        for (int step = 0; step < BISECTIONS; step++) {
            float middle = (low + high) / 2;
            bool is_low = count_above(outputs, count, middle) > above;
            low = is_low ? middle : low;
            high = is_low ? high : middle;
        }
        rocket->biases[feature] = high;
    }
}

void rocket_fit(Rocket *rocket, Split examples, uint64_t seed) {
    Random random = random_start(seed, "biases");
    for (const Filter *filter = rocket->filters; filter < rocket->filters + rocket->filter_count; filter++) {
        uint32_t example = examples.rows[random_below(&random, examples.count)];
        for (int i = 0; i < filter->channel_count; i++) {
            load_channel(rocket, example, filter->channels[i]);
            sum_taps(rocket, filter->channels[i], filter->dilation);
        }
        fit_filter(rocket, filter);
    }
}

VECTORIZED static void apply_dilation(Rocket *rocket, const Filter *filters, float *features) {
    for (const Filter *filter = filters; filter < filters + ROCKET_KERNELS; filter++) {
        size_t count = convolve(rocket, filter, filter->margin);
        float share = 1 / (float)count;
        for (size_t at = filter->first_feature; at < filter->first_feature + filter->feature_count; at++)
            features[at] = share * (float)count_above(rocket->outputs, count, rocket->biases[at]);
    }
}

void rocket_transform(Rocket *rocket, uint32_t row, float *features) {
    for (int channel = 0; channel < rocket->data->shape.channels; channel++)
        load_channel(rocket, row, channel);
    for (size_t first = 0; first < rocket->filter_count; first += ROCKET_KERNELS) {
        for (int channel = 0; channel < rocket->data->shape.channels; channel++)
            sum_taps(rocket, channel, rocket->filters[first].dilation);
        apply_dilation(rocket, rocket->filters + first, features);
    }
}

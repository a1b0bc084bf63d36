/* MiniRocket: a ridge regression on the features of rocket_transform.h. Each class is a target of 1 or -1. */
#include "base/clock.h"
#include "baselines/method.h"
#include "baselines/ridge.h"
#include "baselines/rocket_transform.h"

#include <math.h>
#include <stdlib.h>

/* The last makes the paper's 9,996 features. */
static const size_t features_per_kernel[] = {1, 2, 4, 8, 12, 20, 32, 48, 80, 119};
enum { SIZES = COUNT_OF(features_per_kernel), QUERIES_AT_ONCE = 64 };
/* Each is about 250 MB. */
#define MOST_FEATURE_VALUES 6e7
#define MOST_RANK 3000.0
#define PLANNED_SHARE 0.85

typedef struct {
    const Dataset *data;
    const Fitting *fitting;
    double product_seconds; /* see ridge_time_product */
    Rocket rocket;
    Ridge ridge;
    /* The training examples, and then those that validate if there may be a refit. */
    float *features, *targets;
    size_t count;
    float *means, *scales;   /* of each feature */
    float *queries, *scores; /* room for QUERIES_AT_ONCE */
} Model;

typedef struct {
    size_t features_per_kernel, examples;
} Size;

/* What remains to do once so many training examples are transformed. A refit needs all of them. */
static double closing_seconds(const Model *model, double examples, double width, double example_seconds) {
    const Fitting *fitting = model->fitting;
    double outputs = fitting_outputs(fitting), work = ridge_work(examples, width, outputs);
    if (fitting->may_refit && examples == (double)model->data->splits[SPLIT_TRAIN].count)
        work += ridge_work(examples + (double)fitting->validation_count, width, outputs);
    return work * model->product_seconds +
           (double)fitting->queries.count * (example_seconds + width * outputs * model->product_seconds);
}

/* 0 if not even the fewest fit. */
static double affordable_examples(const Model *model, double width, double example_seconds) {
    double seconds = PLANNED_SHARE * (model->fitting->deadline - clock_seconds());
    double all = (double)model->data->splits[SPLIT_TRAIN].count, fewest = fmin(all, FEWEST_EXAMPLES);
    double examples = fmin(all, floor(width > MOST_RANK ? MOST_RANK : MOST_FEATURE_VALUES / width));
    while ((examples + ROCKET_FIT_EXAMPLES) * example_seconds +
               closing_seconds(model, examples, width, example_seconds) >
           seconds) {
        if (examples <= fewest)
            return 0;
        examples = fmax(floor(0.95 * examples), fewest);
    }
    return examples;
}

static bool time_example(const Model *model, size_t per_kernel, double *seconds, Error *error) {
    Rocket rocket;
    float *features = calloc(ROCKET_KERNELS * per_kernel, sizeof *features);
    bool ok = rocket_create(&rocket, model->data, per_kernel, model->fitting->seed, error) &&
              (features || fail_memory(error));
    *seconds = INFINITY;
    for (int i = 0; ok && i < 2; i++) {
        double began = clock_seconds();
        rocket_transform(&rocket, model->data->splits[SPLIT_TRAIN].rows[0], features);
        *seconds = fmin(*seconds, clock_seconds() - began);
    }
    rocket_free(&rocket);
    free(features);
    return ok;
}

static double processor_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Times a product, and an example at each size until that is hopeless. Each is too brief to be interrupted, so how much
 * of its core this thread gets is measured over them all. */
static bool time_sizes(Model *model, double seconds[SIZES], size_t *count, Error *error) {
    double began = clock_seconds(), used = processor_seconds();
    double most = (model->fitting->deadline - began) / (double)(model->fitting->queries.count + ROCKET_FIT_EXAMPLES);
    model->product_seconds = ridge_time_product();
    for (*count = 0; *count < SIZES && (!*count || seconds[*count - 1] < most); ++*count)
        if (!time_example(model, features_per_kernel[*count], &seconds[*count], error))
            return false;
    double slowness = fmax((clock_seconds() - began) / fmax(processor_seconds() - used, 1e-6), 1);
    model->product_seconds *= slowness;
    for (size_t i = 0; i < *count; i++)
        seconds[i] *= slowness;
    return true;
}

/* The error is taken to fall with the root of the examples, and half as much with that of the features. So a few
 * hundred examples are all kept, at the cost of features, and of very many a part is left out. */
static bool choose_size(Model *model, Size *size, Error *error) {
    double least = INFINITY, seconds[SIZES];
    size_t count;
    if (!time_sizes(model, seconds, &count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        double width = (double)(ROCKET_KERNELS * features_per_kernel[i]);
        double examples = affordable_examples(model, width, seconds[i]);
        double loss = examples ? 1 / sqrt(examples) + 0.5 / sqrt(width) : INFINITY;
        if (loss < least)
            *size = (Size){.features_per_kernel = features_per_kernel[i], .examples = (size_t)examples};
        least = fmin(least, loss);
    }
    return true;
}

static void add_example(Model *model, uint32_t row) {
    size_t outputs = model->ridge.outputs;
    float target = model->data->targets[row], *targets = model->targets + model->count * outputs;
    for (size_t i = 0; i < outputs; i++)
        targets[i] = !model->fitting->has_classes ? target : target == (float)(outputs > 1 ? i : 1) ? 1.0f : -1.0f;
    rocket_transform(&model->rocket, row, model->features + model->count++ * model->ridge.width);
}

/* Stops early on a machine that has turned out busy. */
static void add_training_examples(Model *model, Split train) {
    double began = clock_seconds();
    while (model->count < train.count) {
        add_example(model, train.rows[model->count]);
        double now = clock_seconds(), count = (double)model->count;
        if (count >= FEWEST_EXAMPLES && model->count + (size_t)FEWEST_EXAMPLES < train.count &&
            now + closing_seconds(model, count, (double)model->ridge.width, (now - began) / count) >
                model->fitting->deadline)
            return;
    }
}

/* A feature that never varies gets the scale 0. */
static void find_scales(Model *model) {
    size_t width = model->ridge.width;
    float share = 1 / (float)model->count, *restrict means = model->means, *restrict scales = model->scales;
    for (const float *row = model->features; row < model->features + model->count * width; row += width)
        for (size_t i = 0; i < width; i++)
            means[i] += share * (row[i] - model->features[i]);
    for (size_t i = 0; i < width; i++)
        means[i] += model->features[i];
    for (const float *row = model->features; row < model->features + model->count * width; row += width)
        for (size_t i = 0; i < width; i++)
            scales[i] += share * (row[i] - means[i]) * (row[i] - means[i]);
    for (size_t i = 0; i < width; i++)
        scales[i] = scales[i] > 0 ? 1 / sqrtf(scales[i]) : 0;
}

static void standardize(const Model *model, float *rows, size_t count) {
    size_t width = model->ridge.width;
    for (float *row = rows; row < rows + count * width; row += width)
        for (size_t i = 0; i < width; i++)
            row[i] = (row[i] - model->means[i]) * model->scales[i];
}

static float answer_of(const Model *model, const float *scores) {
    size_t best = 0;
    for (size_t i = 1; i < model->ridge.outputs; i++)
        best = scores[i] > scores[best] ? i : best;
    return !model->fitting->has_classes ? scores[0] : model->ridge.outputs > 1 ? (float)best : (float)(scores[0] > 0);
}

/* With `keeps`, the examples are added to those that the model learns from. */
static void answer(Model *model, Split split, bool keeps, float *answers) {
    size_t width = model->ridge.width;
    for (size_t done = 0; done < split.count; done += QUERIES_AT_ONCE) {
        size_t count = split.count - done < QUERIES_AT_ONCE ? split.count - done : QUERIES_AT_ONCE;
        float *rows = keeps ? model->features + model->count * width : model->queries;
        for (size_t i = 0; i < count; i++)
            if (keeps)
                add_example(model, split.rows[done + i]);
            else
                rocket_transform(&model->rocket, split.rows[done + i], rows + i * width);
        standardize(model, rows, count);
        ridge_apply(&model->ridge, rows, count, model->scores);
        for (size_t i = 0; i < count; i++)
            answers[done + i] = answer_of(model, model->scores + i * model->ridge.outputs);
    }
}

static bool train_and_answer(Model *model, Split train, Outcome *outcome, Effort *effort, Error *error) {
    const Split *splits = model->data->splits;
    const Fitting *fitting = model->fitting;
    Ridge *ridge = &model->ridge;
    rocket_fit(&model->rocket, train, fitting->seed);
    add_training_examples(model, train);
    find_scales(model);
    standardize(model, model->features, model->count);
    *effort = (Effort){.examples = model->count,
                       .refitted = fitting->may_refit && model->count == splits[SPLIT_TRAIN].count,
                       .reduced_to = "features",
                       .width = ridge->width};
    if (!ridge_fit(ridge, model->features, model->targets, model->count, error))
        return false;
    answer(model, splits[SPLIT_VALIDATION], effort->refitted, outcome->answers);
    outcome->cost = fitting_error(fitting, outcome->answers, 0, fitting->validation_count);
    if (effort->refitted && !ridge_fit(ridge, model->features, model->targets, model->count, error))
        return false;
    answer(model, splits[SPLIT_TEST], false, outcome->answers + fitting->validation_count);
    outcome->setting = ridge->penalty;
    /* The scales fold into the weights, and each feature has its bias. */
    outcome->bytes = (double)(ridge->width * (ridge->outputs + 1) * sizeof(float));
    return true;
}

static bool fit_data(const Dataset *data, const Fitting *fitting, Outcome *outcome, Effort *effort, Error *error) {
    Model model = {.data = data, .fitting = fitting};
    Size size = {0};
    if (!choose_size(&model, &size, error))
        return false;
    if (!size.examples)
        return true;
    Split train = data->splits[SPLIT_TRAIN];
    size_t width = ROCKET_KERNELS * size.features_per_kernel, outputs = (size_t)fitting_outputs(fitting);
    size_t rows = size.examples + (fitting->may_refit && size.examples == train.count ? fitting->validation_count : 0);
    float *room =
        calloc((rows + QUERIES_AT_ONCE) * (width + outputs) + 2 * width + (width + 1) * outputs, sizeof *room);
    bool ok = rocket_create(&model.rocket, data, size.features_per_kernel, fitting->seed, error) &&
              (room || fail_memory(error));
    if (ok) {
        model.features = room;
        model.queries = model.features + rows * width;
        model.targets = model.queries + QUERIES_AT_ONCE * width;
        model.scores = model.targets + rows * outputs;
        model.means = model.scores + QUERIES_AT_ONCE * outputs;
        model.scales = model.means + width;
        model.ridge = (Ridge){.width = width, .outputs = outputs, .weights = model.scales + width};
        train.count = size.examples;
        ok = train_and_answer(&model, train, outcome, effort, error);
    }
    rocket_free(&model.rocket);
    free(room);
    return ok;
}

const Method minirocket_method = {.tuned = "penalty", .fit_data = fit_data};

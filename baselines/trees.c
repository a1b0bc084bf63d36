/* A random forest and boosted trees, by XGBoost. Both grow round by round, so they can stop when their time is up. */
#include "baselines/method.h"

#ifdef NAS_HAS_XGBOOST
#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xgboost/c_api.h>
#include <xgboost/version_config.h>

enum { FOREST_ROUNDS = 100, MOST_BOOSTING_ROUNDS = 1000, LEAST_PATIENCE = 30, ROUNDS_PER_LOOK = 5 };
/* A node takes time for each bin, and components have no exact thresholds to find. */
enum { BINS = 256, SMOOTH_BINS = 32 };
/* What a tree and a node take in XGBoost's binary format, and what a node would take in firmware. */
enum { STORED_TREE_BYTES = 450, STORED_NODE_BYTES = 34, NODE_BYTES = 8 };
/* Boosting needs its rates to add up to about this. */
#define RATE_SUM 20.0

/* Starts zeroed but for the first two members. A failure is kept, and makes all later calls do nothing. */
typedef struct {
    const Fitting *fitting;
    Error *error;
    DMatrixHandle matrices[2]; /* the training examples, and the queries */
    BoosterHandle booster;
    Outcome model;
    bool failed;
} Trees;

#define CALL(trees, call)                                                                        \
    ((trees)->failed =                                                                           \
         (trees)->failed || ((call) != 0 && !fail((trees)->error, ERROR_FAILED, "XGBoost: %.*s", \
                                                  (int)strcspn(XGBGetLastError(), "\n"), XGBGetLastError())))

static void set_text(Trees *trees, const char *name, const char *value) {
    CALL(trees, XGBoosterSetParam(trees->booster, name, value));
}

static void set_number(Trees *trees, const char *name, double value) {
    set_text(trees, name, label_number(value).text);
}

static void trees_open(Trees *trees) {
    const Fitting *fitting = trees->fitting;
    const Sample samples[] = {fitting->train, fitting->queries};
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        CALL(trees,
             XGDMatrixCreateFromMat(samples[i].features, samples[i].count, fitting->width, NAN, &trees->matrices[i]));
    CALL(trees, XGDMatrixSetFloatInfo(trees->matrices[0], "label", fitting->train.targets, fitting->train.count));
    CALL(trees, XGBoosterCreate(trees->matrices, COUNT_OF(trees->matrices), &trees->booster));
    if (!(trees->model.answers = calloc(fitting->queries.count, sizeof(float))))
        trees->failed = !fail_memory(trees->error);
    set_text(trees, "tree_method", "hist");
    set_number(trees, "max_bin", fitting->smooth ? SMOOTH_BINS : BINS);
    set_number(trees, "nthread", 1);
    set_number(trees, "verbosity", 0);
    set_number(trees, "seed", (double)(fitting->seed % INT32_MAX));
    set_text(trees, "objective",
             fitting->outputs > 2    ? "multi:softprob"
             : fitting->outputs == 2 ? "binary:logistic"
                                     : "reg:squarederror");
    if (fitting->outputs > 2)
        set_number(trees, "num_class", fitting->outputs);
    /* Either way the sums of the leaves start at 0. */
    set_number(trees, "base_score", fitting->has_classes ? 0.5 : 0);
}

static bool trees_close(Trees *trees) {
    if (trees->booster)
        XGBoosterFree(trees->booster);
    for (size_t i = 0; i < COUNT_OF(trees->matrices); i++)
        if (trees->matrices[i])
            XGDMatrixFree(trees->matrices[i]);
    free(trees->model.answers);
    return !trees->failed;
}

/* A regression's sums are multiplied by `factor`. XGBoost only adds the trees that are new since the last call. */
static void predict(Trees *trees, float factor) {
    const Fitting *fitting = trees->fitting;
    size_t outputs = (size_t)fitting_outputs(fitting);
    const float *sums = NULL;
    CALL(trees, XGBoosterPredict(trees->booster, trees->matrices[1], 1, 0, 0, &(bst_ulong){0}, &sums));
    for (size_t i = 0; !trees->failed && i < fitting->queries.count; i++, sums += outputs) {
        size_t top = 0;
        for (size_t j = 1; j < outputs; j++)
            top = sums[j] > sums[top] ? j : top;
        trees->model.answers[i] = !fitting->has_classes   ? factor * *sums
                                  : fitting->outputs == 2 ? (float)(*sums > 0)
                                                          : (float)top;
    }
}

static double bytes_of(Trees *trees, int rounds) {
    bst_ulong size = 0;
    CALL(trees, XGBoosterSaveModelToBuffer(trees->booster, "{\"format\": \"ubj\"}", &size, &(const char *){NULL}));
    double count = (double)rounds * fitting_outputs(trees->fitting);
    return NODE_BYTES * fmax(((double)size - count * STORED_TREE_BYTES) / STORED_NODE_BYTES, count);
}

static bool has_time(const Fitting *fitting, double began, int rounds) {
    double now = clock_seconds();
    return !rounds || now + (now - began) * (1.0 / rounds + 0.03) < fitting->deadline;
}

/* With the negated targets as gradients, and the same in every round, each tree is a fit of its own and not a
 * correction. A class's target is 1 for its own examples; one output for two classes has 1 and -1. */
static float *forest_gradients(const Fitting *fitting, size_t count) {
    size_t outputs = (size_t)fitting_outputs(fitting);
    float *gradients = calloc(2 * count, sizeof *gradients);
    for (size_t i = 0; gradients && i < count; i++) {
        float target = fitting->train.targets[i / outputs];
        gradients[i] = !fitting->has_classes   ? -target
                       : fitting->outputs == 2 ? 1 - 2 * target
                                               : -(float)(target == (float)(i % outputs));
        gradients[count + i] = 1;
    }
    return gradients;
}

/* The second derivatives follow the gradients. */
static void add_trees(Trees *trees, int round, float *gradients) {
    size_t rows = trees->fitting->train.count, outputs = (size_t)fitting_outputs(trees->fitting);
#if XGBOOST_VER_MAJOR >= 2
    Path arrays[2];
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        arrays[i] = path_format("{\"data\": [%zu, true], \"shape\": [%zu, %zu], \"typestr\": \"<f4\", \"version\": 3}",
                                (size_t)(gradients + i * rows * outputs), rows, outputs);
    CALL(trees, XGBoosterTrainOneIter(trees->booster, trees->matrices[0], round, arrays[0].text, arrays[1].text));
#else
    (void)round;
    CALL(trees, XGBoosterBoostOneIter(trees->booster, trees->matrices[0], gradients, gradients + rows * outputs,
                                      rows * outputs));
#endif
}

static bool grow_forest(const Fitting *fitting, double features, Outcome *outcome, Error *error) {
    Trees trees = {.fitting = fitting, .error = error};
    size_t count = fitting->train.count * (size_t)fitting_outputs(fitting);
    float *gradients = forest_gradients(fitting, count);
    if (!gradients)
        return fail_memory(error);
    trees_open(&trees);
    set_number(&trees, "eta", 1);
    set_number(&trees, "lambda", 1e-5);
    set_number(&trees, "max_depth", 30);
    set_number(&trees, "subsample", 0.85); /* XGBoost draws without replacement */
    set_number(&trees, "colsample_bynode", fmin((features + 0.5) / (double)fitting->width, 1));
    int rounds = 0;
    double round_bytes = 0;
    for (double began = clock_seconds(); !trees.failed && rounds < FOREST_ROUNDS && has_time(fitting, began, rounds);) {
        add_trees(&trees, rounds, gradients);
        predict(&trees, 1 / (float)++rounds);
        round_bytes = rounds == 1 ? bytes_of(&trees, 1) : round_bytes;
    }
    trees.model.setting = features;
    trees.model.bytes = rounds * round_bytes;
    if (!trees.failed)
        outcome_offer(outcome, fitting, &trees.model);
    free(gradients);
    return trees_close(&trees);
}

/* The usual choice for the task comes first. */
static bool fit_forest(const Fitting *fitting, Outcome *outcome, Error *error) {
    double root = ceil(sqrt((double)fitting->width)), most = ceil(2.0 / 3 * (double)fitting->width), began = 0;
    const double choices[] = {fitting->has_classes ? root : most, fitting->has_classes ? most : root};
    for (size_t i = 0; i < COUNT_OF(choices) && (!i || root != most); i++)
        if (fitting_tries(fitting, choices[i], &began) && !grow_forest(fitting, choices[i], outcome, error))
            return false;
    return true;
}

/* The fewer rounds fit the time, the longer their steps. The rate stays as it is for a given number of rounds. */
static double boosting_rate(const Fitting *fitting, double round_seconds) {
    const double least = 0.1, most = 0.5;
    return fitting->setting
               ? least
               : fmin(fmax(RATE_SUM * round_seconds / fmax(fitting->deadline - clock_seconds(), 1e-9), least), most);
}

static bool fit_boosted(const Fitting *fitting, Outcome *outcome, Error *error) {
    Trees trees = {.fitting = fitting, .error = error};
    trees_open(&trees);
    set_number(&trees, "eta", 0.1);
    set_number(&trees, "max_depth", 8);
    set_number(&trees, "subsample", 0.8);
    set_number(&trees, "colsample_bynode", 0.5);
    set_number(&trees, "min_child_weight", fitting->has_classes ? 0.1 : 5);
    int rounds = 0, most = fitting->setting ? (int)fitting->setting : MOST_BOOSTING_ROUNDS;
    double began = clock_seconds();
    for (bool more = true; more && !trees.failed;) {
        double round_began = clock_seconds();
        CALL(&trees, XGBoosterUpdateOneIter(trees.booster, rounds++, trees.matrices[0]));
        if (rounds == 2) /* the first has also sorted the values into bins */
            set_number(&trees, "eta", boosting_rate(fitting, clock_seconds() - round_began));
        more = rounds < most && rounds < 2 * outcome->setting + LEAST_PATIENCE && has_time(fitting, began, rounds);
        if (more && rounds % ROUNDS_PER_LOOK)
            continue;
        predict(&trees, 1);
        trees.model.setting = rounds;
        if (!trees.failed)
            outcome_offer(outcome, fitting, &trees.model);
    }
    outcome->bytes = bytes_of(&trees, rounds) * outcome->setting / fmax(rounds, 1);
    return trees_close(&trees);
}

/* For about twenty rounds of the forest, and forty of boosting. */
static double example_seconds(const Fitting *fitting) {
    return 2e-7 * fitting_outputs(fitting) * (double)(fitting->width + 15);
}

const Method forest_method = {
    .tuned = "features for each split", .example_seconds = example_seconds, .fit = fit_forest};
const Method boosted_trees_method = {.tuned = "rounds", .example_seconds = example_seconds, .fit = fit_boosted};
#else
const Method forest_method = {.missing = "XGBoost"};
const Method boosted_trees_method = {.missing = "XGBoost"};
#endif

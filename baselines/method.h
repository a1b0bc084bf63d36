/* What a classic model provides, and what it is given. */
#pragma once

#include "data/dataset.h"

#include <stddef.h>
#include <stdint.h>

/* No method takes fewer training examples to save time. */
#define FEWEST_EXAMPLES 200.0

/* A row of features for each example, and its class's number or its standardized value. */
typedef struct {
    float *features, *targets;
    size_t count;
} Sample;

/* With room for so many. Free it whatever this returns. */
bool sample_create(Sample *sample, size_t count, size_t width, Error *error);
void sample_free(Sample sample);

typedef struct {
    size_t width;
    bool smooth;      /* the features are principal components */
    bool has_classes; /* as the task's head says; else the targets are values */
    int outputs;
    Sample train;
    Sample queries; /* the validation examples, and then the test's */
    size_t validation_count;
    double setting; /* the only one to try; 0 to tune it */
    bool may_refit;
    double deadline;
    uint64_t seed;
} Fitting;

/* The best model so far. */
typedef struct {
    float *answers; /* for each query */
    double cost, setting, bytes;
} Outcome;

/* How a model came about. */
typedef struct {
    size_t examples; /* of the training split */
    bool refitted;
    const char *reduced_to; /* what it saw in place of the input, such as "components"; or NULL */
    size_t width;           /* how many of those */
} Effort;

typedef struct {
    const char *tuned;   /* what its setting is, for people */
    const char *missing; /* a library that it needs and the build lacks, or NULL */
    /* About what each training example adds to the least fit that is worth making. It only decides how many to take. */
    double (*example_seconds)(const Fitting *fitting);
    /* Offers at least one model, and stops near the deadline. */
    bool (*fit)(const Fitting *fitting, Outcome *outcome, Error *error);
    /* In place of those two, for a method that makes its own features. Its fitting has only the queries' targets. It
     * also does the refit, after which the outcome keeps its cost. It uses no examples if the time is too short. */
    bool (*fit_data)(const Dataset *data, const Fitting *fitting, Outcome *outcome, Effort *effort, Error *error);
} Method;

extern const Method linear_svm_method, knn_method, kmeans_method, forest_method, boosted_trees_method,
    minirocket_method;

/* The share of wrong answers, or the mean squared error, of `count` queries from `first` on. NaN if there are none. */
double fitting_error(const Fitting *fitting, const float *answers, size_t first, size_t count);
/* Whether to try this setting, given when the last try began. It then notes the time. */
bool fitting_tries(const Fitting *fitting, double setting, double *began);
/* A score for each class, or one that tells two classes apart, or the value. */
int fitting_outputs(const Fitting *fitting);
/* Keeps the model if it has the lowest error on the validation examples so far. */
void outcome_offer(Outcome *outcome, const Fitting *fitting, const Outcome *model);

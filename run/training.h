/* The recipe of one training: the keys under `training` and `final`, and a job's `training` object. */
#pragma once

#include "base/strengths.h"
#include "heads/head.h"
#include "run/rule.h"

typedef enum { TRAINING_ADAMW, TRAINING_MUON } TrainingOptimizer;
typedef enum { SCHEDULE_CONSTANT, SCHEDULE_ONE_CYCLE } Schedule;
typedef enum { AUGMENTATION_RANDOM, AUGMENTATION_CYCLING } AugmentationOrder;
/* Which weights a training gives. With the last ones, the folds are scored together. */
typedef enum { KEEP_BEST, KEEP_LAST } Keep;
typedef enum { CLASS_WEIGHTS_NONE, CLASS_WEIGHTS_BALANCED } ClassWeights;
typedef enum { PRECISION_FP32, PRECISION_BF16, PRECISION_TF32, PRECISION_AUTO } Precision;

enum { MOST_FOLDS = 20, MOST_GROUP_MEMBERS = 1024 };

typedef struct {
    int64_t epochs, patience, batch, shift, seed;
    int64_t steps; /* if positive, its length, in place of `epochs` */
    double learning_rate, weight_decay, label_smoothing, dropout;
    Strengths strengths;
    Keep keep;
    TrainingOptimizer optimizer;
    Schedule schedule;
    AugmentationOrder augmentation;
    ClassWeights class_weights;
    Precision precision;
    bool flip;
    bool refit; /* once it is scored, it starts anew on the training and validation examples together */
    /* The rest come with a job. */
    bool prunes; /* it ends if its cost after half its epochs is above prune_above */
    bool int8;   /* its score is that of its C model */
    Metric metric;
    double prune_above;
    int64_t examples;            /* the most training examples to use, or UNSET */
    double seconds;              /* the training shortens itself to end within this, or UNSET */
    int64_t validation_examples; /* the most to validate on, if positive */
    int64_t folds;               /* above 1, it is cross-validated; with 0 and a refit, it is not scored */
} Training;

extern const Rule training_rules[];
extern const char *const precision_names[], *const class_weight_names[], *const keep_names[];

/* Reads a job's object. Missing keys take their fallbacks and unknown ones are ignored. */
bool training_from_json(const json_t *object, Training *training, Error *error);
/* Without `seed`, since a job has its own. */
json_t *training_to_json(const Training *training);

/* The full rate would undo much of what the earlier weights have learnt. */
#define WARM_RATE_SHARE 0.4

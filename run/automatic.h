/* What "auto" means. Most settings are settled once, from the data, the time and the workers' speed, and a run stores
 * what comes out. `search.macs` and `final.epochs` follow a time that may change, and are asked for here. How many
 * train at once, `final.candidates` and `final.group`, is part of search/plan.h. */
#pragma once

#include "run/settings.h"

/* Zeroed where there is no data set. */
typedef struct {
    int64_t examples; /* in the training split */
    bool uneven;      /* a class is so rare that a plain training would lose it */
    bool tails_off;   /* but only as the last of many */
    bool mirrorable;  /* a picture's mirror image looks like its class */
    bool turnable;    /* and so does an object that is turned */
    /* Whether an example keeps its class if it is moved so far. NULL if there is no data set. */
    bool (*is_movable)(const void *data, int shift);
    const void *data;
    bool is_search; /* and not the training of one network */
    bool may_pool;  /* it is for a search that has no earlier weights, and whose validation split is its own */
    bool by_time;   /* the latest examples validate, so no others can */
    bool grouped;   /* examples have groups, which must stay together */
    bool validation_is_given; /* that split came with the data */
    bool pictures;            /* it has two axes */
    double object_pixels;     /* the side of the smallest class of objects, or 0 */
    double speed;             /* of one worker, as in run/cost.h */
    double hop_seconds;       /* of a stream of events, */
    int hops_in_window;       /* and else 0 */
    /* These two are 0 unless our trainer runs on GPUs. */
    int64_t filling_batch; /* the least batch that keeps one busy */
    int64_t workers_per_gpu;
} Circumstances;

/* What `final.batch` = "auto" means. */
int64_t automatic_final_batch(Circumstances circumstances);
/* `space.input` has to be right by now. */
bool automatic_settle(Settings *settings, Circumstances circumstances, const Notifier *notifier, Error *error);

/* `final.epochs`, also where it is "auto": what a finalist gets without a clock, or what time is kept for with one. */
int64_t automatic_final_epochs(const Settings *settings, bool timed);
/* `search.macs` likewise, or INFINITY. A finalist, or a pooled trial, gets through `speed` of effort a second for each
 * example. */
double automatic_most_macs(const Settings *settings, Shape input, double speed);

/* Of `search.time`, for a trial of the first design that pools its folds. A larger design may take three times that. */
#define POOLED_TRIAL_SHARE 0.04

/* Augmentation pays once examples come round this often. */
enum { LEAST_AUGMENTED_EPOCHS = 8 };

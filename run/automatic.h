/* Settles the settings that are "auto" and depend on the data or the budget. A run stores what comes out.
 * `final.epochs`, `final.candidates`, `final.group` and `search.macs` stay, since they follow a budget that may change.
 */
#pragma once

#include "run/settings.h"

/* Zeroed where there is no data set. */
typedef struct {
    int64_t examples; /* in the training split */
    bool uneven;      /* a class is so rare that a plain training would lose it */
    bool mirrorable;  /* a picture's mirror image looks like its class */
    /* Whether an example keeps its class if it is moved so far. NULL if there is no data set. */
    bool (*is_movable)(const void *data, int shift);
    const void *data;
    bool grouped;             /* examples have groups, which must stay together */
    bool validation_is_given; /* that split came with the data */
    bool pictures;            /* it has two axes */
    double speed_macs;        /* see automatic_speed */
    /* These two are 0 unless our trainer runs on GPUs. */
    int64_t filling_batch; /* the least batch that keeps one busy */
    int64_t workers_per_gpu;
} Circumstances;

/* About how many of a network's MACs one worker trains in a second. It is no measurement, so that equal settings give
 * equal searches. Where the GPU and the networks are known, oracle/rank/estimate.h has a closer figure. */
double automatic_speed(bool on_gpus, bool has_bf16);
/* How much faster one training is on this many of the CPU's threads than on one. */
double automatic_thread_gain(double threads);
/* What `final.batch` = "auto" means. */
int64_t automatic_final_batch(Circumstances circumstances);
/* The most MACs that a network should have, if its final training gets through `work_macs` for each example. */
double automatic_macs(double work_macs);
/* `space.input` has to be right by now. */
bool automatic_settle(Settings *settings, Circumstances circumstances, const Notifier *notifier, Error *error);

/* The most of `search.time` that goes to the final training. */
#define MOST_FINAL_SHARE 0.75
/* What `final.epochs` = "auto" means without a time limit, and the most for which a time limit keeps room. */
enum { AUTO_FINAL_EPOCHS = 30, MOST_AUTO_FINAL_EPOCHS = 200 };
/* One training gains little from more cores than this. */
enum { MOST_TRAINING_THREADS = 8 };
/* Augmentation pays once examples come round this often. */
enum { LEAST_AUGMENTED_EPOCHS = 8 };

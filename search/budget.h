/* Divides `search.time` between the search and the final training. */
#pragma once

#include "search/seating.h"

/* All that the arithmetic rests on. It borrows the settings and the history. */
typedef struct {
    const Settings *settings;
    const History *history;
    size_t examples[SPLIT_COUNT]; /* zeros where a user's worker reads the data */
    bool flat;                    /* the examples are rows of features */
    int channels;                 /* of an example: a table's features */
    int workers;
    Seating seating;
    double speed_macs;     /* assumed, of one worker */
    double final_speed_up; /* how much faster a finalist trains than a trial does */
} Budget;

Budget budget_of(const Oracle *oracle);

/* The `final` settings, as a search trains its finalists. */
Training budget_final_recipe(const Settings *settings);
/* An epoch's work in training examples; a validation example takes a third of that. */
double budget_epoch_work(const Budget *budget, const Training *training);
/* What a final training would get without a time limit. */
int64_t budget_due_epochs(const Settings *settings);
/* These two give `final.epochs` and `search.macs`, also where they are "auto". */
int64_t budget_final_epochs(const Settings *settings);
double budget_most_macs(const Budget *budget, Shape input);
/* What an epoch of the final training would take, going by the trial. */
double budget_final_epoch_seconds(const Budget *budget, const Trial *trial);
/* For a finalist that gets `seconds`, which may be UNSET. */
Training budget_final_training(const Budget *budget, const Trial *trial, double seconds);
/* What all baselines together may take of the clock, at `now` seconds into the run. */
double budget_baseline_seconds(const Budget *budget, double now);
/* With a leader: the same for the smaller models; UNSET without a time limit. */
double budget_smaller_seconds(const Budget *budget);
/* Seconds into the run at which the search has to end, to leave the finalists their training; INFINITY without a
 * time limit. */
double budget_search_end(const Budget *budget);
/* With a leader: what the finalists may take from `now`, in seconds into the run; UNSET without a time limit. */
double budget_final_grant(const Budget *budget, double now);
/* With a leader: what is left at `now` beyond the least that the finalists get. Negative if the run is late. */
double budget_spare_seconds(const Budget *budget, double now);
/* The most architectures that the settings let a search train; INT64_MAX if only time limits them. */
int64_t budget_most_trials(const Settings *settings);
/* By the time limit, or by the pace at which proposals were answered so far; INFINITY if that cannot be told yet. */
double budget_seconds_left(const Budget *budget, double now, int64_t answered);

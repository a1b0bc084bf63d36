/* Divides `search.time` between the search and the final training. */
#pragma once

#include "oracle/oracle.h"

/* An epoch's work in training examples; a validation example takes a third of that. */
double budget_epoch_work(const Oracle *oracle, const Training *training);
/* These three give `final.candidates`, `final.epochs` and `search.macs`, also where they are "auto". */
int64_t budget_finalists(const Oracle *oracle);
int64_t budget_final_epochs(const Settings *settings);
double budget_most_macs(const Oracle *oracle);
/* What an epoch of the final training would take, going by the trial. */
double budget_final_epoch_seconds(const Oracle *oracle, const Trial *trial);
/* For a finalist that gets `seconds`, which may be UNSET. */
Training budget_final_training(const Oracle *oracle, const Trial *trial, double seconds);
/* Seconds into the run at which the search has to end; INFINITY without a time limit. */
double budget_search_end(const Oracle *oracle);
/* With a trained trial: what the finalists may take from now; UNSET without a time limit. */
double budget_final_grant(const Oracle *oracle);
/* The most architectures that the settings let a search train; INT64_MAX if only time limits them. */
int64_t budget_most_trials(const Settings *settings);
/* By the time limit, or by the pace so far; INFINITY if that cannot be told yet. */
double budget_seconds_left(const Oracle *oracle);

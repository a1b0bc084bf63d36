#include "search/budget.h"

#include "run/automatic.h"
#include "run/rungs.h"
#include "search/seeds.h"
#include "tlbo/optimizer.h"

#include <math.h>

/* After a late kill there may be no time left, and the run should still end with a model. */
#define LEAST_FINAL_SHARE 0.08
/* To start the test and write the files, as measured on small tables. */
#define CLOSING_SECONDS 0.3
/* What storing, testing and delivering a model add to that: its file describes each of the input's channels. */
#define CLOSING_SECONDS_PER_CHANNEL 3e-5
#define CLOSING_SECONDS_PER_PARAMETER 1e-7
/* A finalist that stops early does so later than its trial did, since it has more patience and more examples. */
#define EARLY_STOP_MARGIN 1.5
/* The trainer shortens its schedule to the time, so it is given this many times the epochs that seem to fit. */
#define EPOCHS_MARGIN 3
/* Of `search.time`: for the baselines, which matter most on a table; for the smaller models, at least and at most; and
 * the most for all that follows the search. */
#define TABLE_BASELINE_SHARE 0.08
#define OTHER_BASELINE_SHARE 0.04
#define LEAST_SMALLER_SHARE 0.07
#define MOST_SMALLER_SHARE 0.2
#define MOST_ENDING_SHARE 0.82
#define NEARLY_SOLVED 0.95 /* a validation accuracy */
/* Small networks still gain from this many times the epochs that the search leaves room for, and so get up to this
 * share. */
#define LONG_TRAINING_FACTOR 10
#define LONG_TRAINING_SHARE 0.4
/* Of a search in a hurry: until the seeds have had their trials, and once they have. */
#define HURRIED_SEEDS_SHARE 0.1
#define HURRIED_SEARCH_SHARE 0.05
/* Where the loading took the search's share, a small seed that ends first must not end the search. */
#define SAFE_DESIGN_WAIT_SHARE 0.6
/* For the baselines of a run without a time limit, which otherwise get their share of what it has taken. */
#define LEAST_BASELINE_SECONDS 5.0

static const Trial *leader_of(const Budget *budget) {
    return history_trial(budget->history, budget->history->leader);
}

/* With a leader: whom the time is kept for. A quicker leader seldom displaces the safe design, so it is the slower one.
 */
static const Trial *pacer_of(const Budget *budget) {
    const Trial *leader = leader_of(budget), *safe = history_trial(budget->history, SAFE_TRIAL);
    return seeds_have_safe_design(budget->settings) && safe && safe->first.status == STATUS_TRAINED &&
                   budget_final_epoch_seconds(budget, safe) > budget_final_epoch_seconds(budget, leader)
               ? safe
               : leader;
}

/* A few validation examples would choose among several sizes by luck. So where the trials are cross-validated, and the
 * models are trained anew anyway, the finalists are too. */
Training budget_final_recipe(const Settings *settings) {
    Training training = settings->final;
    training.folds = settings->models > 1 && training.refit ? settings->data.folds : training.folds;
    return training;
}

double budget_epoch_work(const Budget *budget, const Training *training) {
    double examples = (double)budget->examples[SPLIT_TRAIN], validation = (double)budget->examples[SPLIT_VALIDATION];
    if (training->examples != UNSET)
        examples = fmin(examples, (double)training->examples);
    if (training->validation_examples > 0)
        validation = fmin(validation, (double)training->validation_examples);
    return (examples + validation / 3) * (fmax((double)training->folds, 1) + training->refit);
}

double budget_most_macs(const Budget *budget, Shape input) {
    const Settings *settings = budget->settings;
    if (settings->search.macs != AUTOMATIC)
        return settings->search.macs == UNSET ? INFINITY : (double)settings->search.macs;
    if (settings->search.seconds == UNSET || settings->oracle.command)
        return INFINITY;
    double speed = budget->speed_macs * (settings->search.window == UNSET ? budget->final_speed_up : 1);
    double macs = ceil(automatic_macs(MOST_FINAL_SHARE * settings->search.seconds * speed /
                                      budget_epoch_work(budget, &settings->final)));
    /* A dense layer has a MAC for each weight, so the limit on those is a ceiling too. */
    return input.flat && settings->limits.parameters != UNSET && macs >= (double)settings->limits.parameters ? INFINITY
                                                                                                             : macs;
}

/* Going by its longest training. */
static double example_seconds(const Budget *budget, const Trial *trial) {
    const Observation *seen = trial_longest(trial);
    Training training = rung_training(budget->settings, budget->examples[SPLIT_TRAIN], trial_top_rung(trial));
    return seen->seconds / fmax((double)seen->epochs, 1) / budget_epoch_work(budget, &training);
}

double budget_final_epoch_seconds(const Budget *budget, const Trial *trial) {
    Training final = budget_final_recipe(budget->settings);
    return example_seconds(budget, trial) * budget_epoch_work(budget, &final) / budget->final_speed_up;
}

int64_t budget_due_epochs(const Settings *settings) {
    return settings->final.epochs == AUTOMATIC ? AUTO_FINAL_EPOCHS : settings->final.epochs;
}

int64_t budget_final_epochs(const Settings *settings) {
    return settings->final.epochs == AUTOMATIC && settings->search.seconds != UNSET ? MOST_AUTO_FINAL_EPOCHS
                                                                                    : budget_due_epochs(settings);
}

Training budget_final_training(const Budget *budget, const Trial *trial, double seconds) {
    Training training = budget_final_recipe(budget->settings);
    training.seconds = seconds;
    if (training.epochs == AUTOMATIC)
        training.epochs =
            seconds == UNSET
                ? AUTO_FINAL_EPOCHS
                : (int64_t)fmin(ceil(EPOCHS_MARGIN * seconds / budget_final_epoch_seconds(budget, trial)), 1e6);
    return training;
}

/* For the test, and for writing the files. */
static double closing_seconds(const Budget *budget) {
    const Trial *pacer = pacer_of(budget);
    return CLOSING_SECONDS + CLOSING_SECONDS_PER_CHANNEL * budget->channels +
           CLOSING_SECONDS_PER_PARAMETER * (double)pacer->parameters +
           (double)budget->examples[SPLIT_TEST] / 2 * example_seconds(budget, pacer);
}

/* What the finalists would take in full. */
static double finals_seconds(const Budget *budget) {
    const Settings *settings = budget->settings;
    const Trial *pacer = pacer_of(budget);
    bool stops_early = settings->final.patience != UNSET && pacer->first.epochs < settings->training.epochs;
    double epochs = fmin(stops_early ? EARLY_STOP_MARGIN * (double)pacer->first.epochs : INFINITY,
                         (double)budget_final_epochs(settings));
    return ceil((double)budget->seating.finalists / budget->workers) * epochs *
           budget_final_epoch_seconds(budget, pacer);
}

Budget budget_of(const Oracle *oracle) {
    const Settings *settings = oracle_settings(oracle);
    Resources resources = oracle_resources(oracle);
    Budget budget = {.settings = settings,
                     .history = oracle_history(oracle),
                     .flat = oracle_space(oracle)->input.flat,
                     .channels = oracle_space(oracle)->input.channels,
                     .workers = resources.workers,
                     .seating.finalists = 1,
                     .speed_macs = resources.speed_macs};
    int64_t seats = seating_count(settings, resources, budget.flat);
    int peers = (int)(settings->finalists > seats ? settings->finalists : seats);
    budget.final_speed_up = resources.on_gpus ? 1 : automatic_thread_gain(oracle_threads_each(oracle, peers));
    for (int split = 0; split < SPLIT_COUNT; split++)
        budget.examples[split] = oracle_data(oracle)->splits[split].count;
    const Trial *leader = leader_of(&budget);
    Demand demand = {.flat = budget.flat,
                     .epoch_steps = (double)budget.examples[SPLIT_TRAIN] / (double)settings->final.batch,
                     .epoch_seconds = leader ? budget_final_epoch_seconds(&budget, pacer_of(&budget)) : INFINITY,
                     .seconds = leader ? finals_seconds(&budget) : INFINITY};
    budget.seating = seating_plan(settings, seats, demand);
    budget.final_speed_up *= seating_speed_up(budget.seating);
    return budget;
}

double budget_baseline_seconds(const Budget *budget, double now) {
    double total = budget->settings->search.seconds, share = budget->flat ? TABLE_BASELINE_SHARE : OTHER_BASELINE_SHARE;
    if (!json_array_size(budget->settings->search.baselines))
        return 0;
    return total == UNSET ? fmax(share * now, LEAST_BASELINE_SECONDS) : share * total;
}

/* With fewer weights than examples it needs them all, and a smaller model has little hope of matching it. */
static bool leader_is_ample(const Budget *budget) {
    return leader_of(budget)->parameters > (int64_t)budget->examples[SPLIT_TRAIN];
}

/* The leader then has little left to gain, and a smaller model may well be as good. */
static bool is_nearly_solved(const Budget *budget) {
    return leader_is_ample(budget) && head_score(budget->history->head).is_share &&
           trial_longest(leader_of(budget))->score >= NEARLY_SOLVED;
}

/* On one core each, they would take about half of what the leader takes on one. */
double budget_smaller_seconds(const Budget *budget) {
    double total = budget->settings->search.seconds;
    if (total == UNSET)
        return UNSET;
    double finals = finals_seconds(budget), spare = leader_is_ample(budget) ? MOST_FINAL_SHARE * total - finals : 0;
    double least = (is_nearly_solved(budget) ? MOST_SMALLER_SHARE : LEAST_SMALLER_SHARE) * total;
    return budget->settings->models < 2
               ? 0
               : fmin(fmin(fmax(spare, least), MOST_SMALLER_SHARE * total), finals * budget->final_speed_up / 2);
}

/* Each second counts where the finalist could not finish AUTO_FINAL_EPOCHS. */
static bool is_hurried(const Budget *budget) {
    return seeds_have_safe_design(budget->settings) && !is_nearly_solved(budget) &&
           AUTO_FINAL_EPOCHS * budget_final_epoch_seconds(budget, pacer_of(budget)) > budget->settings->search.seconds;
}

double budget_search_end(const Budget *budget) {
    const Settings *settings = budget->settings;
    double total = settings->search.seconds == UNSET ? INFINITY : settings->search.seconds;
    if (!leader_of(budget) || settings->oracle.command)
        return total;
    if (seeds_have_safe_design(settings) && !history_trial(budget->history, SAFE_TRIAL))
        return SAFE_DESIGN_WAIT_SHARE * total;
    double finals = fmin(finals_seconds(budget) + closing_seconds(budget), MOST_FINAL_SHARE * total);
    if (!isfinite(total) || seating_has_spare(settings, budget->seating))
        return total - finals;
    if (settings->final.epochs == AUTOMATIC) {
        if (is_hurried(budget))
            return total *
                   (budget->history->finished < seeds_most(settings) ? HURRIED_SEEDS_SHARE : HURRIED_SEARCH_SHARE);
        finals = fmax(finals, fmin(LONG_TRAINING_FACTOR * finals_seconds(budget), LONG_TRAINING_SHARE * total));
    }
    return total - fmin(finals + budget_baseline_seconds(budget, 0) + budget_smaller_seconds(budget),
                        MOST_ENDING_SHARE * total);
}

double budget_final_grant(const Budget *budget, double now) {
    double total = budget->settings->search.seconds, least = LEAST_FINAL_SHARE * total;
    if (total == UNSET)
        return UNSET;
    /* A training that fills whatever it is given must not be given more than was kept for it. */
    if (budget->settings->final.epochs == AUTOMATIC)
        least = fmin(least, finals_seconds(budget));
    return fmax(total - now - closing_seconds(budget), least);
}

double budget_spare_seconds(const Budget *budget, double now) {
    double total = budget->settings->search.seconds;
    return total == UNSET ? INFINITY : total - now - closing_seconds(budget) - budget_final_grant(budget, total);
}

int64_t budget_most_trials(const Settings *settings) {
    int64_t proposals = problem_most_proposals((size_t)settings->search.population, settings->search.cycles);
    return settings->search.trials != UNSET && settings->search.trials < proposals ? settings->search.trials
                                                                                   : proposals;
}

double budget_seconds_left(const Budget *budget, double now, int64_t answered) {
    const Settings *settings = budget->settings;
    double done = 0;
    if (settings->search.cycles != UNSET)
        done = (double)answered /
               (double)problem_most_proposals((size_t)settings->search.population, settings->search.cycles);
    if (settings->search.trials != UNSET)
        done = fmax(done, (double)budget->history->finished / (double)settings->search.trials);
    double by_pace = done > 0 && budget->history->finished ? now * (1 - done) / done : INFINITY;
    return settings->search.seconds == UNSET ? by_pace : fmin(by_pace, settings->search.seconds - now);
}

#include "search/plan.h"

#include "run/automatic.h"
#include "run/cost.h"
#include "search/pooled.h"
#include "search/seeds.h"

#include <math.h>

/* Shares of `search.time`, as bench/suite.py has found them. */
#define SEARCH_SHARE 0.18
#define STARVED_SEARCH_SHARE 0.05 /* twice that until the seeds have had their trials */
#define BASELINE_SHARE 0.04       /* twice that on a table, where they matter most */
#define LEAST_SMALLER_SHARE 0.07
#define MOST_SMALLER_SHARE 0.2
#define POOLED_SMALLER_SHARE 0.04
/* Small networks still gain from this many times their epochs, and so get up to this share. */
#define LONG_TRAINING_FACTOR 10
#define LONG_TRAINING_SHARE 0.4
/* The first trial has to end while there is still time for a final training. */
#define MOST_TRIAL_SHARE 0.15
/* Where the loading took the search's share, a small seed that ends first must not end the search. */
#define SAFE_DESIGN_WAIT_SHARE 0.6
/* After a late kill there may be no time left, and the run should still end with a model. */
#define LEAST_FINAL_SHARE 0.08
/* Without a time limit, the baselines get their share of what the run has taken, or this. */
#define LEAST_BASELINE_SECONDS 5.0
/* To start the test and write the files, as measured on tables: a model's file describes each of its input's channels.
 */
#define CLOSING_SECONDS 0.3
#define CLOSING_SECONDS_PER_CHANNEL 3e-5
#define CLOSING_SECONDS_PER_PARAMETER 1e-7
/* A finalist that stops early does so later than its trial did, since it has more patience and more examples. */
#define EARLY_STOP_MARGIN 1.5
/* The trainer shortens its schedule to the time, so it is given this many times the epochs that seem to fit. */
#define EPOCHS_MARGIN 3
/* N members take 1/N as many steps in a row, so an epoch is worth less: eight lost 1.7 points in 8 epochs, and 0.7 in
 * 30. And a round's messages take about a millisecond, so each member needs enough of an epoch to be worth them. */
enum { MOST_AUTO_MEMBERS = 8, LEAST_MEMBER_STEPS = 16 };
#define LEAST_MEMBER_SECONDS 0.1

/* Rises from 0 to 1 as the value goes from half of `width` below `middle` to as much above. */
static double ramp(double value, double middle, double width) {
    return fmin(fmax(0.5 + (value - middle) / width, 0), 1);
}

static double blend(double from, double to, double share) {
    return from + share * (to - from);
}

/* With a leader and a time limit: what the rules go by. */
typedef struct {
    const Trial *trial;     /* whom the time is kept for */
    double total;           /* `search.time` */
    double epochs;          /* that it should get */
    double closing_seconds; /* for the test, and for the files */
    double overlap;         /* the share of the workers that the smaller models take from the finalists */
    /* From 0 to 1. With fewer weights than examples a leader needs them all, and a smaller model has little hope of
     * matching it. If it has more, and about 95% accuracy, it has little left to gain, and a smaller one may do. */
    double ample, solved;
} Needs;

/* A quicker leader seldom displaces the safe design. */
static const Trial *slower_finalist(const Situation *situation) {
    const History *history = situation->history;
    const Trial *leader = history_trial(history, history->leader), *safe = history_trial(history, history->safe_trial);
    return safe && safe->first.status == STATUS_TRAINED &&
                   situation_example_seconds(situation, safe) > situation_example_seconds(situation, leader)
               ? safe
               : leader;
}

static Needs needs_of(const Situation *situation) {
    const Settings *settings = situation->settings;
    const History *history = situation->history;
    const Trial *trial = slower_finalist(situation), *leader = history_trial(history, history->leader);
    /* Without patience, only a network with nothing to train by steps, such as a bare mixture, ends by itself. */
    bool is_fitted = settings->training.patience == UNSET && !trial->first.shortened && !trial->first.steps;
    bool stops_early =
        (settings->final.patience != UNSET || is_fitted) && trial->first.epochs < settings->training.epochs;
    double ample = ramp(log2((double)leader->parameters / (double)situation->examples[SPLIT_TRAIN]), 0, 1);
    return (Needs){
        .trial = trial,
        .total = settings->search.seconds,
        .epochs = fmin(stops_early ? EARLY_STOP_MARGIN * (double)trial->first.epochs : INFINITY,
                       (double)automatic_final_epochs(settings, true)),
        .closing_seconds = CLOSING_SECONDS + CLOSING_SECONDS_PER_CHANNEL * situation->input.channels +
                           CLOSING_SECONDS_PER_PARAMETER * (double)trial->parameters +
                           (double)situation->examples[SPLIT_TEST] / 2 * situation_example_seconds(situation, trial),
        .overlap = fmin((double)(settings->models - 1) / situation->workers, 1),
        .ample = ample,
        .solved = head_score(history->head).is_share ? ample * ramp(trial_longest(leader)->score, 0.95, 0.04) : 0};
}

/* With a window, the result must not depend on the workers. A table's steps are too short to be shared. */
static int most_members(const Situation *situation, const Trial *trial) {
    const Settings *settings = situation->settings;
    double most = (double)settings->group;
    if (settings->group == AUTOMATIC && trial && settings->search.window == UNSET && !situation->input.flat) {
        double steps = (double)situation->examples[SPLIT_TRAIN] / (double)settings->final.batch;
        double seconds = situation_epoch_seconds(situation, trial, 1);
        most = fmin(fmin(steps / LEAST_MEMBER_STEPS, seconds / LEAST_MEMBER_SECONDS), MOST_AUTO_MEMBERS);
    }
    return (int)fmax(fmin(most, situation->devices), 1);
}

/* Rule 2. A finalist has `room` for `epochs`. */
static void divide_devices(const Situation *situation, const Trial *trial, double epochs, double room, Plan *plan) {
    const Settings *settings = situation->settings;
    int most = most_members(situation, trial), needed = settings->group == AUTOMATIC ? 1 : most;
    while (needed < most && epochs * situation_epoch_seconds(situation, trial, needed) > room)
        needed++;
    plan->finalists = settings->finalists != AUTOMATIC   ? (int)settings->finalists
                      : settings->search.window != UNSET ? 1
                                                         : (situation->devices + needed - 1) / needed;
    plan->members =
        settings->finalists == AUTOMATIC ? needed : (int)fmin(ceil((double)situation->devices / plan->finalists), most);
}

/* Rule 4. Each second counts where the whole time would not give the finalist what it gets without a clock. */
static double search_share(const Situation *situation, const Needs *needs, double epoch_seconds) {
    const Settings *settings = situation->settings;
    if (!situation->history->safe_trial || settings->final.epochs != AUTOMATIC)
        return SEARCH_SHARE;
    double lack = (double)automatic_final_epochs(settings, false) * epoch_seconds / needs->total;
    double least = STARVED_SEARCH_SHARE * (situation->history->finished < seeds_most(settings) ? 2 : 1);
    return blend(SEARCH_SHARE, least, ramp(log2(lack), 0, 1) * (1 - needs->solved));
}

static void divide_time(const Situation *situation, const Needs *needs, Plan *plan) {
    double total = needs->total;
    /* On one core each, the smaller models would take about half of what the leader takes on one. */
    double most_smaller =
        needs->epochs * situation_epoch_seconds(situation, needs->trial, 1) * cost_speed_up(situation->threads, 1) / 2;
    most_smaller = situation->settings->models > 1 ? fmin(most_smaller, MOST_SMALLER_SHARE * total) : 0;
    double least_smaller = fmin(blend(LEAST_SMALLER_SHARE, MOST_SMALLER_SHARE, needs->solved) * total, most_smaller);
    double others = plan->baseline_seconds + needs->closing_seconds;
    double room = (1 - SEARCH_SHARE) * total - others - needs->overlap * least_smaller;
    divide_devices(situation, needs->trial, needs->epochs, room, plan);

    double turns = ceil((double)plan->finalists / situation->workers);
    double epoch_seconds = turns * situation_epoch_seconds(situation, needs->trial, plan->members);
    double full = needs->epochs * epoch_seconds, wanted = full, least = LEAST_FINAL_SHARE * total;
    if (situation->settings->final.epochs == AUTOMATIC) {
        /* Such a training fills whatever it is given. Groups are no means to make it long. */
        double most = LONG_TRAINING_SHARE * total / cost_speed_up(1, plan->members);
        wanted = fmax(full, fmin(LONG_TRAINING_FACTOR * full, most));
        least = fmin(least, full);
    }
    plan->smaller_seconds = fmin(least_smaller + needs->ample * fmax(room - wanted, 0), most_smaller);
    others += needs->overlap * plan->smaller_seconds;
    double kept = fmax(wanted, (1 - needs->overlap) * plan->smaller_seconds);
    plan->search_end = fmax(total - others - kept, search_share(situation, needs, epoch_seconds) * total);
    plan->final_epochs = fmin(total - others - plan->search_end, wanted) / epoch_seconds;
    plan->final_seconds = fmax(total - situation->now - needs->closing_seconds, least);
    plan->spare_seconds = total - situation->now - needs->closing_seconds - least;
}

static void divide_pooled_time(const Situation *situation, const Needs *needs, Plan *plan) {
    const Trial *leader = history_trial(situation->history, situation->history->leader);
    double total = needs->total, wanted = pooled_wanted_seconds(situation, leader);
    double kept = fmin(wanted, pooled_most_share(situation, leader) * total),
           least = fmin(LEAST_FINAL_SHARE * total, kept);
    plan->smaller_seconds = situation->settings->models > 1 ? fmin(POOLED_SMALLER_SHARE * total, kept) : 0;
    plan->search_end =
        total - needs->closing_seconds - plan->baseline_seconds - needs->overlap * plan->smaller_seconds - kept;
    plan->final_seconds = fmax(total - situation->now - needs->closing_seconds, least);
    plan->spare_seconds = total - situation->now - needs->closing_seconds - least;
}

Plan plan_make(const Situation *situation) {
    const Settings *settings = situation->settings;
    const History *history = situation->history;
    double total = settings->search.seconds, baseline_share = BASELINE_SHARE * (situation->input.flat ? 2 : 1);
    Plan plan = {.search_end = INFINITY,
                 .finalists = 1,
                 .members = 1,
                 .trial_seconds = UNSET,
                 .smaller_seconds = UNSET,
                 .final_seconds = UNSET,
                 .spare_seconds = INFINITY,
                 .final_epochs = INFINITY};
    if (json_array_size(settings->search.baselines))
        plan.baseline_seconds =
            total == UNSET ? fmax(baseline_share * situation->now, LEAST_BASELINE_SECONDS) : baseline_share * total;
    if (total != UNSET) {
        plan.search_end = total;
        plan.trial_seconds = MOST_TRIAL_SHARE * fmax(total - (history->leader ? 0 : situation->now), 0);
    }
    if (total == UNSET || !history->leader || settings->oracle.command) {
        if (!settings_pool(settings))
            divide_devices(situation, history_trial(history, history->leader), 0, INFINITY, &plan);
        return plan;
    }
    Needs needs = needs_of(situation);
    (settings_pool(settings) ? divide_pooled_time : divide_time)(situation, &needs, &plan);
    if (history->safe_trial && !history_trial(history, history->safe_trial))
        plan.search_end = SAFE_DESIGN_WAIT_SHARE * total;
    return plan;
}

double plan_seconds_each(const Situation *situation, double seconds, size_t count) {
    return seconds == UNSET ? UNSET : seconds / ceil((double)count / situation->workers);
}

/* The devices go to the best first, but each finalist has one. */
Allotment plan_allotment(const Situation *situation, const Plan *plan, size_t place, size_t count) {
    int left = situation->devices - (int)place * plan->members - (int)(count - 1 - place);
    double busy = settings_pool(situation->settings) ? situation->devices : (double)count * plan->members;
    return (Allotment){.peers = (int)fmax(fmin(busy, situation->devices), (double)count),
                       .members = (int)fmax(fmin(left, plan->members), 1),
                       .within_seconds = plan->final_seconds};
}

FinalRequest plan_final(const Situation *situation, const Trial *trial, double seconds, Allotment allotment) {
    FinalRequest request = {.trial = trial->number, .training = situation_final_recipe(situation)};
    Training *training = &request.training;
    double fitting = seconds / situation_epoch_seconds(situation, trial, allotment.members > 1 ? allotment.members : 1);
    training->seconds = seconds;
    training->epochs = training->epochs == AUTOMATIC && seconds != UNSET && !settings_pool(situation->settings)
                           ? (int64_t)fmin(ceil(EPOCHS_MARGIN * fitting), 1e6)
                           : automatic_final_epochs(situation->settings, false);
    if (settings_pool(situation->settings)) {
        Refit refit = allotment.peers ? pooled_refit(situation, trial, seconds, situation->threads, MOST_MEMBERS)
                                      : pooled_refit(situation, trial, seconds, 1, 1);
        training->steps = refit.steps;
        request.members = refit.members;
        request.merit = pooled_merit(situation, trial, refit);
    }
    return request;
}

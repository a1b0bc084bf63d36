#include "search/pooled.h"

#include "run/cost.h"

#include <math.h>

/* The mean of four trainings makes a twelfth fewer mistakes than one, and one that is three times as long a thirtieth,
 * on the series of bench/suite.py. */
#define MEMBERS_POWER 0.06
#define LENGTH_POWER 0.03
/* A trial that gains this much from a rung gains more from its length than from further members. */
#define HUNGRY_GAIN 0.1
/* A difference counts as evidence from so many times its noise. */
#define DOUBT 2
/* A rung that the time has made shorter than this says nothing of the length that is needed. */
enum { LEAST_RUNG_STEPS = 400 };

/* How many times as long as the trial's sufficient rung a member is, at least and at most; and the share of the run. */
typedef struct {
    double least, most, share;
} Appetite;

static const Appetite sated = {1.3, 1.3, 0.3}, usual = {2.5, USUAL_FINAL_STEPS, 0.35}, hungry = {5, 81, 0.65};
/* Few tables lose by a long training, and many gain. */
static const Appetite untried_table = {2.5, 27, 0.35};

static double noise_of(const Situation *situation, double cost) {
    return situation_cost_noise(situation, cost, &situation->settings->training);
}

/* The shortest that did as well as the best, within the noise. */
static int sufficient_rung(const Situation *situation, const Trial *trial) {
    double best = trial_longest(trial)->cost;
    int rung = 0;
    while (trial_observation(trial, rung)->cost > best + noise_of(situation, best))
        rung++;
    return rung;
}

/* Without a longer training to go by, a network with fewer weights than examples has no means to overfit. */
static Appetite appetite_of(const Situation *situation, const Trial *trial) {
    int enough = sufficient_rung(situation, trial), last = (int)fmax(trial_full_rungs(trial) - 1, 0);
    const Observation *seen = trial_observation(trial, enough);
    if (trial_observation(trial, last)->cost > seen->cost + DOUBT * noise_of(situation, seen->cost) ||
        seen->steps < situation->settings->training.steps)
        return sated;
    if (!last)
        return trial->parameters < 2 * (int64_t)situation->examples[SPLIT_TRAIN] ? hungry
               : situation->input.flat                                           ? untried_table
                                                                                 : usual;
    return enough == last && seen->cost < (1 - HUNGRY_GAIN) * trial_observation(trial, last - 1)->cost ? hungry : usual;
}

static double step_seconds(const Situation *situation, const Trial *trial, double threads) {
    const Observation *seen = trial_longest(trial);
    double steps = (double)seen->steps * (double)situation->settings->training.folds;
    return fmax(seen->seconds, 1e-3) / fmax(steps, 1) / cost_speed_up(threads, 1);
}

static int allowed_members(const Situation *situation, const Trial *trial, int most) {
    int64_t wanted = situation->settings->members == AUTOMATIC ? USUAL_MEMBERS : situation->settings->members;
    return (int)fmax(fmin(fmin(trial->most_members, most), (double)wanted), 1);
}

double pooled_wanted_seconds(const Situation *situation, const Trial *trial) {
    Refit refit = pooled_refit(situation, trial, INFINITY, 1, MOST_MEMBERS);
    return refit.members * (double)refit.steps * step_seconds(situation, trial, situation->threads);
}

double pooled_most_share(const Situation *situation, const Trial *trial) {
    return appetite_of(situation, trial).share;
}

/* Without a clock it takes as long as one member that is not hungry could. */
Refit pooled_refit(const Situation *situation, const Trial *trial, double seconds, double threads, int most_members) {
    const Settings *settings = situation->settings;
    Appetite appetite = appetite_of(situation, trial);
    double rung = fmax((double)trial_observation(trial, sufficient_rung(situation, trial))->steps, 1),
           given = (double)settings->final.steps;
    double unit = appetite.most > sated.most ? fmax(rung, LEAST_RUNG_STEPS) : rung;
    double least = given > 0 ? given : appetite.least * unit, most = given > 0 ? given : appetite.most * unit;
    double all = seconds == UNSET ? usual.most * rung : seconds / step_seconds(situation, trial, threads);
    double members = allowed_members(situation, trial, most_members);
    if (settings->members == AUTOMATIC)
        members = fmax(fmin(floor(all / least), members), 1);
    double steps =
        given > 0 || (seconds == UNSET && settings->members != AUTOMATIC) ? least : fmin(all / members, most);
    return (Refit){.members = (int)members, .steps = (int64_t)fmin(fmax(steps, 1), 1e9)};
}

double pooled_merit(const Situation *situation, const Trial *trial, Refit refit) {
    const Observation *seen = trial_observation(trial, sufficient_rung(situation, trial));
    double lengthening = (double)refit.steps / fmax((double)seen->steps, 1), cost = trial_longest(trial)->cost;
    if (situation->history->safe_trial && trial->number != situation->history->safe_trial)
        cost += DOUBT * noise_of(situation, cost);
    return cost * pow(refit.members, -MEMBERS_POWER) * pow(lengthening, -LENGTH_POWER);
}

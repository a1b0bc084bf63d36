#include "search/finalists.h"

#include "run/automatic.h"
#include "run/cost.h"
#include "run/ranking.h"
#include "run/rungs.h"
#include "search/seeds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Deep and narrow designs start slowly. A lead in cost has to be this power of how much longer the finalist trains. */
#define LEAD_POWER 0.1
/* A large cluster trains hundreds of finalists, which nobody wants to choose among. */
enum { MOST_RUNNERS_UP = 16 };

/* How many epochs of its final training the trial would get through. */
static double affordable_epochs(const Finalists *finalists, const Trial *trial) {
    const Plan *plan = &finalists->plan;
    return plan->final_seconds == UNSET
               ? INFINITY
               : plan->final_seconds / situation_epoch_seconds(&finalists->situation, trial, plan->members);
}

/* It would not get through two epochs, or a fifth of them. Networks from an earlier run need less. */
static bool is_too_slow(const Finalists *finalists, const Trial *trial) {
    const Settings *settings = finalists->situation.settings;
    double least_epochs = fmin((double)automatic_final_epochs(settings, true) / 5, settings->search.from ? 0.25 : 2);
    return affordable_epochs(finalists, trial) < least_epochs && !finalists->is_under_way(finalists->context, trial);
}

/* How many times as long as `training` the trial's final one would be. */
static double lengthening(const Finalists *finalists, const Trial *trial, const Training *training) {
    const Settings *settings = finalists->situation.settings;
    double examples = (double)finalists->situation.examples[SPLIT_TRAIN];
    double epochs = fmin((double)automatic_final_epochs(settings, settings->search.seconds != UNSET),
                         affordable_epochs(finalists, trial));
    double share = training->examples == UNSET ? 1 : fmin((double)training->examples / examples, 1);
    return fmax(epochs / (share * (double)training->epochs), 1);
}

/* By the longest training that both had. */
static bool is_shown_better(const Finalists *finalists, const Trial *trial, const Trial *safe) {
    const Situation *situation = &finalists->situation;
    int rungs = trial_full_rungs(trial) < trial_full_rungs(safe) ? trial_full_rungs(trial) : trial_full_rungs(safe);
    rungs += !rungs;
    Training training = rung_training(situation->settings, situation->examples[SPLIT_TRAIN], rungs - 1);
    SizeBonus bonus = situation->history->size_bonus;
    double cost = trial_observation(trial, rungs - 1)->cost;
    double lead = pow(lengthening(finalists, safe, &training), LEAD_POWER);
    return ranking_merit(bonus, trial, fmax(cost + situation_cost_noise(situation, cost, &training), cost * lead)) <
           ranking_merit(bonus, safe, trial_observation(safe, rungs - 1)->cost);
}

/* Among several finalists the safe design is the first or the second, which wait the least for their workers. A single
 * one has to be shown better. */
static void keep_safe_design(const Finalists *finalists, const Trial **ranking, size_t count) {
    size_t at = 0, place = finalists->plan.finalists > 1;
    while (at < count && ranking[at]->number != finalists->situation.history->safe_trial)
        at++;
    if (at == count || at <= place || (!place && is_shown_better(finalists, ranking[0], ranking[at])))
        return;
    const Trial *safe = ranking[at];
    memmove(ranking + place + 1, ranking + place, (at - place) * sizeof(Trial *));
    ranking[place] = safe;
}

static double merit_of(const Finalists *finalists, const Trial *trial) {
    const Situation *situation = &finalists->situation;
    return plan_final(situation, trial, finalists->plan.final_seconds, (Allotment){.peers = 1}).merit;
}

static int compare_merits(const void *left, const void *right, void *finalists) {
    const Trial *a = *(const Trial *const *)left, *b = *(const Trial *const *)right;
    if (!trial_full_rungs(a) != !trial_full_rungs(b))
        return trial_full_rungs(a) ? -1 : 1;
    double first = merit_of(finalists, a), second = merit_of(finalists, b);
    return (first != second ? first < second : a->number < b->number) ? -1 : 1;
}

const Trial **finalists_rank(const Finalists *finalists, size_t *count) {
    const Trial **ranking = ranking_list(finalists->situation.history, count);
    if (ranking && settings_pool(finalists->situation.settings)) {
        qsort_r(ranking, *count, sizeof(Trial *), compare_merits, (void *)finalists);
        return ranking;
    }
    const Trial **sorted = ranking ? calloc(*count + 1, sizeof(Trial *)) : NULL;
    size_t placed = 0;
    if (sorted)
        keep_safe_design(finalists, ranking, *count);
    for (int slow = 0; sorted && slow <= 1; slow++)
        for (size_t i = 0; i < *count; i++)
            if (is_too_slow(finalists, ranking[i]) == slow)
                sorted[placed++] = ranking[i];
    free(ranking);
    return sorted;
}

/* The best with at most so many MACs. One with over `wanted` goes before the others. `count` if there is none. */
static size_t best_of_size(const Trial **ranking, size_t count, int64_t most, int64_t wanted) {
    size_t best = count;
    for (size_t i = count; i-- > 0;)
        if (ranking[i]->macs <= most && (best == count || ranking[i]->macs > wanted || ranking[best]->macs <= wanted))
            best = i;
    return best;
}

/* Short trainings flatter small networks, so each size but the last keeps to its own range. */
size_t finalists_smaller(const Finalists *finalists, const Trial **ranking, size_t count, const Trial **smaller) {
    size_t found = 0;
    int64_t most = count ? ranking[0]->macs : 0, sizes = finalists->situation.settings->models;
    for (int64_t size = 1; size < sizes; size++) {
        most /= MODEL_SIZE_STEP;
        size_t at = best_of_size(ranking, count, most, size + 1 < sizes ? most / MODEL_SIZE_STEP : 0);
        if (at < count && at >= (size_t)finalists->plan.finalists && (!found || smaller[found - 1] != ranking[at]))
            smaller[found++] = ranking[at];
    }
    return found;
}

static bool has_model(const Finalists *finalists, const Final *final) {
    return final->observation.status == STATUS_TRAINED && finalists->has_model(finalists->context, final);
}

bool finalists_need_training(const Finalists *finalists, const FinalRequest *request) {
    /* What a third more members would gain. */
    const double clearly_better = 0.98;
    const History *history = finalists->situation.history;
    const Trial *trial = history_trial(history, request->trial);
    double seconds = request->training.seconds;
    double enough = seconds == UNSET ? INFINITY : seconds / CLEARLY_MORE_TIME;
    for (size_t i = 0; i < history->final_count; i++) {
        const Final *final = &history->finals[i];
        bool is_enough =
            trial_is_pooled(trial) ? request->merit >= clearly_better * final->merit : final->granted_seconds >= enough;
        if (final->trial == trial->number && is_enough && has_model(finalists, final))
            return finalists->is_under_way(finalists->context, trial);
    }
    return true;
}

/* Of a trial's models, or with 0 of all. */
static const Final *best_of(const Finalists *finalists, int64_t trial) {
    return ranking_best_final(finalists->situation.history, trial, finalists->has_model, finalists->context);
}

bool finalists_have_model(const Finalists *finalists, const Trial *trial) {
    return best_of(finalists, trial->number) != NULL;
}

static int compare_sizes(const void *left, const void *right) {
    const Final *a = *(const Final *const *)left, *b = *(const Final *const *)right;
    return (a->macs != b->macs ? a->macs < b->macs : ranking_final_beats(a, b)) ? -1 : 1;
}

const Final **finalists_models(const Finalists *finalists, size_t *count) {
    const History *history = finalists->situation.history;
    const Final **models = calloc(history->final_count + 1, sizeof(Final *));
    *count = 0;
    for (size_t i = 0; models && i < history->final_count; i++)
        if (best_of(finalists, history->finals[i].trial) == &history->finals[i])
            models[(*count)++] = &history->finals[i];
    if (!models)
        return NULL;
    qsort(models, *count, sizeof(Final *), compare_sizes);
    const Final *best_so_far = NULL;
    size_t kept = 0;
    /* Those that are left out move to the end, since they still count among the better ones. */
    for (size_t i = 0; i < *count; i++) {
        const Final *model = models[i];
        size_t better = 0;
        for (size_t other = 0; other < *count; other++)
            better += ranking_final_beats(models[other], model);
        best_so_far = !best_so_far || ranking_final_beats(model, best_so_far) ? model : best_so_far;
        if (better < MOST_RUNNERS_UP || model == best_so_far || model->test.size) {
            models[i] = models[kept];
            models[kept++] = model;
        }
    }
    *count = kept;
    return models;
}

const Final *finalists_winner(const Finalists *finalists) {
    return best_of(finalists, 0);
}

bool finalists_was_cut_short(const Finalists *finalists, const Final *final) {
    const Situation *situation = &finalists->situation;
    const Observation *seen = &final->observation;
    const Trial *trial = history_trial(situation->history, final->trial);
    if (trial_is_pooled(trial))
        return final == finalists_winner(finalists) && seen->steps < trial->first.steps;
    bool is_cut = seen->shortened && (situation->settings->final.epochs != AUTOMATIC ||
                                      seen->epochs < automatic_final_epochs(situation->settings, false));
    return is_cut && best_of(finalists, final->trial) == final && final->macs >= finalists_winner(finalists)->macs;
}

bool finalists_are_settled(const Finalists *finalists) {
    const History *history = finalists->situation.history;
    const Final *winner = finalists_winner(finalists);
    double longest = 0, grant = finalists->plan.final_seconds;
    for (size_t i = 0; i < history->final_count; i++)
        if (has_model(finalists, &history->finals[i]))
            longest = fmax(longest, history->finals[i].observation.seconds);
    if (!winner || grant == UNSET || grant >= CLEARLY_MORE_TIME * longest)
        return false;
    for (size_t i = 0; i < history->trial_end; i++)
        if (history->trials[i].number && finalists->is_under_way(finalists->context, &history->trials[i]))
            return false;
    return winner->test.offset > trial_longest(history_trial(history, history->leader))->place.offset;
}

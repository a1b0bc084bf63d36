#include "search/scheduler.h"

#include "run/ranking.h"
#include "search/plan.h"
#include "search/start.h"

#include <math.h>
#include <stdlib.h>

/* The optimizer's tickets count up from 0. A promotion's has this bit, its trial and its rung. */
#define PROMOTED (UINT64_C(1) << 63)
/* The ticket of trials that an earlier start left unfinished, which this optimizer never proposed. */
#define INTERRUPTED (UINT64_C(1) << 62)
enum { RUNG_VALUES = 8 };
_Static_assert((int)MOST_RUNGS <= (int)RUNG_VALUES, "a ticket holds any rung");

bool scheduler_open(Scheduler *scheduler, Oracle *oracle, Sampler *sampler, Error *error) {
    const Settings *settings = oracle_settings(oracle);
    *scheduler = (Scheduler){.oracle = oracle,
                             .ladder = ladder_start(settings, &oracle_history(oracle)->size_bonus,
                                                    oracle_data(oracle)->splits[SPLIT_TRAIN].count)};
    Seeds seeds;
    if (!seeds_make(settings, sampler->space, oracle_notifier(oracle), &seeds, error))
        return false;
    scheduler->optimizer = start_optimizer(settings, sampler, &seeds, error);
    if (seeds.count && settings->search.optimizer == OPTIMIZER_GUIDED && !settings->oracle.command)
        scheduler->safe_design = space_hash(sampler->space, seeds.genes);
    free(seeds.genes);
    scheduler->seeds = settings->models > 1 ? (int64_t)seeds.count : 0;
    scheduler->ladder.least_trials = settings_pool(settings) ? seeds.count : 0;
    scheduler->largest_seed = seeds.largest_size;
    /* The costliest networks go first, and the time might end before the seeds had their turn. */
    scheduler->seeds_first = settings->search.seconds != UNSET ? seeds.count : 0;
    return scheduler->optimizer != NULL;
}

void scheduler_close(Scheduler *scheduler) {
    oracle_end_search(scheduler->oracle);
    if (scheduler->optimizer)
        scheduler->optimizer->destroy(scheduler->optimizer);
    ladder_free(&scheduler->ladder);
    free(scheduler->genes);
}

static Score score_of(const Scheduler *scheduler, const Trial *trial, int rung) {
    const Observation *seen = trial_observation(trial, rung);
    SizeBonus size_bonus = oracle_history(scheduler->oracle)->size_bonus;
    bool measured = rung ? observation_is_full(seen) : seen->status == STATUS_TRAINED;
    return (Score){.cost = measured ? ranking_merit(size_bonus, trial, seen->cost) : seen->cost,
                   .measured = measured,
                   .level = trial_is_pooled(trial) ? 0 : rung};
}

/* Passes on a result for which the optimizer has no ticket. */
static bool recall(Scheduler *scheduler, const Trial *trial, int rung, Error *error) {
    if (ladder_knows(&scheduler->ladder, trial, rung))
        return true;
    if (scheduler->optimizer->recall) {
        double genes[MOST_LAYERS];
        json_auto_t *event = oracle_event(scheduler->oracle, trial->first.place, error);
        if (!event)
            return false;
        /* One that a user of the oracle gave as an architecture may lie outside the space. */
        if (space_genes_from_json(oracle_space(scheduler->oracle), json_object_get(event, "genes"), genes, &(Error){0}))
            scheduler->optimizer->recall(scheduler->optimizer, genes, score_of(scheduler, trial, rung));
    }
    return ladder_tell(&scheduler->ladder, trial, rung, error);
}

bool scheduler_tell(Scheduler *scheduler, Answer answer, Error *error) {
    if (answer.refused)
        return true;
    const Trial *trial = history_trial(oracle_history(scheduler->oracle), answer.trial);
    if (answer.ticket & (PROMOTED | INTERRUPTED))
        return recall(scheduler, trial, (int)(answer.ticket % RUNG_VALUES), error);
    scheduler->optimizer->tell(scheduler->optimizer, answer.ticket,
                               trial ? score_of(scheduler, trial, 0) : (Score){.cost = answer.cost});
    return !trial || ladder_tell(&scheduler->ladder, trial, 0, error);
}

static bool recall_all(Scheduler *scheduler, Error *error) {
    const History *history = oracle_history(scheduler->oracle);
    for (size_t i = 0; i < history->trial_end; i++)
        for (int rung = 0; rung < MOST_RUNGS; rung++)
            if (trial_observation(&history->trials[i], rung) && !recall(scheduler, &history->trials[i], rung, error))
                return false;
    return true;
}

/* A trial must not hold up the end of the run, and without any result there could be no final training. */
static void adjust_trial(void *context, const Trial *trial, Training *training) {
    const Scheduler *scheduler = context;
    const Settings *settings = oracle_settings(scheduler->oracle);
    if (trial->number > scheduler->seeds)
        ladder_set_pruning(&scheduler->ladder, trial, training);
    if (settings->search.halving == UNSET || settings->oracle.command || scheduler_has_window(scheduler))
        return;
    Situation situation = situation_of(scheduler->oracle);
    training->seconds = plan_make(&situation).trial_seconds;
}

/* Whether the proposals follow from the results alone, and not from the clock. */
static bool is_repeatable(const Scheduler *scheduler) {
    const Settings *settings = oracle_settings(scheduler->oracle);
    return scheduler->optimizer->staged || settings->search.window != UNSET ||
           (oracle_resources(scheduler->oracle).workers == 1 && settings->search.seconds == UNSET);
}

/* The first seed is the first trial of a new run. 0 if there is no safe design. */
static int64_t safe_trial(const Scheduler *scheduler) {
    const History *history = oracle_history(scheduler->oracle);
    for (size_t i = 0; scheduler->safe_design && i < history->trial_end; i++)
        if (history->trials[i].hash == scheduler->safe_design)
            return history->trials[i].number;
    return scheduler->safe_design && !history->trial_end;
}

/* A search that would come the same way again starts over, and the journal answers what was done. Any other is told
 * the stored results, and takes up the trials that were under way. */
bool scheduler_begin(Scheduler *scheduler, Error *error) {
    Oracle *oracle = scheduler->oracle;
    const History *history = oracle_history(oracle);
    int64_t trials = oracle_settings(oracle)->search.trials;
    if (!oracle_record(oracle,
                       json_pack("{ss si sb sf sI}", "event", "search", "revision", SEARCH_REVISION, "repeatable",
                                 is_repeatable(scheduler), "largest_seed", scheduler->largest_seed, "safe_trial",
                                 (json_int_t)safe_trial(scheduler)),
                       error))
        return false;
    scheduler->ladder.safe_trial = history->safe_trial;
    bool comes_again = !history->depends_on_timing && !history->retried && history->search_revision == SEARCH_REVISION;
    bool replays = comes_again || !scheduler->optimizer->recall;
    oracle_begin_search(oracle, (Steering){.most_trials = trials == UNSET ? INT64_MAX : trials,
                                           .replays = replays,
                                           .adjust = adjust_trial,
                                           .context = scheduler});
    /* Told all at once, the ladder of an optimizer without `recall` does not promote by the order of a replay. */
    bool recalls = !replays || history->depends_on_timing;
    return (!recalls || recall_all(scheduler, error)) && (replays || oracle_resume_trials(oracle, INTERRUPTED, error));
}

bool scheduler_promote(Scheduler *scheduler, double most_seconds, Move *move, Error *error) {
    Promotion promotion;
    *move = (Move){.taken = ladder_promote(&scheduler->ladder, most_seconds, &promotion)};
    if (!move->taken)
        return true;
    move->ticket = PROMOTED | ((uint64_t)promotion.trial * RUNG_VALUES + (uint64_t)promotion.rung);
    return oracle_submit_promotion(scheduler->oracle, promotion.trial, promotion.rung, move->ticket, error);
}

/* Fills `scheduler->genes` with one candidate or a stage. */
static bool ask(Scheduler *scheduler, size_t *count, uint64_t *first_ticket, Error *error) {
    const Settings *settings = oracle_settings(scheduler->oracle);
    size_t genes = (size_t)oracle_space(scheduler->oracle)->genes;
    Ask reply = ASK_READY;
    for (*count = 0; reply == ASK_READY && (scheduler->optimizer->staged || !*count); *count += reply == ASK_READY) {
        uint64_t ticket = 0;
        if (!array_reserve(&scheduler->genes, &scheduler->gene_capacity, (*count + 1) * genes, sizeof(double)))
            return fail_memory(error);
        reply = scheduler->optimizer->ask(scheduler->optimizer, scheduler->genes + *count * genes, &ticket);
        *first_ticket = *count ? *first_ticket : ticket;
    }
    if (reply == ASK_DONE) {
        int64_t most = problem_most_proposals((size_t)settings->search.population, settings->search.cycles);
        scheduler->ending = oracle_progress(scheduler->oracle).proposals < most ? END_NOTHING_NEW : END_CYCLES;
    }
    return true;
}

bool scheduler_propose(Scheduler *scheduler, Move *move, Error *error) {
    Oracle *oracle = scheduler->oracle;
    size_t count, genes = (size_t)oracle_space(oracle)->genes;
    *move = (Move){0};
    if (scheduler->ending)
        return true;
    if (!ask(scheduler, &count, &move->ticket, error))
        return false;
    if (!count)
        return true;
    size_t ahead = scheduler->seeds_first < count ? scheduler->seeds_first : count;
    scheduler->seeds_first -= ahead;
    if (!oracle_submit(oracle, scheduler->genes, ahead, move->ticket, error) ||
        !oracle_submit(oracle, scheduler->genes + ahead * genes, count - ahead, move->ticket + ahead, error))
        return false;
    Progress progress = oracle_progress(oracle);
    move->taken = true;
    move->is_new = !progress.stale_proposals;
    /* Enough to come upon the last architectures of a small space by chance. */
    int64_t patience = 20 * progress.trials + 100 * oracle_settings(oracle)->search.population + 2000;
    if (progress.out_of_trials)
        scheduler->ending = END_TRIALS;
    else if (!scheduler->ending && progress.stale_proposals > patience)
        scheduler->ending = END_NOTHING_NEW;
    return true;
}

bool scheduler_is_over(const Scheduler *scheduler, double most_seconds) {
    return scheduler->ending && oracle_is_idle(scheduler->oracle) &&
           !ladder_has_promotion(&scheduler->ladder, most_seconds);
}

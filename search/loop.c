/* A resumed search runs again from the start, and the cache answers what was done. One that runs free would not come
 * the same way twice, so it is told the stored results instead. */
#include "search/loop.h"

#include "search/budget.h"
#include "search/ladder.h"
#include "search/start.h"

#include <math.h>
#include <stdlib.h>

/* A promotion's ticket has this bit, its rung, and its trial. */
#define PROMOTED (UINT64_C(1) << 63)
enum { RUNG_VALUES = 8 };
_Static_assert((int)MOST_RUNGS <= (int)RUNG_VALUES, "a ticket holds any rung");

/* With `search.window`, a result is held back until its turn. */
typedef struct {
    int64_t turn; /* how many trials there were when it was asked for */
    bool answered;
    Answer answer;
} Held;

typedef struct {
    const Search *search;
    Oracle *oracle;
    Optimizer *optimizer;
    Ladder ladder;
    size_t seeds_first; /* how many of the next candidates go ahead of their batch */
    double *genes;
    size_t gene_capacity;
    Ending ending;
    int64_t window, turn;
    Held *held;
    size_t held_count, held_capacity;
} Loop;

static Score score_of(const Loop *loop, const Trial *trial) {
    const Outcome *outcome = &trial->outcome;
    bool measured = outcome->status == STATUS_TRAINED;
    return (Score){measured ? ladder_merit(loop->oracle, trial, outcome->cost) : outcome->cost, measured};
}

static bool tell(Loop *loop, Answer answer, Error *error) {
    if (answer.refused)
        return true;
    const Trial *trial = cache_trial(&loop->oracle->ledger.cache, answer.trial);
    if (answer.ticket & PROMOTED)
        return ladder_tell(&loop->ladder, trial, (int)(answer.ticket % RUNG_VALUES), error);
    loop->optimizer->tell(loop->optimizer, answer.ticket, trial ? score_of(loop, trial) : (Score){answer.cost, false});
    return !trial || ladder_tell(&loop->ladder, trial, 0, error);
}

static bool hold(Loop *loop, uint64_t ticket, Error *error) {
    if (!loop->window)
        return true;
    if (!array_reserve(&loop->held, &loop->held_capacity, loop->held_count + 1, sizeof(Held)))
        return fail_memory(error);
    loop->held[loop->held_count++] = (Held){loop->turn, false, {.ticket = ticket}};
    return true;
}

/* Tells what this turn may know, in the order in which it was asked for. `*ready` is whether all of that was there. */
static bool release(Loop *loop, bool *ready, Error *error) {
    size_t count = 0;
    for (;
         count < loop->held_count && loop->held[count].turn <= loop->turn - loop->window && loop->held[count].answered;
         count++)
        if (!tell(loop, loop->held[count].answer, error))
            return false;
    loop->held_count -= count;
    if (count)
        memmove(loop->held, loop->held + count, loop->held_count * sizeof(Held));
    *ready = !loop->held_count || loop->held[0].turn > loop->turn - loop->window;
    return true;
}

static bool take_answers(Loop *loop, Error *error) {
    Oracle *oracle = loop->oracle;
    for (Answer answer; oracle_take(oracle, &answer);) {
        for (size_t i = 0; i < loop->held_count; i++)
            if (loop->held[i].answer.ticket == answer.ticket)
                loop->held[i] = (Held){loop->held[i].turn, true, answer};
        if (!loop->window && !tell(loop, answer, error))
            return false;
    }
    /* Enough to come upon the last architectures of a small space by chance. */
    int64_t patience =
        20 * (int64_t)oracle->ledger.cache.count + 100 * oracle_settings(oracle)->search.population + 2000;
    if (oracle->budget_spent)
        loop->ending = END_TRIALS;
    else if (!loop->ending && oracle->ledger.proposals - oracle->last_new_proposal > patience)
        loop->ending = END_NOTHING_NEW;
    return true;
}

/* Asks for one candidate, or for a whole stage, and submits that. */
static bool propose(Loop *loop, bool *acted, Error *error) {
    Oracle *oracle = loop->oracle;
    size_t genes = (size_t)oracle->space.genes, count = 0;
    uint64_t first_ticket = 0, ticket;
    for (; loop->optimizer->staged || !count; count++) {
        if (!array_reserve(&loop->genes, &loop->gene_capacity, (count + 1) * genes, sizeof(double)))
            return fail_memory(error);
        Ask ask = loop->optimizer->ask(loop->optimizer, loop->genes + count * genes, &ticket);
        const Settings *settings = oracle_settings(oracle);
        if (ask == ASK_DONE)
            loop->ending = oracle->ledger.proposals <
                                   problem_most_proposals((size_t)settings->search.population, settings->search.cycles)
                               ? END_NOTHING_NEW
                               : END_CYCLES;
        if (ask != ASK_READY)
            break;
        first_ticket = count ? first_ticket : ticket;
    }
    size_t ahead = loop->seeds_first < count ? loop->seeds_first : count;
    loop->seeds_first -= ahead;
    *acted = count > 0;
    return !count ||
           (hold(loop, first_ticket, error) && oracle_submit(oracle, loop->genes, ahead, first_ticket, error) &&
            oracle_submit(oracle, loop->genes + ahead * genes, count - ahead, first_ticket + ahead, error));
}

/* A few candidates wait in the queue of a large farm, so that no worker waits for the optimizer. */
static bool wants_work(const Oracle *oracle) {
    const Dispatcher *dispatcher = &oracle->dispatcher;
    size_t workers = (size_t)dispatcher->health.active;
    return oracle_open_work(oracle) < workers + workers / 12 || (!dispatcher->queue.count && dispatcher->retry_count);
}

/* Takes one step, if there is one to take. */
static bool act(Loop *loop, double seconds_left, bool *acted, Error *error) {
    Oracle *oracle = loop->oracle;
    bool ready = loop->optimizer->staged || wants_work(oracle);
    *acted = false;
    if (loop->window && !release(loop, &ready, error))
        return false;
    if (!ready)
        return true;
    int64_t trial;
    int rung;
    if (ladder_promote(&loop->ladder, loop->window ? INFINITY : seconds_left, &trial, &rung)) {
        uint64_t ticket = PROMOTED | ((uint64_t)trial * RUNG_VALUES + (uint64_t)rung);
        *acted = true;
        return hold(loop, ticket, error) &&
               oracle_submit_promotion(oracle, trial, rung, ladder_training(oracle, rung), ticket, error);
    }
    int64_t last_new = oracle->last_new_proposal;
    if (!loop->ending && !propose(loop, acted, error))
        return false;
    loop->turn += loop->ending || oracle->last_new_proposal != last_new;
    *acted |= loop->held_count > 0;
    return true;
}

/* A trial must not hold up the end of the run, and without any result there could be no final training. */
static void adjust_trial(void *context, const Trial *trial, Training *training) {
    const Loop *loop = context;
    const Settings *settings = oracle_settings(loop->oracle);
    ladder_set_pruning(&loop->ladder, trial, training);
    if (settings->search.halving != UNSET && settings->search.seconds != UNSET && !settings->oracle.command &&
        !loop->window)
        training->seconds = 0.15 * settings->search.seconds;
}

static bool recall_trial(Loop *loop, Trial *trial, Error *error) {
    Oracle *oracle = loop->oracle;
    for (int rung = 0; rung < MOST_RUNGS; rung++)
        if (trial_outcome(trial, rung) && !ladder_tell(&loop->ladder, trial, rung, error))
            return false;
    if (!loop->optimizer->recall)
        return true;
    double genes[MOST_LAYERS];
    json_auto_t *event = journal_fetch(&oracle->ledger.journal, trial->outcome.place, error);
    if (event && space_genes_from_json(&oracle->space, json_object_get(event, "genes"), genes, error))
        loop->optimizer->recall(loop->optimizer, genes, score_of(loop, trial));
    return event != NULL;
}

static double seconds_left(const Loop *loop) {
    return budget_search_end(loop->oracle) - ledger_seconds(&loop->oracle->ledger);
}

static bool resume(Loop *loop, Error *error) {
    Oracle *oracle = loop->oracle;
    bool runs_free = !loop->window && !loop->optimizer->staged;
    if (!runs_free || !loop->optimizer->recall)
        oracle->ledger.proposals = 0;
    oracle->last_new_proposal = oracle->ledger.proposals;
    if (loop->search->retry_failed && !oracle_retry_failed(oracle, error))
        return false;
    while (runs_free && oracle_open_work(oracle) && seconds_left(loop) > 0)
        if (!search_wait(loop->search, PHASE_SEARCH, seconds_left(loop), error))
            return false;
    Cache *cache = &oracle->ledger.cache;
    for (size_t i = 0; runs_free && i < cache->end; i++)
        if (cache->trials[i].outcome.done && !recall_trial(loop, &cache->trials[i], error))
            return false;
    return true;
}

static bool run(Loop *loop, Error *error) {
    for (bool acted = true; acted || !loop->ending || oracle_open_work(loop->oracle);) {
        double left = seconds_left(loop);
        if (left <= 0) {
            loop->ending = END_TIME;
            break;
        }
        bool idle = !oracle_open_work(loop->oracle);
        if (!act(loop, left, &acted, error) ||
            !search_wait(loop->search, PHASE_SEARCH, acted || idle ? 0 : left, error))
            return false;
        /* The last answer may still earn a promotion. */
        acted |= loop->oracle->answer_end > 0;
        if (!take_answers(loop, error))
            return false;
    }
    return oracle_cancel(loop->oracle, error);
}

bool loop_run(const Search *search, Sampler *sampler, Ending *ending, Error *error) {
    Oracle *oracle = search->oracle;
    const Settings *settings = oracle_settings(oracle);
    Loop loop = {.search = search, .oracle = oracle, .ladder = ladder_start(oracle)};
    loop.optimizer = start_optimizer(settings, sampler, &oracle->notifier, &loop.seeds_first, error);
    if (!loop.optimizer)
        return false;
    /* The costliest networks go first, and the time might end before the seeds had their turn. */
    if (settings->search.seconds == UNSET)
        loop.seeds_first = 0;
    loop.window = settings->search.window == UNSET || loop.optimizer->staged ? 0 : settings->search.window;
    oracle->most_trials = settings->search.trials == UNSET ? INT64_MAX : settings->search.trials;
    oracle->adjust = adjust_trial;
    oracle->adjust_context = &loop;
    bool ok = resume(&loop, error) && run(&loop, error);
    oracle->adjust = NULL;
    *ending = loop.ending;
    loop.optimizer->destroy(loop.optimizer);
    ladder_free(&loop.ladder);
    free(loop.genes);
    free(loop.held);
    return ok;
}

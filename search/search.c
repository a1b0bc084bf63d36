/* The search's loop. A resumed search runs it again from the start, and the cache answers what was done. */
#include "search/search.h"

#include "search/budget.h"
#include "search/finals.h"
#include "search/start.h"

#include <math.h>
#include <stdlib.h>

#define DEFAULT_TIME "10m"

typedef enum { END_NOT_YET, END_TRIALS, END_CYCLES, END_TIME, END_NOTHING_NEW } Ending;

typedef struct {
    const Search *search;
    Optimizer *optimizer;
    size_t seeds_first; /* how many of the next candidates go ahead of their batch */
    double *genes;
    size_t gene_capacity;
    Ending ending;
} Loop;

bool search_settle(Oracle *oracle, Sampler *sampler, Error *error) {
    Settings *settings = &oracle->farm.site.settings;
    if (settings->search.seconds == UNSET && settings->search.trials == UNSET && settings->search.cycles == UNSET) {
        notify(&oracle->notifier, "no budget is given, so the run takes ten minutes (see --time and --trials)");
        if (!settings_put(settings, "search.time", json_string(DEFAULT_TIME), error))
            return false;
    }
    return sampler_start(sampler, &oracle->space, error);
}

bool search_wait(const Search *search, SearchPhase phase, double seconds, Error *error) {
    if (!oracle_work(search->oracle, seconds, NULL, 0, error))
        return false;
    if (search->progress)
        search->progress(search->context, search->oracle, phase);
    return true;
}

/* A stage goes to the oracle whole. Otherwise there is one candidate for each free worker. */
static bool propose(Loop *loop, bool *proposed, Error *error) {
    Oracle *oracle = loop->search->oracle;
    size_t genes = (size_t)oracle->space.genes, count = 0, open = oracle_open_work(oracle),
           workers = (size_t)oracle->dispatcher.health.active;
    uint64_t first_ticket = 0, ticket;
    for (; loop->optimizer->staged || open + count < workers ||
           (!count && !oracle->dispatcher.queue.count && oracle->dispatcher.retry_count);
         count++) {
        if (!array_reserve(&loop->genes, &loop->gene_capacity, (count + 1) * genes, sizeof(double)))
            return fail_memory(error);
        Ask ask = loop->optimizer->ask(loop->optimizer, loop->genes + count * genes, &ticket);
        if (ask == ASK_DONE)
            loop->ending = END_CYCLES;
        if (ask != ASK_READY)
            break;
        first_ticket = count ? first_ticket : ticket;
    }
    size_t ahead = loop->seeds_first < count ? loop->seeds_first : count;
    loop->seeds_first -= ahead;
    *proposed = count > 0;
    return !count || (oracle_submit(oracle, loop->genes, ahead, first_ticket, error) &&
                      oracle_submit(oracle, loop->genes + ahead * genes, count - ahead, first_ticket + ahead, error));
}

static void tell_answers(Loop *loop) {
    Oracle *oracle = loop->search->oracle;
    for (Answer answer; oracle_take(oracle, &answer);)
        if (!answer.refused)
            loop->optimizer->tell(loop->optimizer, answer.ticket,
                                  (Score){answer.cost, answer.status == STATUS_TRAINED});
    /* Enough to come upon the last architectures of a small space by chance. */
    int64_t patience =
        20 * (int64_t)oracle->ledger.cache.count + 100 * oracle_settings(oracle)->search.population + 2000;
    if (oracle->budget_spent)
        loop->ending = END_TRIALS;
    else if (!loop->ending && oracle->ledger.proposals - oracle->last_new_proposal > patience)
        loop->ending = END_NOTHING_NEW;
}

static bool run_loop(Loop *loop, Error *error) {
    Oracle *oracle = loop->search->oracle;
    while (!loop->ending || oracle_open_work(oracle)) {
        double left = budget_search_end(oracle) - ledger_seconds(&oracle->ledger);
        if (left <= 0) {
            loop->ending = END_TIME;
            break;
        }
        bool proposed = false;
        if ((!loop->ending && !propose(loop, &proposed, error)) ||
            !search_wait(loop->search, PHASE_SEARCH, proposed || !oracle_open_work(oracle) ? 0 : left, error))
            return false;
        tell_answers(loop);
    }
    return oracle_cancel(oracle, error);
}

static bool check_some_trained(const Oracle *oracle, Ending ending, Error *error) {
    if (oracle->ledger.best_trial)
        return true;
    if (!oracle->ledger.finished && ending == END_TIME)
        return fail(error, ERROR_FAILED, "no trial finished within search.time; run again with a larger --time");
    Buffer counts = {0};
    for (int status = 0; status < STATUS_COUNT; status++)
        if (oracle->ledger.status_counts[status])
            buffer_printf(&counts, "%s%s %s", counts.size ? ", " : "",
                          label_count(oracle->ledger.status_counts[status]).text, status_names[status]);
    error_set(error, ERROR_FAILED, "no trial was trained (%s); --retry-failed runs the failed ones again%s%s",
              counts.size ? counts.bytes : "none was feasible", oracle->last_failure.size ? ". The last was " : "",
              buffer_text(&oracle->last_failure));
    buffer_free(&counts);
    return false;
}

json_t *search_run(const Search *search, Sampler *sampler, Error *error) {
    static const char *const endings[] = {"", "search.trials is reached", "search.cycles is reached",
                                          "its share of search.time is spent", "it finds nothing new to train"};
    Oracle *oracle = search->oracle;
    const Settings *settings = oracle_settings(oracle);
    Loop loop = {.search = search};
    loop.optimizer = start_optimizer(settings, sampler, &oracle->notifier, &loop.seeds_first, error);
    if (!loop.optimizer)
        return NULL;
    /* The costliest networks go first, and the time might end before the seeds had their turn. */
    if (settings->search.seconds == UNSET)
        loop.seeds_first = 0;
    oracle->most_trials = settings->search.trials == UNSET ? INT64_MAX : settings->search.trials;
    oracle->ledger.proposals = 0;
    bool ok = (!search->retry_failed || oracle_retry_failed(oracle, error)) && run_loop(&loop, error);
    loop.optimizer->destroy(loop.optimizer);
    free(loop.genes);
    if (!ok || !check_some_trained(oracle, loop.ending, error))
        return NULL;
    notify(&oracle->notifier, "the search ends, since %s; trials: %s", endings[loop.ending],
           label_count(oracle->ledger.finished).text);
    oracle->counts_utilization = false;
    return finals_run(search, error);
}

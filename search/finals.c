#include "search/finals.h"

#include "run/result.h"
#include "search/budget.h"
#include "search/ladder.h"

#include <math.h>
#include <stdlib.h>

/* If all finalists fail, the next best get their turn, this many times in all. */
enum { MOST_ROUNDS = 3 };

typedef struct {
    const Oracle *oracle;
    const Trial *trial;
    bool too_slow;
} Contender;

static int compare_contenders(const void *left, const void *right) {
    const Contender *a = left, *b = right;
    if (a->too_slow != b->too_slow)
        return a->too_slow ? 1 : -1;
    return ladder_prefers(a->oracle, a->trial, b->trial) ? -1 : 1;
}

/* Best first, but last those that would not get through even a fifth of their epochs, or two of them. */
static size_t rank_contenders(const Oracle *oracle, double grant, Contender *contenders) {
    const Cache *cache = &oracle->ledger.cache;
    double least_epochs = fmin((double)budget_final_epochs(oracle_settings(oracle)) / 5, 2);
    size_t count = 0;
    for (const Trial *trial = cache->trials; trial < cache->trials + cache->end; trial++) {
        if (trial->outcome.done && trial->outcome.status == STATUS_TRAINED)
            contenders[count++] = (Contender){
                oracle, trial, grant != UNSET && least_epochs * budget_final_epoch_seconds(oracle, trial) > grant};
    }
    qsort(contenders, count, sizeof *contenders, compare_contenders);
    return count;
}

static bool has_model(const Ledger *ledger, size_t index) {
    return ledger->finals[index].outcome.status == STATUS_TRAINED && path_exists(ledger_model_path(ledger, index).text);
}

static bool needs_training(const Ledger *ledger, int64_t trial, double seconds) {
    for (size_t i = 0; i < ledger->final_count; i++)
        if (ledger->finals[i].trial == trial && has_model(ledger, i) &&
            ledger->finals[i].granted_seconds >= (seconds == UNSET ? INFINITY : seconds / 1.2))
            return false;
    return true;
}

/* Its index among the ledger's finals, or -1. Finalists of earlier starts take part. */
static ptrdiff_t find_winner(const Ledger *ledger) {
    ptrdiff_t winner = -1;
    for (size_t i = 0; i < ledger->final_count; i++) {
        const Final *final = &ledger->finals[i], *best = &ledger->finals[winner < 0 ? (ptrdiff_t)i : winner];
        bool better = final->outcome.cost != best->outcome.cost ? final->outcome.cost < best->outcome.cost
                                                                : final->trial < best->trial;
        if (has_model(ledger, i) && (winner < 0 || better))
            winner = (ptrdiff_t)i;
    }
    return winner;
}

static bool finish_work(const Search *search, SearchPhase phase, Error *error) {
    while (oracle_open_work(search->oracle))
        if (!search_wait(search, phase, INFINITY, error))
            return false;
    return true;
}

static bool train_round(const Search *search, const Contender *contenders, size_t count, Error *error) {
    Oracle *oracle = search->oracle;
    double grant = budget_final_grant(oracle);
    double seconds = grant == UNSET ? UNSET : grant / ceil((double)count / oracle->dispatcher.health.active);
    for (size_t i = 0; i < count; i++) {
        const Trial *trial = contenders[i].trial;
        if (!needs_training(&oracle->ledger, trial->number, seconds))
            continue;
        notify(&oracle->notifier, "final training of trial %lld (%s parameters)", (long long)trial->number,
               label_count(trial->parameters).text);
        if (!oracle_submit_final(oracle, trial->number, budget_final_training(oracle, trial, seconds), (int)count,
                                 error))
            return false;
    }
    return finish_work(search, PHASE_FINAL, error);
}

/* A finished run has its winner. Without more time, running it again trains nothing. */
static bool is_settled(const Oracle *oracle) {
    const Ledger *ledger = &oracle->ledger;
    ptrdiff_t winner = find_winner(ledger);
    const Trial *best = cache_trial(&ledger->cache, ledger->best_trial);
    double grant = budget_final_grant(oracle);
    return winner >= 0 && grant != UNSET && ledger->finals[winner].test.offset > best->outcome.place.offset &&
           grant < 1.2 * ledger->finals[winner].outcome.seconds;
}

static bool train_finalists(const Search *search, Error *error) {
    const Oracle *oracle = search->oracle;
    if (is_settled(oracle))
        return true;
    Contender *contenders = calloc(oracle->ledger.cache.count, sizeof *contenders);
    if (!contenders)
        return fail_memory(error);
    size_t count = rank_contenders(oracle, budget_final_grant(oracle), contenders),
           size = (size_t)budget_finalists(oracle);
    bool ok = true;
    for (size_t at = 0; ok && at < count && at < MOST_ROUNDS * size && (!at || find_winner(&oracle->ledger) < 0);
         at += size)
        ok = train_round(search, contenders + at, count - at < size ? count - at : size, error);
    free(contenders);
    return ok && (find_winner(&oracle->ledger) >= 0 ||
                  fail(error, ERROR_FAILED, "no finalist could be trained. The last was %s",
                       buffer_text(&oracle->last_failure)));
}

static json_t *write_result(const Oracle *oracle, const Outcome *outcome, const json_t *test, Error *error) {
    const Ledger *ledger = &oracle->ledger;
    json_auto_t *event = journal_fetch(&ledger->journal, outcome->place, error);
    Architecture winner;
    if (!event || !architecture_from_json(json_object_get(event, "architecture"), &winner, error))
        return NULL;
    Result summary = {outcome->cost,
                      outcome->accuracy,
                      test,
                      &winner,
                      oracle->space.limits,
                      oracle->farm.site.data.class_names,
                      outcome->epochs,
                      ledger->finished,
                      ledger_seconds(ledger),
                      ledger_utilization(ledger)};
    json_auto_t *result = result_to_json(&summary);
    json_object_set(result, "trial", json_object_get(event, "trial"));
    bool ok = lease_check(ledger->lease, error) &&
              json_write_file(path_join(ledger->folder.text, "best.json").text, json_object_get(event, "architecture"),
                              error) &&
              json_write_file(path_join(ledger->folder.text, "result.json").text, result, error);
    return ok ? json_incref(result) : NULL;
}

static bool copy_model(const Ledger *ledger, size_t index, Error *error) {
    Buffer model = {0};
    bool ok = lease_check(ledger->lease, error) &&
              file_read(ledger_model_path(ledger, index).text, INT32_MAX, &model, error) &&
              file_replace(path_join(ledger->folder.text, "model.safetensors").text, model.bytes, model.size, error);
    buffer_free(&model);
    return ok;
}

static const Outcome *best_outcome(const Oracle *oracle) {
    const Cache *cache = &oracle->ledger.cache;
    const Trial *best = cache_trial(cache, oracle->ledger.best_trial);
    for (const Trial *trial = cache->trials; trial < cache->trials + cache->end; trial++)
        if (ladder_reached(trial) >= 0 && ladder_prefers(oracle, trial, best))
            best = trial;
    return trial_outcome(best, ladder_longest(best));
}

json_t *finals_run(const Search *search, Error *error) {
    Oracle *oracle = search->oracle;
    const Ledger *ledger = &oracle->ledger;
    if (oracle_settings(oracle)->oracle.command)
        return write_result(oracle, best_outcome(oracle), NULL, error);
    if (!train_finalists(search, error))
        return NULL;
    size_t winner = (size_t)find_winner(ledger);
    if (!ledger->finals[winner].test.size &&
        !(oracle_submit_test(oracle, winner, error) && finish_work(search, PHASE_TEST, error)))
        return NULL;
    json_auto_t *test = journal_fetch(&ledger->journal, ledger->finals[winner].test, error);
    return test && copy_model(ledger, winner, error)
               ? write_result(oracle, &ledger->finals[winner].outcome, test, error)
               : NULL;
}

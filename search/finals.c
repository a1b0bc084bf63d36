#include "search/finals.h"

#include "run/finalist_file.h"
#include "search/delivery.h"
#include "search/finalists.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROUNDS = 3 };

static bool can_read_model(const Oracle *oracle, const Final *final, Error *error) {
    Buffer model = {0};
    bool sound = finalist_read(oracle_folder(oracle), final, &model, error);
    buffer_free(&model);
    return sound;
}

static bool has_model(const void *oracle, const Final *final) {
    return can_read_model(oracle, final, &(Error){0});
}

static bool is_under_way(const void *oracle, const Trial *trial) {
    return oracle_final_is_under_way(oracle, trial->number);
}

static void warn_of_lost_models(const Oracle *oracle) {
    const History *history = oracle_history(oracle);
    for (size_t i = 0; i < history->final_count; i++) {
        Error cause;
        if (history->finals[i].model && !can_read_model(oracle, &history->finals[i], &cause))
            notify_warning(oracle_notifier(oracle), WARNING_STORED_WORK,
                           "%s; that final training of trial %lld no longer counts", cause.message,
                           (long long)history->finals[i].trial);
    }
}

static void warn_of_training(const Oracle *oracle, const Finalists *finalists) {
    const History *history = oracle_history(oracle);
    if (oracle_progress(oracle).lost_seconds > 0)
        notify_warning(oracle_notifier(oracle), WARNING_WORKERS, "the workers stood still for %s of the run's time",
                       label_seconds(oracle_progress(oracle).lost_seconds).text);
    for (const Final *final = history->finals; final < history->finals + history->final_count; final++) {
        const Observation *seen = &final->observation;
        if (status_is_failure(seen->status) && !finalists_have_model(finalists, history_trial(history, final->trial)))
            notify_warning(oracle_notifier(oracle), WARNING_TRAINING,
                           "the final training of trial %lld failed (%s), so it could not win; see --retry-failed",
                           (long long) final->trial, status_names[seen->status]);
        if (finalists_was_cut_short(finalists, final))
            notify_warning(oracle_notifier(oracle), WARNING_TRAINING,
                           "the clock cut the final training of trial %lld%s short, after %s of %s epochs; run "
                           "again with a larger --time",
                           (long long) final->trial, final == finalists_winner(finalists) ? ", the winner," : "",
                           label_count(seen->epochs).text,
                           label_count(budget_due_epochs(finalists->budget->settings)).text);
    }
}

static bool finish_work(const Search *search, SearchPhase phase, Error *error) {
    while (oracle_open_work(search->oracle))
        if (!search_wait(search, phase, INFINITY, error))
            return false;
    return true;
}

static double grant_now(const Search *search, const Finalists *finalists) {
    return budget_final_grant(finalists->budget, oracle_progress(search->oracle).seconds);
}

static bool submit(const Search *search, const Finalists *finalists, const Trial **trials, size_t count, double grant,
                   Allotment allotment, Error *error) {
    Oracle *oracle = search->oracle;
    double seconds = grant == UNSET ? UNSET : grant / ceil((double)count / oracle_progress(oracle).active_workers);
    for (size_t i = 0; i < count; i++) {
        if (!finalists_need_training(finalists, trials[i], seconds))
            continue;
        notify(oracle_notifier(oracle), "final training of trial %lld (%s parameters)%s", (long long)trials[i]->number,
               label_count(trials[i]->parameters).text,
               !allotment.peers        ? ", as a smaller model"
               : allotment.members > 1 ? path_format(", on up to %d workers", allotment.members).text
                                       : "");
        Training training = budget_final_training(finalists->budget, trials[i], seconds);
        if (!oracle_submit_final(oracle, trials[i]->number, training, allotment, error))
            return false;
    }
    return true;
}

/* The trees need more of the time than the others. */
static bool submit_baselines(Oracle *oracle, const Budget *budget, double seconds, Error *error) {
    static const double needs[BASELINE_COUNT] = {[BASELINE_LINEAR_SVM] = 1,
                                                 [BASELINE_KNN] = 1,
                                                 [BASELINE_KMEANS] = 1,
                                                 [BASELINE_FOREST] = 2.5,
                                                 [BASELINE_BOOSTED_TREES] = 2.5};
    const json_t *wanted = budget->settings->search.baselines;
    Progress progress = oracle_progress(oracle);
    double sum = 0;
    for (BaselineKind kind = 0; kind < BASELINE_COUNT; kind++)
        sum += baselines_include(wanted, kind) ? needs[kind] : 0;
    for (BaselineKind kind = 0; kind < BASELINE_COUNT; kind++)
        if (baselines_include(wanted, kind) && !budget->history->baselines[kind].size &&
            !oracle_submit_baseline(oracle, kind, seconds * fmin(progress.active_workers * needs[kind] / sum, 1),
                                    error))
            return false;
    return true;
}

/* If all finalists of a round fail, the next best get their turn. */
static bool train_rounds(const Search *search, const Finalists *finalists, const Trial **ranking, size_t count,
                         Error *error) {
    size_t most = (size_t)finalists->budget->seating.finalists;
    bool trained = false;
    for (size_t at = 0; !trained && at < count && at < MOST_ROUNDS * most; at += most) {
        size_t size = count - at < most ? count - at : most;
        if (!submit(search, finalists, ranking + at, size, grant_now(search, finalists),
                    seating_allotment(finalists->budget->seating, (int64_t)size), error) ||
            !finish_work(search, PHASE_FINAL, error))
            return false;
        for (size_t i = at; i < at + size; i++)
            trained |= finalists_have_model(finalists, ranking[i]);
    }
    return true;
}

static bool some_final_failed(const History *history) {
    for (size_t i = 0; i < history->final_count; i++)
        if (status_is_failure(history->finals[i].observation.status))
            return true;
    return false;
}

/* The baselines and the smaller models go first where seats are scarce, so that the finalists get all that is left. A
 * run that is late, as after a long loading, gives them less or goes without. */
static bool train_finalists(const Search *search, const Finalists *finalists, Error *error) {
    const Budget *budget = finalists->budget;
    bool retries = search->retry_failed && some_final_failed(oracle_history(search->oracle));
    double now = oracle_progress(search->oracle).seconds, spare = budget_spare_seconds(budget, now);
    double baseline_seconds = budget_baseline_seconds(budget, now);
    if (!retries && finalists_are_settled(finalists, grant_now(search, finalists)))
        return submit_baselines(search->oracle, budget, baseline_seconds, error) &&
               finish_work(search, PHASE_FINAL, error);
    if (spare > 0 && !submit_baselines(search->oracle, budget, fmin(baseline_seconds, spare), error))
        return false;
    spare -= baseline_seconds;
    size_t count;
    const Trial **ranking = finalists_rank(finalists, grant_now(search, finalists), &count), *smaller[MOST_MODEL_SIZES];
    if (!ranking)
        return fail_memory(error);
    size_t smaller_count = spare > 0 ? finalists_smaller(finalists, ranking, count, smaller) : 0;
    bool ok = submit(search, finalists, smaller, smaller_count, fmin(budget_smaller_seconds(budget), spare),
                     (Allotment){0}, error) &&
              (seating_has_spare(budget->settings, budget->seating) || finish_work(search, PHASE_FINAL, error)) &&
              train_rounds(search, finalists, ranking, count, error);
    free(ranking);
    return ok;
}

/* The winner is settled by now, so the test decides nothing. A test adds no final training, so the pointers last. */
static json_t *test_and_deliver(const Search *search, const Finalists *finalists, const Final *winner, Error *error) {
    size_t count;
    const Final **models = finalists_models(finalists, &count);
    bool ok = models || fail_memory(error);
    for (size_t i = 0; ok && i < count; i++)
        ok = models[i]->test.size ||
             oracle_submit_test(search->oracle, models[i], (Allotment){.peers = (int)count}, error);
    json_t *result = ok && finish_work(search, PHASE_TEST, error)
                         ? deliver_models(search->oracle, winner, models, count, error)
                         : NULL;
    free(models);
    return result;
}

json_t *finals_run(const Search *search, Error *error) {
    Oracle *oracle = search->oracle;
    if (oracle_settings(oracle)->oracle.command)
        return deliver_leader(oracle, error);
    Budget budget = budget_of(oracle);
    Finalists finalists = {.budget = &budget, .has_model = has_model, .is_under_way = is_under_way, .context = oracle};
    warn_of_lost_models(oracle);
    if (!train_finalists(search, &finalists, error))
        return NULL;
    const Final *winner = finalists_winner(&finalists);
    if (!winner) {
        error_set(error, ERROR_FAILED, "no finalist could be trained. The last was %s",
                  oracle_progress(oracle).last_failure);
        return NULL;
    }
    warn_of_training(oracle, &finalists);
    return test_and_deliver(search, &finalists, winner, error);
}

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
                           "the clock cut the final training of trial %lld%s short, after %s epochs; run "
                           "again with a larger --time",
                           (long long) final->trial, final == finalists_winner(finalists) ? ", the winner," : "",
                           label_count(seen->epochs).text);
    }
}

static bool finish_work(const Search *search, SearchPhase phase, Error *error) {
    while (oracle_open_work(search->oracle))
        if (!search_wait(search, phase, INFINITY, error))
            return false;
    return true;
}

static void plan_anew(const Search *search, Finalists *finalists) {
    finalists->situation = situation_of(search->oracle);
    finalists->plan = plan_make(&finalists->situation);
}

static bool submit(const Search *search, const Finalists *finalists, const Trial *trial, double seconds,
                   Allotment allotment, Error *error) {
    FinalRequest request = plan_final(&finalists->situation, trial, seconds, allotment);
    if (!finalists_need_training(finalists, &request))
        return true;
    notify(oracle_notifier(search->oracle), "final training of trial %lld (%s parameters)%s", (long long)trial->number,
           label_count(trial->parameters).text,
           !allotment.peers        ? ", as a smaller model"
           : request.members > 1   ? path_format(", %d times", request.members).text
           : allotment.members > 1 ? path_format(", on up to %d workers", allotment.members).text
                                   : "");
    return oracle_submit_final(search->oracle, request, allotment, error);
}

static bool submit_smaller(const Search *search, const Finalists *finalists, const Trial **ranking, size_t count,
                           Error *error) {
    const Plan *plan = &finalists->plan;
    const Trial *smaller[MOST_MODEL_SIZES];
    double spare = plan->spare_seconds - plan->baseline_seconds;
    size_t sizes = spare > 0 ? finalists_smaller(finalists, ranking, count, smaller) : 0;
    double seconds = plan_seconds_each(&finalists->situation, fmin(plan->smaller_seconds, spare), sizes);
    for (size_t i = 0; i < sizes; i++)
        if (!submit(search, finalists, smaller[i], seconds, (Allotment){0}, error))
            return false;
    return true;
}

static bool submit_baselines(Oracle *oracle, double seconds, Error *error) {
    const json_t *wanted = oracle_settings(oracle)->search.baselines;
    BaselineInput input = baseline_input(oracle_space(oracle)->input, oracle_settings(oracle)->limits.form);
    Progress progress = oracle_progress(oracle);
    for (BaselineKind kind = 0; kind < BASELINE_COUNT; kind++) {
        double share = progress.active_workers * baselines_share(wanted, kind, input);
        if (baselines_include(wanted, kind) && !oracle_history(oracle)->baselines[kind].size &&
            !oracle_submit_baseline(oracle, kind, seconds * fmin(share, 1), error))
            return false;
    }
    return true;
}

/* If all finalists of a round fail, the next best get their turn. */
static bool train_rounds(const Search *search, Finalists *finalists, const Trial **ranking, size_t count,
                         Error *error) {
    const Situation *situation = &finalists->situation;
    bool trained = false;
    for (size_t round = 0, at = 0; !trained && at < count && round < MOST_ROUNDS; round++) {
        size_t size = (size_t)fmin((double)(count - at), finalists->plan.finalists);
        /* Finalists that take turns share evenly what the others have left. */
        if (size > (size_t)situation->workers && !finish_work(search, PHASE_FINAL, error))
            return false;
        plan_anew(search, finalists);
        double seconds = plan_seconds_each(situation, finalists->plan.final_seconds, size);
        for (size_t i = 0; i < size; i++)
            if (!submit(search, finalists, ranking[at + i], seconds,
                        plan_allotment(situation, &finalists->plan, i, size), error))
                return false;
        if (!finish_work(search, PHASE_FINAL, error))
            return false;
        while (size-- > 0)
            trained |= finalists_have_model(finalists, ranking[at++]);
    }
    return true;
}

static bool some_final_failed(const History *history) {
    for (size_t i = 0; i < history->final_count; i++)
        if (status_is_failure(history->finals[i].observation.status))
            return true;
    return false;
}

/* A run that is late, as after a long loading, gives the baselines and the smaller models less, or goes without. */
static bool train_finalists(const Search *search, Finalists *finalists, Error *error) {
    const Plan *plan = &finalists->plan;
    bool retries = search->retry_failed && some_final_failed(oracle_history(search->oracle));
    if (!retries && finalists_are_settled(finalists))
        return submit_baselines(search->oracle, plan->baseline_seconds, error) &&
               finish_work(search, PHASE_FINAL, error);
    size_t count;
    const Trial **ranking = finalists_rank(finalists, &count);
    if (!ranking)
        return fail_memory(error);
    double baseline_seconds = fmin(plan->baseline_seconds, plan->spare_seconds);
    bool ok = submit_smaller(search, finalists, ranking, count, error) &&
              (baseline_seconds <= 0 || submit_baselines(search->oracle, baseline_seconds, error)) &&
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
    Finalists finalists = {.has_model = has_model, .is_under_way = is_under_way, .context = oracle};
    plan_anew(search, &finalists);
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

/* Turns candidates into answers or into work. */
#include "oracle/master/screen.h"
#include "oracle/master/state.h"
#include "run/choices.h"
#include "run/finalist_file.h"
#include "run/rungs.h"

#include <math.h>
#include <stdlib.h>

/* `candidate` has the "genes", the "architecture" and any "choices", as a trial's event does. */
static json_t *job_of(const Oracle *oracle, const Trial *trial, Training training, const json_t *candidate,
                      Error *error) {
    json_t *choices = json_object_get(candidate, "choices");
    int64_t steps = training.steps;
    if (!choices_apply(choices, &training, error))
        return NULL;
    /* The steps that it has chosen are those of its first training. */
    training.steps = trial->first.done ? steps : training.steps;
    const Dataset *data = &oracle->farm.site.data;
    int64_t available = (int64_t)data->splits[SPLIT_TRAIN].count;
    if (available && (training.examples == UNSET || training.examples > available))
        training.examples = available;
    Label name = label_hash(trial->architecture);
    bool start = json_object_get(oracle->farm.site.earlier_models.paths, name.text);
    const json_t *layers = json_object_get(json_object_get(candidate, "architecture"), "layers");
    bool is_pretrained =
        json_object_get(json_array_get(layers, 0), "network") && oracle_settings(oracle)->search.pretrained;
    training.learning_rate *= start || is_pretrained ? WARM_RATE_SHARE : 1;
    /* Nothing would make up for the decay of weights that a frozen norm follows. */
    training.weight_decay = is_pretrained ? 0 : training.weight_decay;
    json_t *job = json_pack(
        "{sI sI sO? sO sO* so si ss*}", "trial", (json_int_t)trial->number, "seed",
        (json_int_t)architecture_seed(trial->architecture, training.seed), "genes", json_object_get(candidate, "genes"),
        "architecture", json_object_get(candidate, "architecture"), "choices", choices, "training",
        training_to_json(&training), "protocol", WORKER_PROTOCOL, "start", start ? name.text : NULL);
    if (!job)
        (void)fail_memory(error);
    if (oracle_settings(oracle)->search.pretrained)
        json_object_set_new(job, "pretrained", json_string(oracle_settings(oracle)->search.pretrained));
    if (oracle->data_path && oracle_settings(oracle)->oracle.command)
        json_object_update_new(job, json_pack("{ss sf}", "data", oracle->data_path, "validation",
                                              oracle_settings(oracle)->data.validation));
    return job;
}

/* Takes the reference to the job. */
static Work *enqueue(Oracle *oracle, WorkKind kind, const Trial *trial, json_t *job, Error *error) {
    json_auto_t *owned = job;
    if (work_is_search(kind) && settings_pool(oracle_settings(oracle)))
        json_object_set_new(job, "wants_held_out", json_true());
    Work *work = malloc(sizeof *work);
    if (work) {
        *work = (Work){.kind = kind,
                       .trial = trial->number,
                       .batch = oracle->batches,
                       .parameters = trial->parameters,
                       .macs = trial->macs,
                       .proposals = oracle->ledger.proposals};
        json_write(&work->job, owned);
        if (owned && !work->job.failed && queue_put(&oracle->dispatcher.queue, work))
            return work;
        work_free(work);
    }
    (void)fail_memory(error);
    return NULL;
}

/* A candidate as it was submitted. */
typedef struct {
    const double *genes;              /* those of its choices are always right */
    const Architecture *architecture; /* NULL if the genes say it all */
    bool is_outside;                  /* the space does not hold its layers */
} Submitted;

static bool start_trial(Oracle *oracle, CacheEntry *entry, Verdict size, Submitted submitted, Error *error) {
    const Space *space = &oracle->space;
    Architecture decoded;
    if (!submitted.architecture)
        space_decode(space, submitted.genes, &decoded);
    const Architecture *architecture = submitted.architecture ? submitted.architecture : &decoded;
    Training training = oracle_settings(oracle)->training;
    Trial trial = {.number = entry->number,
                   .architecture = architecture_hash(architecture),
                   .parameters = size.parameters,
                   .macs = size.macs};
    if (oracle->steering.adjust)
        oracle->steering.adjust(oracle->steering.context, &trial, &training);
    json_auto_t *candidate = json_pack(
        "{so? so so*}", "genes", submitted.is_outside ? NULL : json_from_numbers(submitted.genes, (size_t)space->genes),
        "architecture", architecture_to_json(architecture), "choices", space_choices(space, submitted.genes));
    json_t *job = job_of(oracle, &trial, training, candidate, error);
    entry->work = job ? enqueue(oracle, WORK_TRIAL, &trial, job, error) : NULL;
    return entry->work != NULL;
}

static bool await(Work *work, uint64_t ticket, Error *error) {
    if (!array_reserve(&work->tickets, &work->ticket_capacity, work->ticket_count + 1, sizeof ticket))
        return fail_memory(error);
    work->tickets[work->ticket_count++] = ticket;
    return true;
}

static bool answer_from_history(Oracle *oracle, const Trial *trial, int rung, uint64_t ticket, Error *error) {
    const Observation *seen = trial_observation(trial, rung);
    Answer answer = {
        .ticket = ticket, .cached = true, .status = seen->status, .cost = seen->cost, .trial = trial->number};
    return oracle_add_answer(oracle, answer, error);
}

static bool admit(Oracle *oracle, Screened screened, Submitted submitted, uint64_t ticket, Error *error) {
    Ledger *ledger = &oracle->ledger;
    CacheEntry *entry = screened.verdict.fault ? NULL : cache_find(&ledger->cache, screened.hash);
    int64_t number = entry ? entry->number : cache_next_number(&ledger->cache);
    oracle->refuses |= !screened.verdict.fault && number > oracle->steering.most_trials;
    if (oracle->refuses)
        return oracle_add_answer(oracle, (Answer){.ticket = ticket, .refused = true}, error);
    ledger->proposals++;
    if (screened.verdict.fault) {
        ledger_count_screened(ledger, screened.verdict.fault);
        return oracle_add_answer(
            oracle, (Answer){.ticket = ticket, .status = STATUS_INFEASIBLE, .cost = verdict_cost(screened.verdict)},
            error);
    }
    if (!entry)
        entry = cache_add(&ledger->cache, number, screened.hash);
    if (!entry)
        return fail_memory(error);
    if (entry->proposed)
        ledger_count_screened(ledger, FAULT_NONE);
    else
        oracle->last_new_proposal = ledger->proposals;
    entry->proposed = true;
    const Trial *known = history_trial(&ledger->history, number);
    if (known && !entry->work)
        return answer_from_history(oracle, known, 0, ticket, error);
    return (entry->work || start_trial(oracle, entry, screened.verdict, submitted, error)) &&
           await(entry->work, ticket, error);
}

bool oracle_submit(Oracle *oracle, const double *genes, size_t count, uint64_t first_ticket, Error *error) {
    Screened *results = calloc(count + 1, sizeof *results);
    if (!results)
        return fail_memory(error);
    screen(&oracle->space, genes, count, results);
    oracle->batches++;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = admit(oracle, results[i], (Submitted){.genes = genes + i * (size_t)oracle->space.genes}, first_ticket + i,
                   error);
    free(results);
    return ok;
}

bool oracle_check_architecture(const Oracle *oracle, Architecture *architecture, json_t *choices, Error *error) {
    if (architecture_has_custom_layer(architecture) && !oracle_settings(oracle)->oracle.command)
        return fail(error, ERROR_INPUT, "a custom layer needs oracle.command");
    return space_adopt(&oracle->space, choices, architecture, error);
}

/* Fills in the genes. `wanted` is as for space_encode_view. */
static Screened encode(const Space *space, const Architecture *architecture, json_t *wanted, double genes[MOST_LAYERS],
                       Submitted *submitted) {
    *submitted = (Submitted){.genes = genes,
                             .architecture = architecture,
                             .is_outside = !space_encode(space, architecture, genes, &(Error){0})};
    space_encode_view(space, architecture, wanted, genes);
    json_auto_t *choices = space_choices(space, genes);
    return screen_candidate(architecture, choices, space->limits);
}

bool oracle_submit_architecture(Oracle *oracle, const Architecture *architecture, json_t *choices, uint64_t ticket,
                                Error *error) {
    double genes[MOST_LAYERS];
    Submitted submitted;
    Screened screened = encode(&oracle->space, architecture, choices, genes, &submitted);
    oracle->batches++;
    return admit(oracle, screened, submitted, ticket, error);
}

static bool resume_trial(Oracle *oracle, CheckpointName name, uint64_t ticket, Error *error) {
    Cache *cache = &oracle->ledger.cache;
    if (name.kind != WORK_TRIAL || name.trial < 1 || name.trial > oracle->steering.most_trials ||
        cache_entry(cache, name.trial))
        return true;
    json_auto_t *header = checkpoints_header(&oracle->dispatcher.checkpoints, name);
    json_auto_t *wanted = choices_of_training(json_object_get(header, "training"));
    Architecture architecture;
    if (!architecture_from_json(json_object_get(header, "architecture"), &architecture, &(Error){0}))
        return true;
    double genes[MOST_LAYERS];
    Submitted submitted;
    Screened screened = encode(&oracle->space, &architecture, wanted, genes, &submitted);
    if (screened.verdict.fault || cache_find(cache, screened.hash))
        return true;
    oracle->batches++;
    return (cache_add(cache, name.trial, screened.hash) || fail_memory(error)) &&
           admit(oracle, screened, submitted, ticket, error);
}

bool oracle_resume_trials(Oracle *oracle, uint64_t ticket, Error *error) {
    const Checkpoints *checkpoints = &oracle->dispatcher.checkpoints;
    for (size_t i = 0; i < checkpoints->count; i++)
        if (!resume_trial(oracle, checkpoints->names[i], ticket, error))
            return false;
    return true;
}

static Work *enqueue_again(Oracle *oracle, WorkKind kind, const Trial *trial, Training training, json_t *extras,
                           Error *error) {
    json_auto_t *owned = extras;
    json_auto_t *event = journal_fetch(&oracle->ledger.journal, trial->first.place, error);
    json_t *job = event ? job_of(oracle, trial, training, event, error) : NULL;
    if (!job)
        return NULL;
    json_object_update_recursive(job, owned);
    Work *work = enqueue(oracle, kind, trial, job, error);
    if (work)
        work->proposals = json_get_integer(event, "proposals");
    return work;
}

static Work *enqueue_rung(Oracle *oracle, const Trial *trial, int rung, Error *error) {
    Training training = rung_training(oracle_settings(oracle), oracle_data(oracle)->splits[SPLIT_TRAIN].count, rung);
    if (trial->first.steps > 0)
        training.steps =
            (int64_t)fmin((double)trial->first.steps * pow((double)oracle_settings(oracle)->search.halving, rung), 1e9);
    Work *work = enqueue_again(oracle, rung ? WORK_PROMOTION : WORK_TRIAL, trial, training, NULL, error);
    if (work)
        work->rung = rung;
    if (!rung)
        cache_entry(&oracle->ledger.cache, trial->number)->work = work;
    return work;
}

bool oracle_retry_failed(Oracle *oracle, Error *error) {
    const History *history = &oracle->ledger.history;
    for (size_t i = 0; i < history->trial_end; i++)
        for (int rung = 0; rung < MOST_RUNGS; rung++) {
            const Observation *seen = trial_observation(&history->trials[i], rung);
            if (seen && status_is_failure(seen->status) && !enqueue_rung(oracle, &history->trials[i], rung, error))
                return false;
        }
    return true;
}

bool oracle_submit_promotion(Oracle *oracle, int64_t trial, int rung, uint64_t ticket, Error *error) {
    const Trial *promoted = history_trial(&oracle->ledger.history, trial);
    if (trial_observation(promoted, rung))
        return answer_from_history(oracle, promoted, rung, ticket, error);
    Work *work = enqueue_rung(oracle, promoted, rung, error);
    return work && await(work, ticket, error);
}

static bool allot(const Oracle *oracle, Work *work, Allotment allotment) {
    if (!work)
        return false;
    work->sharers = allotment.peers ? farm_sharers(&oracle->farm, allotment.peers) : 0;
    work->members = allotment.members;
    work->due = allotment.within_seconds > 0 ? ledger_seconds(&oracle->ledger) + allotment.within_seconds : 0;
    return true;
}

bool oracle_submit_final(Oracle *oracle, FinalRequest request, Allotment allotment, Error *error) {
    checkpoints_continue_plan(&oracle->dispatcher.checkpoints,
                              (CheckpointName){.kind = WORK_FINAL, .trial = request.trial}, &request.training,
                              &request.members);
    oracle->batches += allotment.peers > 0;
    json_t *extras = json_pack(
        "{s{so*} so*}", "architecture", "members", request.members > 1 ? json_integer(request.members) : NULL, "merit",
        request.training.folds || request.training.keep != KEEP_LAST ? NULL : json_real(request.merit));
    const Trial *trial = history_trial(&oracle->ledger.history, request.trial);
    json_auto_t *longest = journal_fetch(&oracle->ledger.journal, trial_longest(trial)->place, &(Error){0});
    json_object_set(extras, "logit_scale", json_object_get(longest, "logit_scale"));
    Work *work = enqueue_again(oracle, WORK_FINAL, trial, request.training, extras, error);
    return allot(oracle, work, allotment);
}

bool oracle_submit_test(Oracle *oracle, const Final *final, Allotment allotment, Error *error) {
    Buffer model = {0};
    Work *work = NULL;
    if (finalist_read(oracle_folder(oracle), final, &model, error))
        work = enqueue_again(
            oracle, WORK_TEST, history_trial(&oracle->ledger.history, final->trial), oracle_settings(oracle)->final,
            json_pack("{ss ss}", "task", "test", "name", history_model_name(final->model).text), error);
    if (work)
        work->model = model;
    else
        buffer_free(&model);
    return allot(oracle, work, allotment);
}

bool oracle_submit_baseline(Oracle *oracle, BaselineKind kind, double seconds, Error *error) {
    /* A method looks at the clock only between its steps, and a worker may have to start first. */
    const double grace_factor = 1.25, grace_seconds = 0.5;
    const Training *final = &oracle_settings(oracle)->final;
    json_t *job = json_pack("{ss si ss sf sI sb}", "task", "baseline", "trial", 0, "name", baseline_names[kind],
                            "seconds", seconds, "seed", (json_int_t) final->seed, "refit", final->refit);
    /* The queue takes the costliest first. */
    Work *work = enqueue(oracle, WORK_BASELINE, &(Trial){.macs = (int64_t)kind - BASELINE_COUNT}, job, error);
    if (work)
        work->timeout_seconds = grace_factor * seconds + grace_seconds;
    return work != NULL;
}

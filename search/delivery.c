#include "search/delivery.h"

#include "data/preview.h"
#include "run/finalist_file.h"
#include "run/result.h"

#include <string.h>

bool deliver_result(Oracle *oracle, json_t *result, Error *error) {
    json_object_set_new(result, "warnings", oracle_sum_up_warnings(oracle));
    return oracle_holds_folder(oracle, error) &&
           json_write_file(path_join(oracle_folder(oracle), "result.json").text, result, error);
}

static json_t *write_result(Oracle *oracle, const Observation *seen, const json_t *test, json_t *more, Error *error) {
    json_auto_t *event = oracle_event(oracle, seen->place, error);
    const json_t *architecture = json_object_get(event, "architecture");
    Architecture winner;
    if (!event || !architecture_from_json(architecture, &winner, error))
        return NULL;
    Progress progress = oracle_progress(oracle);
    Result summary = {.cost = seen->cost,
                      .validation_score = seen->score,
                      .test = test,
                      .training = test ? &oracle_settings(oracle)->final : &oracle_settings(oracle)->training,
                      .architecture = &winner,
                      .limits = oracle_space(oracle)->limits,
                      .task = oracle_data(oracle)->count ? oracle_data(oracle)->task
                                                         : task_of(oracle_history(oracle)->head, winner.classes),
                      .refitted = json_is_true(json_object_get(event, "refitted")),
                      .epochs = seen->epochs,
                      .trials = oracle_history(oracle)->finished,
                      .seconds = progress.seconds,
                      .utilization = progress.utilization};
    json_auto_t *result = result_to_json(&summary);
    json_object_set(result, "trial", json_object_get(event, "trial"));
    json_object_set(result, "steps", json_object_get(event, "steps"));
    json_object_set(result, "members", json_object_get(architecture, "members"));
    json_object_set(result, "choices", json_object_get(event, "choices"));
    if (oracle_settings(oracle)->search.pretrained)
        json_object_set_new(result, "pretrained", json_boolean(winner.layers->type == &pretrained_layer));
    json_object_set_new(result, "run_utilization", json_real(progress.run_utilization));
    json_object_update(result, more);
    bool ok = oracle_holds_folder(oracle, error) &&
              json_write_file(path_join(oracle_folder(oracle), "best.json").text, architecture, error) &&
              deliver_result(oracle, result, error);
    return ok ? json_incref(result) : NULL;
}

static bool copy_model(const Oracle *oracle, const Final *winner, Error *error) {
    const char *folder = oracle_folder(oracle);
    Buffer model = {0};
    bool ok = finalist_read(folder, winner, &model, error) && oracle_holds_folder(oracle, error) &&
              file_replace(path_join(folder, "model.safetensors").text, model.bytes, model.size, error);
    buffer_free(&model);
    return ok;
}

/* Unless there is none. */
static bool copy_table(const Oracle *oracle, Path name, const char *to, Error *error) {
    Path from = path_join(oracle_folder(oracle), name.text);
    Buffer table = {0};
    bool ok = !path_exists(from.text) ||
              (file_read(from.text, INT32_MAX, &table, error) &&
               file_replace(path_join(oracle_folder(oracle), to).text, table.bytes, table.size, error));
    buffer_free(&table);
    return ok;
}

static bool write_mistakes(const Oracle *oracle, const json_t *test, Error *error) {
    const Dataset *data = oracle_data(oracle);
    /* Its numbers are of the examples that were tested, which mended readers may count otherwise. */
    const char *tested = json_get_text(test, "data_fingerprint");
    if (strcmp(*tested ? tested : oracle_first_fingerprint(oracle), label_hash(data->fingerprint).text) != 0)
        return true;
    json_auto_t *list = preview_mistakes(data, json_object_get(test, "mistakes"), error);
    if (!list)
        return false;
    json_auto_t *document = json_pack("{si sO}", "format", 1, "mistakes", list);
    return json_write_file(path_join(oracle_folder(oracle), "mistakes.json").text, document, error);
}

static json_t *describe_model(const Oracle *oracle, const Final *final, bool wins, Error *error) {
    json_auto_t *event = oracle_event(oracle, final->observation.place, error);
    json_auto_t *test = event ? oracle_event(oracle, final->test, error) : NULL;
    Architecture architecture;
    if (!test || !architecture_from_json(json_object_get(event, "architecture"), &architecture, error))
        return NULL;
    const char *score = head_score(oracle_history(oracle)->head).key;
    Path validation_key = path_format("validation_%s", score), test_key = path_format("test_%s", score);
    json_t *model = json_pack(
        "{ss sI sb sf so sO? sb sO? sO?}", "model", wins ? "model.safetensors" : history_model_name(final->model).text,
        "trial", (json_int_t) final->trial, "winner", wins, "cost", final->observation.cost, validation_key.text,
        json_from_number(final->observation.score), test_key.text, json_object_get(test, test_key.text), "refitted",
        json_is_true(json_object_get(event, "refitted")), "parameters", json_object_get(event, "parameters"), "macs",
        json_object_get(event, "macs"));
    const Task *task = &oracle_data(oracle)->task;
    json_auto_t *fields = head_of(task->head)->describe_result(task, test, false);
    result_add_test_scores(model, task->head, test);
    json_object_set(model, "recall", json_object_get(fields, "recall"));
    json_object_set(model, "choices", json_object_get(event, "choices"));
    json_object_update_new(model, footprint_to_json(&architecture, oracle_space(oracle)->limits));
    return model;
}

static json_t *describe_baselines(const Oracle *oracle, Error *error) {
    static const char *const of_the_journal[] = {"event", "time", "started", "worker"};
    json_auto_t *list = json_array();
    for (BaselineKind kind = 0; kind < BASELINE_COUNT; kind++) {
        JournalPlace place = oracle_history(oracle)->baselines[kind];
        json_t *event = place.size ? oracle_event(oracle, place, error) : NULL;
        if (place.size && !event)
            return NULL;
        for (size_t i = 0; i < COUNT_OF(of_the_journal); i++)
            json_object_del(event, of_the_journal[i]);
        json_array_append_new(list, event);
    }
    return json_incref(list);
}

json_t *deliver_models(Oracle *oracle, const Final *winner, const Final **models, size_t count, Error *error) {
    json_auto_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(list, describe_model(oracle, models[i], models[i] == winner, error)) != 0)
            return NULL;
    json_auto_t *baselines = describe_baselines(oracle, error);
    json_auto_t *test = baselines ? oracle_event(oracle, winner->test, error) : NULL;
    json_auto_t *more =
        json_pack("{sI sI sO sO?}", "test_examples", (json_int_t)oracle_data(oracle)->splits[SPLIT_TEST].count,
                  "leaked_test_examples", (json_int_t)dataset_count_leaked(oracle_data(oracle), SPLIT_TEST), "models",
                  list, "baselines", baselines);
    return test && copy_model(oracle, winner, error) &&
                   copy_table(oracle, history_held_out_name(winner->trial), "held_out.csv", error) &&
                   copy_table(oracle, result_answers_name(history_model_name(winner->model).text), "tested.csv",
                              error) &&
                   write_mistakes(oracle, test, error)
               ? write_result(oracle, &winner->observation, test, more, error)
               : NULL;
}

json_t *deliver_leader(Oracle *oracle, Error *error) {
    const History *history = oracle_history(oracle);
    return write_result(oracle, trial_longest(history_trial(history, history->leader)), NULL, NULL, error);
}

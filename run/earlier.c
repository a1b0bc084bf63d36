#include "run/earlier.h"

#include "run/finalist_file.h"
#include "run/model_file.h"
#include "run/ranking.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SEEDS = 6 };

bool earlier_open(Earlier *earlier, const char *folder, Error *error) {
    if (!path_exists(folder))
        return fail(error, ERROR_INPUT, "--from: %s is gone; the run started from it, and needs it to resume", folder);
    if (!path_exists(path_join(folder, "config.json").text) ||
        !path_exists(path_join(folder, "model.safetensors").text))
        return fail(error, ERROR_INPUT, "--from: %s holds no search that has ended with a model", folder);
    return earlier_read(earlier, folder, error);
}

bool earlier_read(Earlier *earlier, const char *folder, Error *error) {
    earlier->folder = path_format("%s", folder);
    earlier->config = json_read_file(path_join(folder, "config.json").text, error);
    earlier->history.size_bonus.power = json_get_number(json_object_get(earlier->config, "search"), "size_bonus");
    return earlier->config && journal_follow(&earlier->journal, folder, history_take, &earlier->history, error);
}

void earlier_close(Earlier *earlier) {
    json_decref(earlier->config);
    journal_close(&earlier->journal);
    history_free(&earlier->history);
}

static int compare_trials(const void *left, const void *right, void *context) {
    const History *history = context;
    const Trial *a = *(const Trial *const *)left, *b = *(const Trial *const *)right;
    const Final *first = ranking_best_final(history, a->number, NULL, NULL),
                *second = ranking_best_final(history, b->number, NULL, NULL);
    if (first && second)
        return ranking_final_beats(first, second) ? -1 : 1;
    return (!first != !second ? first != NULL : ranking_prefers(history->size_bonus, a, b)) ? -1 : 1;
}

json_t *earlier_seeds(const Earlier *earlier) {
    size_t count;
    const Trial **trials = ranking_list(&earlier->history, &count);
    json_t *seeds = json_array();
    if (trials)
        qsort_r(trials, count, sizeof(Trial *), compare_trials, (void *)&earlier->history);
    for (size_t i = 0; trials && i < count && i < MOST_SEEDS; i++) {
        json_auto_t *event = journal_fetch(&earlier->journal, trials[i]->first.place, &(Error){0});
        json_t *layers = json_object_get(json_object_get(event, "architecture"), "layers"),
               *choices = json_object_get(event, "choices");
        json_array_append_new(seeds, choices ? json_pack("{sO sO}", "layers", layers, "choices", choices)
                                             : json_incref(layers));
    }
    free(trials);
    return seeds;
}

/* A refitted model has seen the validation examples, so they could not judge a training that starts from it. */
bool earlier_read_models(const Earlier *earlier, ModelTaker *take, void *context, const Notifier *notifier,
                         Error *error) {
    const History *history = &earlier->history;
    bool ok = true;
    for (const Final *final = history->finals; ok && final < history->finals + history->final_count; final++) {
        json_auto_t *event = journal_fetch(&earlier->journal, final->observation.place, &(Error){0});
        if (final != ranking_best_final(history, final->trial, NULL, NULL) ||
            json_is_true(json_object_get(event, "refitted")))
            continue;
        Buffer model = {0};
        if (finalist_read(earlier->folder.text, final, &model, error))
            ok = take(context, history_trial(history, final->trial)->architecture, &model, error);
        else
            notify_warning(notifier, WARNING_STORED_WORK, "--from: %s; that network starts without its weights",
                           error->message);
        buffer_free(&model);
    }
    return ok;
}

static json_t *reading_of(const char *path, Error *error) {
    Buffer model = {0};
    json_auto_t *header = model_file_read(path, &model, error);
    const json_t *metadata = json_object_get(header, "__metadata__");
    json_t *value = json_pack("{so so}", "front_end", json_loads(json_get_text(metadata, "preprocessing"), 0, NULL),
                              "task", json_loads(json_get_text(metadata, "task"), 0, NULL));
    buffer_free(&model);
    if (header && !value)
        error_set(error, ERROR_INPUT, "%s is damaged", path);
    return value;
}

json_t *earlier_preprocessing(const Earlier *earlier, Error *error) {
    json_t *found = reading_of(path_join(earlier->folder.text, "model.safetensors").text, error);
    bool has_ended = path_exists(path_join(earlier->folder.text, "model.safetensors").text);
    for (size_t i = 0; !found && !has_ended && i < earlier->history.final_count; i++)
        found = reading_of(
            path_join(earlier->folder.text, history_model_name(earlier->history.finals[i].model).text).text, error);
    return found;
}

#include "report/record.h"

#include "run/config.h"
#include "run/lease.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *state_of(const RunRecord *record, bool held) {
    const char *said = json_get_text(record->history.stop, "state");
    if (!record->history.stop)
        return held ? "running" : "killed";
    return strcmp(said, "done") == 0 ? "finished" : strcmp(said, "interrupted") == 0 ? "interrupted" : "failed";
}

bool record_update(RunRecord *record, const char *folder, bool just_finished, Error *error) {
    Path config = path_join(folder, "config.json"), result = path_join(folder, "result.json");
    record->folder = path_format("%s", folder);
    if (!path_exists(config.text))
        return fail(error, ERROR_INPUT, "%s is no search's folder: it has no config.json", folder);
    json_decref(record->config);
    record->config = json_read_file(config.text, error);
    if (json_get_integer(record->config, "format") > RUN_FORMAT)
        return fail(error, ERROR_INPUT, "%s is from a later release", config.text);
    record->history.size_bonus.power = json_get_number(json_object_get(record->config, "search"), "size_bonus");
    /* Asked first, since a run writes its last event before it lets go. */
    bool held = lease_is_held(folder);
    if (!record->config || !journal_follow(&record->journal, folder, history_take, &record->history, error))
        return false;
    record->state = just_finished ? "finished" : state_of(record, held);
    json_decref(record->result);
    record->result = NULL;
    if (strcmp(record->state, "finished") != 0 || !path_exists(result.text))
        return true;
    record->result = json_read_file(result.text, error);
    return record->result != NULL;
}

void record_free(RunRecord *record) {
    json_decref(record->config);
    json_decref(record->result);
    journal_close(&record->journal);
    history_free(&record->history);
}

json_t *record_winner(const RunRecord *record) {
    const History *history = &record->history;
    const Trial *winner = history_trial(history, json_get_integer(record->result, "trial"));
    for (size_t i = 0; winner && i < history->final_count; i++) {
        const Final *final = &history->finals[i];
        if (final->trial == winner->number && final->observation.cost == json_get_number(record->result, "cost"))
            return journal_fetch(&record->journal, final->observation.place, &(Error){0});
    }
    winner = winner ? winner : history_trial(history, history->leader);
    return winner ? journal_fetch(&record->journal, trial_longest(winner)->place, &(Error){0}) : NULL;
}

double record_utilization(Usage usage) {
    return usage.offered_seconds > 0 ? usage_share(usage) : NAN;
}

void record_add_layers(Buffer *out, const json_t *event) {
    size_t index;
    json_t *layer, *value;
    json_array_foreach (json_object_get(json_object_get(event, "architecture"), "layers"), index, layer) {
        bool custom = strcmp(json_get_text(layer, "type"), "custom") == 0;
        const char *key;
        buffer_printf(out, "%s%s", index ? ", " : "", json_get_text(layer, custom ? "name" : "type"));
        json_object_foreach (layer, key, value)
            if (custom ? strcmp(key, "type") != 0 && strcmp(key, "name") != 0
                       : strcmp(key, "filters") == 0 || strcmp(key, "units") == 0)
                buffer_printf(out, " %s", json_is_string(value) ? json_string_value(value) : label_json(value).text);
        if (!custom && json_object_get(layer, "filters") && json_get_integer(layer, "stride_w") > 1)
            buffer_printf(out, "/%lld", (long long)json_get_integer(layer, "stride_w"));
    }
    if (json_object_get(event, "choices"))
        buffer_add_text(out, "; ");
    record_add_choices(out, event);
}

void record_add_choices(Buffer *out, const json_t *event) {
    const char *key, *joint = "";
    json_t *value;
    json_object_foreach (json_object_get(event, "choices"), key, value) {
        buffer_printf(out, "%s%s %s", joint, key,
                      json_is_string(value) ? json_string_value(value) : label_json(value).text);
        joint = ", ";
    }
}

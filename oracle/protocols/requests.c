#include "oracle/protocols/requests.h"

static void describe_if_infeasible(const Space *space, const double *genes, const Architecture *architecture,
                                   json_t *wanted, json_t *answer) {
    Architecture decoded;
    if (genes) {
        space_decode(space, genes, &decoded);
        architecture = &decoded;
    }
    if (!architecture_check(architecture, space->limits, NULL).fault)
        return;
    json_object_update_new(answer,
                           json_pack("{sn ss sn}", "trial", "status", status_names[STATUS_INFEASIBLE], "accuracy"));
    json_object_update_new(answer, space_describe(space, architecture, genes, wanted));
    json_object_del(answer, "feasible");
}

bool requests_submit(Requests *requests, json_t *id, const double *genes, const Architecture *architecture,
                     json_t *choices, Error *error) {
    if (!requests->open)
        requests->open = json_object();
    uint64_t ticket = requests->issued++;
    json_t *answer = json_pack("{so? sb}", "id", id, "cached", false);
    if (json_object_setn_new_nocheck(requests->open, (const char *)&ticket, sizeof ticket, answer) != 0)
        return fail_memory(error);
    describe_if_infeasible(oracle_space(requests->oracle), genes, architecture, choices, answer);
    return genes ? oracle_submit(requests->oracle, genes, 1, ticket, error)
                 : oracle_submit_architecture(requests->oracle, architecture, choices, ticket, error);
}

bool requests_take(Requests *requests, json_t **taken, Error *error) {
    Answer answer;
    *taken = NULL;
    if (!oracle_take(requests->oracle, &answer))
        return true;
    json_auto_t *fields =
        json_incref(json_object_getn(requests->open, (const char *)&answer.ticket, sizeof answer.ticket));
    json_object_deln(requests->open, (const char *)&answer.ticket, sizeof answer.ticket);
    if (answer.trial) {
        const Trial *trial = history_trial(oracle_history(requests->oracle), answer.trial);
        json_t *event = oracle_event(requests->oracle, trial->first.place, error);
        if (!event)
            return false;
        json_object_del(event, "event");
        json_object_del(event, "time");
        json_object_update_new(fields, event);
        json_object_set_new(fields, "cached", json_boolean(answer.cached));
    }
    *taken = json_incref(fields);
    return true;
}

void requests_free(Requests *requests) {
    json_decref(requests->open);
    requests->open = NULL;
}

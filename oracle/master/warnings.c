/* Keeps the terminal and the journal to one list of warnings. */
#include "base/warnings.h"
#include "oracle/master/state.h"

static bool record(Oracle *oracle, json_t *warning, Error *error) {
    if (!warnings_want(oracle->ledger.history.warnings, warning))
        return true;
    json_t *event = json_pack("{ss}", "event", "warning");
    json_object_update(event, warning);
    return ledger_record(&oracle->ledger, event, error);
}

void oracle_say(void *context, WarningKind kind, const char *line) {
    Oracle *oracle = context;
    notify_warning(&oracle->users_notifier, kind, "%s", line);
    if (!oracle->started) {
        warnings_hear(&oracle->early_warnings, kind, line);
    } else if (kind != WARNING_NONE) {
        json_auto_t *warning = warning_create(kind, line);
        record(oracle, warning, &(Error){0}); /* a journal that cannot be written ends the run at its next event */
    }
}

bool oracle_join_warnings(Oracle *oracle, Error *error) {
    size_t index;
    json_t *warning;
    json_array_foreach (oracle->ledger.history.warnings, index, warning)
        if (warnings_want(oracle->early_warnings, warning))
            notify_warning(&oracle->users_notifier, warning_kind(warning), "earlier in this run: %s",
                           json_get_text(warning, "text"));
    json_array_foreach (oracle->early_warnings, index, warning)
        if (!record(oracle, warning, error))
            return false;
    return true;
}

json_t *oracle_sum_up_warnings(Oracle *oracle) {
    slow_path_tally_report(&oracle->slow_paths, &oracle->notifier);
    oracle->slow_paths = (SlowPathTally){0};
    return warnings_to_json(oracle->ledger.history.warnings);
}

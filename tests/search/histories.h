/* Makes up the history of a run, event by event. */
#pragma once

#include "run/config.h"
#include "run/history.h"
#include "tests/support/check.h"

/* `fields` is JSON with ' for ", over those of a training that ended well after one epoch of one second. */
static inline void happen(History *history, const char *kind, int trial, double cost, const char *fields) {
    static int offset;
    Error error;
    json_auto_t *event = json_pack("{ss si sf ss si sf}", "event", kind, "trial", trial, "cost", cost, "status",
                                   "trained", "epochs", 1, "seconds", 1.0);
    json_object_update_new(event, json_of(fields));
    assert_ok(history_take(history, event, (JournalPlace){.offset = ++offset, .size = 1}, &error));
}

/* Preset `modern` with nothing left to settle, one epoch for a trial, and then the assignments up to a NULL. */
static inline Settings settings_with(const char *const *assignments) {
    const char *all[24] = {"training.epochs=1", "final.candidates=1",         "search.halving=3",
                           "search.prune=true", "search.size_bonus=0",        "data.folds=1",
                           "data.limit=null",   "data.validation_limit=null", "final.models=1"};
    size_t count = 9;
    while (*assignments)
        all[count++] = *assignments++;
    Error error;
    Settings settings = {0};
    assert_ok(config_load(&(ConfigRequest){.config = "modern", .assignments = all, .assignment_count = count},
                          &settings, &error));
    return settings;
}

#define SETTINGS(...) settings_with((const char *[]){__VA_ARGS__, NULL})

/* What the files that settle "auto" share. */
#pragma once

#include "run/automatic.h"

typedef struct {
    Settings *settings;
    Circumstances circumstances;
    const json_t *open; /* the settings' values before any was settled */
    Error *error;
    bool failed;
} Settler;

/* Changes only a setting that is "auto". Takes the reference. */
static inline void settle(Settler *settler, const char *key, json_t *value) {
    if (!settler->failed && settings_is_auto(settler->settings, key))
        settler->failed = !settings_put(settler->settings, key, value, settler->error);
    else
        json_decref(value);
}

/* auto_pooled.c. If the trials are to pool their folds, settles what that needs and gives the portfolio; else NULL.
 * `*designs` then gets those that it goes by. */
json_t *settle_pooling(Settler *settler, const Space *space, json_t **designs);
/* auto_watch.c. For events, anomalies and objects. It may give the settings and the space a limit of latency. */
void settle_watch(Settler *settler, Space *space, const Notifier *notifier);

/* A finished run that a new one starts from (`search.from`). */
#pragma once

#include "run/history.h"

/* Starts zeroed. */
typedef struct {
    Path folder;
    Journal journal;
    History history;
    json_t *config;
} Earlier;

/* Close it whatever this returns. */
bool earlier_open(Earlier *earlier, const char *folder, Error *error);
/* The same for a run that need not have ended. */
bool earlier_read(Earlier *earlier, const char *folder, Error *error);
void earlier_close(Earlier *earlier);

/* For `space.seeds`: its finished models, best first, and then its best trials. */
json_t *earlier_seeds(const Earlier *earlier);
/* Gets the bytes of a model, with the hash of its architecture. */
typedef bool ModelTaker(void *context, uint64_t architecture, const Buffer *model, Error *error);
/* Of the models whose weights a training may start from. One that is damaged or gone gets a warning. */
bool earlier_read_models(const Earlier *earlier, ModelTaker *take, void *context, const Notifier *notifier,
                         Error *error);
/* How its models read their data, as "front_end" and "task"; or NULL if it has none. */
json_t *earlier_preprocessing(const Earlier *earlier, Error *error);

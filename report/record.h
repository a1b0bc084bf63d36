/* What a run folder says, read without disturbing the run. */
#pragma once

#include "run/ranking.h"

/* Starts zeroed. */
typedef struct {
    Path folder;
    Journal journal;
    History history;
    json_t *config, *result; /* the result is NULL unless the run is finished */
    const char *state;       /* running, finished, interrupted, failed or killed */
} RunRecord;

/* Reads what is new since the last call. The run's own process says `just_finished`. Free the record in any case. */
bool record_update(RunRecord *record, const char *folder, bool just_finished, Error *error);
void record_free(RunRecord *record);

/* The event of the winner's longest training, or without a result that of the best trial. NULL if
 * there is none. */
json_t *record_winner(const RunRecord *record);
/* NaN if nothing is known of it. */
double record_utilization(Usage usage);
/* Appends an event's layers in short, such as "conv 32, max_pool". */
void record_add_layers(Buffer *out, const json_t *event);
/* The same for the choices alone, of an event or a result. */
void record_add_choices(Buffer *out, const json_t *event);

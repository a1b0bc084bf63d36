/* An oracle that tells a listener how it stands. Under a launcher, rank 0 has it and the others serve it. */
#pragma once

#include "api/handles.h"
#include "oracle/oracle.h"

/* Starts zeroed but for `needs_budget`, and must not move. */
typedef struct {
    bool needs_budget;
    Oracle *oracle; /* prepared; NULL on a rank that has served and is done */
    nas_listener listener;
    json_t *early_warnings;
    double started_at, told_at;
    int64_t told_leader;
} Master;

/* `data` may be NULL with `oracle.command`. Close the master whatever this returns. */
bool master_open(Master *master, const nas_data *data, const char *folder, const nas_search_options *options,
                 Error *error);
/* Returns `ok`. Unless that is true, `error` says why the run ends. */
bool master_close(Master *master, bool ok, Error *error);
/* Whether it is time to tell of progress again. */
bool master_is_due(Master *master);
void master_tell(const Master *master, nas_message kind, double done, const char *text);
/* Tells of trials, the best so far and, if there is a budget, what is left of it. Does nothing unless that is due. */
void master_tell_trials(Master *master);

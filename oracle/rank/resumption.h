/* The data of a run that resumes. It keeps the split that it had, also where mended readers now see other examples. */
#pragma once

#include "oracle/rank/warm_start.h"

/* Starts zeroed, which is a new run's. */
typedef struct {
    Buffer stored;         /* what the folder knows of its data, in a form that can be sent to the other ranks */
    Label fingerprint;     /* by which config.json knows the data that was loaded */
    json_t *preprocessing; /* that the run is bound to since its examples have changed; or NULL */
    bool split_is_stored;
} Resumption;

/* For the master, which alone sees the folder. That may hold no run, or be NULL. */
bool resumption_read(Resumption *resumption, const char *folder, const char *path, const Notifier *notifier,
                     Error *error);
/* `from` is `search.from`. Other data than the run's is loaded too, and gets another fingerprint. */
bool resumption_load(Resumption *resumption, const char *from, const char *path, const DataOptions *options,
                     Dataset *data, EarlierModels *models, Error *error);
/* Writes splits.bin and tested.csv, unless the folder has them as they should be. */
bool resumption_store(const Resumption *resumption, const char *folder, const Dataset *data, Error *error);
void resumption_free(Resumption *resumption);

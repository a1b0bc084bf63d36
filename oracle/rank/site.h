/* What one rank has to work with: the settings, its devices, and the data. */
#pragma once

#include "oracle/rank/pretrained.h"
#include "oracle/rank/resumption.h"
#include "run/settings.h"

/* Starts zeroed, with `settings` filled in. */
typedef struct {
    Settings settings;
    json_t *devices;   /* its GPUs, or else `processor` */
    json_t *processor; /* a list of one entry that describes it; NULL if the CPU was never in question */
    bool on_gpus;
    bool may_leave_gpus;   /* `oracle.backend` was auto, and choice_settle has yet to weigh the work */
    bool may_time;         /* it is the first rank on its node, so that no two timings disturb each other */
    double speed;          /* of one worker, once the settings are settled; see run/cost.h */
    Resumption resumption; /* its `stored` is filled in before the data is read */
    Arrays arrays;         /* likewise; see DataOptions */
    EarlierModels earlier_models;
    BaseModel base; /* of `search.pretrained` */
    Dataset data;   /* empty if a user's worker reads the data itself */
} Site;

/* Asks a short-lived worker what the machine has, and settles `oracle.backend`. With `auto` it takes the GPUs if they
 * work and else says why not, unless Slurm gave the job GPUs: then that is an error. */
bool site_find_devices(Site *site, int local_rank, const Notifier *notifier, Error *error);
/* The answer of a short-lived `nas-worker BACKEND QUESTION ABOUT`, since ranks never touch CUDA themselves. */
json_t *site_ask_worker(const Site *site, BackendKind backend, const char *question, const char *about, Error *error);
/* Makes it a site of the CPU. Only while `may_leave_gpus`. */
bool site_leave_gpus(Site *site, Error *error);
/* Loads the data, and puts its shape and classes in the settings. `path` may be NULL with `oracle.command`. */
bool site_read_data(Site *site, const char *path, const Notifier *notifier, Error *error);
/* site_read_data, then choice_settle for a search. */
bool site_load_data(Site *site, const char *path, const Notifier *notifier, Error *error);
/* Settles `training.precision` and `final.precision`. `lacking_bf16` names a place without bf16, or is NULL. */
bool site_settle_precision(Site *site, const char *lacking_bf16, const Notifier *notifier, Error *error);
/* The least exact precision that the run would use on a GPU, which is the one to try it in. */
Precision site_probe_precision(const Site *site);
/* What one training may allocate if it has the first device to itself. */
int64_t site_memory_bytes(const Site *site);
bool site_has_bf16(const Site *site);
/* The fingerprint by which the run's config knows its data; NULL without a data set. */
const char *site_fingerprint(const Site *site);
/* What the master needs to know of this rank. */
json_t *site_hello(const Site *site);
void site_free(Site *site);

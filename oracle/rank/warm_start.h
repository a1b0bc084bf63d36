/* The data and the weights of a run that starts from another (`search.from`). */
#pragma once

#include "data/options.h"

/* Starts zeroed. The models are held in memory, so that the run does not depend on the earlier folder once it is under
 * way. */
typedef struct {
    json_t *paths; /* at which this rank's workers find them, by `label_hash` of their architectures */
    Buffer descriptors;
} EarlierModels;

/* Reads the data through the front end of the run in `folder`, and follows that run's split. It takes the models only
 * if they have met nothing that is held out now. */
bool warm_start_load(const char *folder, const char *path, const DataOptions *options, Dataset *data,
                     EarlierModels *models, Error *error);
void earlier_models_free(EarlierModels *models);

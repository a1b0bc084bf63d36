/* The data and the weights of a run that starts from another (`search.from`). */
#pragma once

#include "data/options.h"

/* Starts zeroed. The models are held in memory, so that the run does not depend on the earlier folder once it is under
 * way. */
typedef struct {
    json_t *paths; /* at which this rank's workers find them, by `label_hash` of their architectures */
    Buffer descriptors;
} EarlierModels;

/* A model's front end and task. Starts zeroed. */
typedef struct {
    FrontEnd front_end;
    OwnedTask task;
} Reading;

/* From what earlier_reading gives. Free it whatever this returns. */
bool reading_from_json(const json_t *value, Shape input, Reading *reading, Error *error);
void reading_free(Reading *reading);

/* Reads the data through the front end of the run in `folder`, and follows that run's split. It takes the models only
 * if they have met nothing that is held out now. */
bool heritage_load(const char *folder, const char *path, const DataOptions *options, Dataset *data,
                   EarlierModels *models, Error *error);
void earlier_models_free(EarlierModels *models);

/* The data and the space of a run that starts from a model (`search.pretrained`). */
#pragma once

#include "data/options.h"
#include "run/settings.h"

/* Starts zeroed. */
typedef struct {
    Graph *graph;
    FrontEnd front_end, features;
    Label checksum, fingerprint;
} BaseModel;

/* Has the data read as the model wants it. The options then borrow from `model`; free that whatever this returns. */
bool pretrained_follow(Settings *settings, BaseModel *model, DataOptions *options, Error *error);
/* Once "auto" is settled: adds a `pretrained` layer to the space, and if asked puts seeds with it before the others. */
bool pretrained_widen_space(Settings *settings, const BaseModel *model, bool adds_seeds, Error *error);
void pretrained_close(BaseModel *model);

/* A back end around another, for networks whose first ops are frozen. It runs those once for each example and for a few
 * changed copies of it, and trains the other ops on the results. So folds and checkpoints know nothing of it.
 * It cannot score the test split. */
#pragma once

#include "nn/backend.h"

/* Starts zeroed. It keeps the latest results, which serve all networks that start alike. */
typedef struct {
    Device device;
    Backend table;
    Device *own;
    int index;    /* that devices are opened with */
    uint64_t key; /* of what the results came from */
    Dataset results;
    float *memory;
} FrozenDevice;

/* The device to train this graph on: `own`, unless it starts with frozen products whose results fit in memory. */
Device *frozen_device(FrozenDevice *frozen, Device *own, int index, const Graph *graph);
void frozen_free(FrozenDevice *frozen);

/* A trained network with all that it takes to use it, apart from any back end. nn/model.h reads and writes its file. */
#pragma once

#include "data/front_end.h"
#include "heads/head.h"
#include "model/ranges.h"

typedef struct {
    Graph *graph;
    float *values;
    FrontEnd front_end;
    OwnedTask task;
    Range *ranges;             /* per tensor; NULL if the file has none */
    json_t *architecture;      /* the layers that a searched model came from, or NULL; nothing is worked out from it */
    uint64_t data_fingerprint; /* of the data that it was trained on; 0 if the file has none */
} Model;

static inline const Head *model_head(const Model *model) {
    return head_of(model->task.task.head);
}

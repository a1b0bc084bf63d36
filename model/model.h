/* A trained network with all that it takes to use it, apart from any back end. nn/model.h reads and writes its file. */
#pragma once

#include "base/input_form.h"
#include "data/front_end.h"
#include "heads/head.h"
#include "model/kept_scales.h"
#include "model/ranges.h"

typedef struct {
    Graph *graph;
    float *values;
    FrontEnd front_end;
    OwnedTask task;
    Range *ranges;             /* per tensor; NULL if the file has none */
    KeptScale *kept_scales;    /* per tensor; NULL unless it came from an int8 file */
    json_t *architecture;      /* the layers that a searched model came from, or NULL; nothing is worked out from it */
    Label checksum;            /* of the file that it was read from; empty if that has none */
    uint64_t data_fingerprint; /* of the data that it was trained on; 0 if the file has none */
} Model;

/* Whether in int8 its outputs are rounded to the steps that they had in the file that it came from. */
static inline bool model_rounds_outputs(const Model *model) {
    return model->kept_scales && model->kept_scales[model->graph->op_count].scale > 0;
}

/* Of its C model. */
InputForm model_form(const Model *model);

static inline const Head *model_head(const Model *model) {
    return head_of(model->task.task.head);
}

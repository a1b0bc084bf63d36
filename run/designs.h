/* The networks that a search of the "auto" space starts from. */
#pragma once

#include "encoding/feasibility.h"

/* What the designs are scaled to. */
typedef struct {
    Shape input;
    int outputs;
    Limits limits;
    bool has_all_types; /* the space is "auto" for our own trainer */
    double effort;      /* the most that there is time to train, in MACs of plain convolutions; or INFINITY */
} Brief;

/* Lists of layers, with the best guess first. They are at the limits or a little past them: a search narrows them to
 * fit. */
json_t *designs_for(Brief brief);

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

typedef struct {
    bool within_limits;
    double parameters, effort;
    double padded_effort; /* with the channels rounded up to whole vectors */
} Measured;

/* Of a list of layers. It is zeroed if they are no network for this input. */
Measured designs_measure(const json_t *layers, const Brief *brief);

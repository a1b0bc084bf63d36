/* A transform with what was fitted for it, at work on one example. */
#pragma once

#include "base/view.h"

/* What a spectrum adds to a frequency's power before the logarithm. */
extern const float transformer_spectrum_floor;

/* Starts zeroed. */
typedef struct {
    Transform kind;
    Shape features, input;  /* before and after */
    float *mean, *scale;    /* per channel of the features, as they would be standardized */
    bool *is_binned;        /* likewise */
    float *knots;           /* [binned feature][bins + 1], rising */
    float *taper, *cosines; /* of a spectrum: see data/views/spectrum.h */
} Transformer;

/* From a front end's "transform": "mean", "scale", and for bins "knots", with a list or null for each feature. Fails
 * if that does not fit the view. Free it whatever this returns. */
bool transformer_read(const json_t *description, View view, Transformer *transformer, Error *error);
void transformer_free(Transformer *transformer);

/* The floats that one channel takes while it is worked on. */
size_t transformer_room(const Transformer *transformer);
/* From scaled features to what a Dataset holds. */
void transformer_apply(const Transformer *transformer, const float *features, float *room, float *input);

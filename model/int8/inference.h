/* What an exported int8 model does, on this machine and with the same bits: the front end, the layers and the head. */
#pragma once

#include "model/int8/chip.h"
#include "model/int8/runtime/floats.h"

/* Starts zeroed. */
typedef struct {
    const Model *model; /* borrowed */
    Quantized quantized;
    Chip chip;
    InputChannel *channels; /* unused if the model takes bytes */
    ValueForm value_form;
} Int8Model;

/* See `quantize`. Free the result whatever this returns. */
bool int8_model_create(Int8Model *int8, const Model *model, const Range *ranges, GridRule rule, Error *error);
void int8_model_free(Int8Model *int8);

/* Takes features in the user's units, and gives what `model_predict` gives. False if memory runs out. */
bool int8_model_predict(const Int8Model *int8, const double *features, float *scores, int *answer);
/* The output layer's values for each row, as a back end's `infer` gives them. */
bool int8_model_infer(const Int8Model *int8, const Dataset *data, Split split, int threads, float *outputs,
                      Error *error);
/* Turns one row of those into scores, in place, and returns the answer. */
int int8_model_way_out(const Int8Model *int8, float *scores);
/* A feature less its origin and over its unit, as `read_rows` in templates/numbers.in has it. */
float feature_in_units(const Scaling *scaling, double feature, bool doubles);
/* The features that became this row of a data set. */
void features_of_row(const FrontEnd *front_end, const Dataset *data, uint32_t row, double *features);

/* The int8 input of a model whose front end has a transform. That works on floats, and only its result is quantized. */
#pragma once

#include "model/int8/inference.h"
#include "model/int8/runtime/feature.h"

Feature feature_of(const FrontEnd *front_end, int channel);
/* As the C model does it. False if memory runs out. */
bool int8_read_transformed(const Int8Model *int8, const double *features, int8_t *out);

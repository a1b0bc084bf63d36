/* The space that "auto" stands for. It depends on the input and on the limits. */
#pragma once

#include "encoding/feasibility.h"

int auto_space_layers(Shape input);
json_t *auto_space_types(Shape input, Limits limits);
/* Designs that are known to do well, at their largest: a search shrinks them to fit. */
json_t *auto_space_seeds(Shape input, Limits limits);

/* The space that "auto" stands for. It depends on the input and on the limits. */
#pragma once

#include "encoding/feasibility.h"

/* The widths and the designs are written for this many parameters. */
#define BASE_PARAMETERS 150000.0

static inline bool is_sequence(Shape input) {
    return input.height == 1;
}

/* How often a large input is halved before the design proper. */
int auto_space_halvings(Shape input);
int auto_space_layers(Shape input);
/* A user's worker is not given the types that it may never have heard of. Those are the last, and have hard swish. */
json_t *auto_space_types(Shape input, Limits limits, bool for_our_trainer);

/* About the most that the limits allow: an int8 model takes a byte of flash for each. */
double auto_space_parameters(Limits limits);
/* How much wider than for BASE_PARAMETERS the layers may be. */
double auto_space_width_scale(Limits limits);

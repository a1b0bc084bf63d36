/* The table of activations. A row makes a member of `Activation` and a choice for a layer's "activation" field.
 * Switches over `Activation` have no default, so the compiler then lists the places that need its arithmetic. */
#pragma once

#include <stdbool.h>

/* A row has the member, its name in files, its reach, and whether it dips. The reach is how far from 0 an input must be
 * for the output to change by less than half a step of int8 from there on. One that dips gives the same output for two
 * inputs, so the backward pass must take its slope from the input. Add at the end only: stored hashes hold the
 * positions. */
#define EACH_ACTIVATION(ROW)                                 \
    ROW(ACTIVATION_LINEAR, "linear", INFINITY, false)        \
    ROW(ACTIVATION_RELU, "relu", INFINITY, false)            \
    ROW(ACTIVATION_SIGMOID, "sigmoid", 6.5f, false)          \
    ROW(ACTIVATION_TANH, "tanh", 3.25f, false)               \
    ROW(ACTIVATION_HARD_SWISH, "hard_swish", INFINITY, true) \
    ROW(ACTIVATION_RELU6, "relu6", 6.0f, false)

#define ACTIVATION_MEMBER(member, ...) member,
typedef enum { EACH_ACTIVATION(ACTIVATION_MEMBER) } Activation;

#define ACTIVATION_DIPS(member, name, reach, dips) | (unsigned)(dips) << (member)
enum { DIPPING_ACTIVATIONS = 0 EACH_ACTIVATION(ACTIVATION_DIPS) }; /* a bit for each */

/* A backward pass finds a relu6's output by undoing the dropout after it, which may leave a 6 a little less. */
#define RELU6_FLAT_FROM 5.999998f

/* In the table's order, and then NULL. */
extern const char *const activation_names[];
extern const float activation_reaches[];

/* The plain definition, from which ranges are measured and int8 tables are filled. */
double activation_value(Activation activation, double x);

#include "encoding/activations.h"

#include <math.h>
#include <stddef.h>

#define ACTIVATION_NAME(member, name, ...) name,
const char *const activation_names[] = {EACH_ACTIVATION(ACTIVATION_NAME) NULL};

#define ACTIVATION_REACH(member, name, reach, ...) reach,
const float activation_reaches[] = {EACH_ACTIVATION(ACTIVATION_REACH)};

double activation_value(Activation activation, double x) {
    switch (activation) {
    case ACTIVATION_LINEAR:
        break;
    case ACTIVATION_RELU:
        return fmax(x, 0);
    case ACTIVATION_RELU6:
        return fmin(fmax(x, 0), 6);
    case ACTIVATION_SIGMOID:
        return 1 / (1 + exp(-x));
    case ACTIVATION_TANH:
        return tanh(x);
    case ACTIVATION_HARD_SWISH:
        return x * fmin(fmax(x / 6 + 0.5, 0), 1);
    }
    return x;
}

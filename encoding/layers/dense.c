#include "encoding/layer.h"

enum { UNITS, ACTIVATION };

static Tensor lower(Lowering *lowering, Tensor x, const double *values) {
    if (lowering->layer == 0 && !x.shape.flat)
        lowering->fault = FAULT_DENSE_FIRST;
    return lower_activation(lowering, lower_dense(lowering, x, (int)values[UNITS]), (Activation)values[ACTIVATION]);
}

const LayerType dense_layer = {.name = "dense", .fields = {COUNT_FIELD("units"), ACTIVATION_FIELD}, .lower = lower};

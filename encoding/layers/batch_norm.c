#include "encoding/layer.h"

static Tensor lower(Lowering *lowering, Tensor x, const double *values) {
    (void)values;
    return lower_norm(lowering, x);
}

const LayerType batch_norm_layer = {.name = "batch_norm", .lower = lower};

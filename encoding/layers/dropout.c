#include "encoding/layer.h"

static Tensor lower(Lowering *lowering, Tensor x, const double *values) {
    return lower_dropout(lowering, x, values[0]);
}

const LayerType dropout_layer = {
    .name = "dropout", .fields = {{"rate", FIELD_SHARE, REQUIRED, NULL, NULL}}, .lower = lower};

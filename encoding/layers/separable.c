#include "encoding/layer.h"

enum { FILTERS, WINDOW, ACTIVATION = WINDOW + 4 };

static Tensor lower(Lowering *lowering, Tensor x, const double *values) {
    x = lower_depthwise(lowering, x, window_from(values + WINDOW));
    x = lower_activation(lowering, lower_norm(lowering, x), (Activation)values[ACTIVATION]);
    x = lower_conv(lowering, x, (int)values[FILTERS], window_of(1, 1, 1, 1), PADDING_VALID, WITHOUT_BIAS);
    return lower_activation(lowering, lower_norm(lowering, x), (Activation)values[ACTIVATION]);
}

const LayerType separable_layer = {
    .name = "separable", .fields = {COUNT_FIELD("filters"), WINDOW_FIELDS, BLOCK_ACTIVATION_FIELD}, .lower = lower};

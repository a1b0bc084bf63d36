#include "encoding/layer.h"

enum { FILTERS, STRIDE_H, STRIDE_W, ACTIVATION };

static Tensor lower(Lowering *lowering, Tensor x, const double *values) {
    int filters = (int)values[FILTERS], stride_h = (int)values[STRIDE_H], stride_w = (int)values[STRIDE_W];
    /* The shortcut comes first, so that the last norm, the add and the ReLU are neighbours and can be fused. */
    Tensor shortcut = x;
    if (filters != x.shape.channels || stride_h != 1 || stride_w != 1)
        shortcut = lower_conv(lowering, x, filters, window_of(1, 1, stride_h, stride_w), PADDING_VALID, WITH_BIAS);
    x = lower_conv(lowering, x, filters, window_of(3, 3, stride_h, stride_w), PADDING_SAME, WITHOUT_BIAS);
    x = lower_activation(lowering, lower_norm(lowering, x), (Activation)values[ACTIVATION]);
    x = lower_conv(lowering, x, filters, window_of(3, 3, 1, 1), PADDING_SAME, WITHOUT_BIAS);
    x = lower_add(lowering, lower_norm(lowering, x), shortcut);
    return lower_activation(lowering, x, (Activation)values[ACTIVATION]);
}

const LayerType residual_layer = {.name = "residual",
                                  .fields = {COUNT_FIELD("filters"), AXIS_FIELDS("stride"), BLOCK_ACTIVATION_FIELD},
                                  .lower = lower};

/* A stage of MobileNetV2's inverted residual blocks (Sandler et al., 2018). The expansion is of the filters and not of
 * the input's channels, so that a layer's width is its own business. */
#include "encoding/layer.h"

#include <math.h>

enum { FILTERS, WINDOW, EXPANSION = WINDOW + 4, REPEATS, ACTIVATION };

static Tensor mix_channels(Lowering *lowering, Tensor x, int filters) {
    return lower_norm(lowering, lower_conv(lowering, x, filters, window_of(1, 1, 1, 1), PADDING_VALID, WITHOUT_BIAS));
}

static Tensor lower_block(Lowering *lowering, Tensor x, Window window, const double *values) {
    Activation activation = (Activation)values[ACTIVATION];
    int filters = (int)values[FILTERS], wide = (int)fmin(values[EXPANSION] * filters, INT32_MAX);
    Tensor y = values[EXPANSION] > 1 ? lower_activation(lowering, mix_channels(lowering, x, wide), activation) : x;
    y = lower_activation(lowering, lower_norm(lowering, lower_depthwise(lowering, y, window)), activation);
    y = mix_channels(lowering, y, filters);
    bool keeps_shape = filters == x.shape.channels && window.stride_h == 1 && window.stride_w == 1;
    return keeps_shape ? lower_add(lowering, y, x) : y;
}

static Tensor lower(Lowering *lowering, Tensor x, const double *values) {
    Window window = window_from(values + WINDOW);
    for (int block = 0; block < (int)values[REPEATS] && !lowering->fault; block++) {
        x = lower_block(lowering, x, window, values);
        window.stride_h = window.stride_w = 1;
    }
    return x;
}

const LayerType inverted_layer = {
    .name = "inverted",
    .fields = {COUNT_FIELD("filters"),
               WINDOW_FIELDS,
               {.name = "expansion", .kind = FIELD_COUNT, .fallback = 2},
               {.name = "repeats", .kind = FIELD_COUNT, .fallback = 1},
               BLOCK_ACTIVATION_FIELD},
    .lower = lower,
};

#include "encoding/layer.h"

enum { FILTERS, WINDOW, PADDING = WINDOW + 4, ACTIVATION, BATCH_NORM };

const char *const padding_names[] = {"valid", "same", NULL};

static Tensor lower(Lowering *lowering, Tensor x, const double *values) {
    bool normed = values[BATCH_NORM] != 0;
    x = lower_conv(lowering, x, (int)values[FILTERS], window_from(values + WINDOW), (Padding)values[PADDING],
                   normed ? WITHOUT_BIAS : WITH_BIAS);
    if (normed)
        x = lower_norm(lowering, x);
    return lower_activation(lowering, x, (Activation)values[ACTIVATION]);
}

const LayerType conv_layer = {
    .name = "conv",
    .fields = {COUNT_FIELD("filters"),
               WINDOW_FIELDS,
               PADDING_FIELD,
               ACTIVATION_FIELD,
               {.name = "batch_norm", .kind = FIELD_FLAG, .fallback = false}},
    .lower = lower,
};

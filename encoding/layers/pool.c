#include "encoding/layer.h"

static Tensor lower_max(Lowering *lowering, Tensor x, const double *values) {
    return lower_pool(lowering, x, OP_MAX_POOL, window_from(values));
}

static Tensor lower_average(Lowering *lowering, Tensor x, const double *values) {
    return lower_pool(lowering, x, OP_AVG_POOL, window_from(values));
}

static Tensor lower_global(Lowering *lowering, Tensor x, const double *values) {
    (void)values;
    x = lower_pool(lowering, x, OP_AVG_POOL, window_of(x.shape.height, x.shape.width, 1, 1));
    x.shape.flat = true;
    return x;
}

const LayerType max_pool_layer = {.name = "max_pool", .fields = {WINDOW_FIELDS}, .lower = lower_max};
const LayerType avg_pool_layer = {.name = "avg_pool", .fields = {WINDOW_FIELDS}, .lower = lower_average};
const LayerType global_avg_pool_layer = {.name = "global_avg_pool", .lower = lower_global};

#include "nn/cpu/kernels/vector.h"

const Kernels KERNEL(kernels) = {
    .name = ISA_NAME,
    .lanes = LANES,
    .winograd = KERNEL(winograd),
    .line = KERNEL(line),
    .product = KERNEL(product),
    .depthwise = KERNEL(depthwise),
    .depthwise_weights = KERNEL(depthwise_weights),
#ifdef __AVX512BF16__
    .paired_product = KERNEL(paired_product),
#endif
    .pair = KERNEL(pair),
    .transpose = KERNEL(transpose),
    .pointwise = KERNEL(pointwise),
    .pointwise_backward = KERNEL(pointwise_backward),
    .deviation_sums = KERNEL(deviation_sums),
    .norm_backward = KERNEL(norm_backward),
    .exponentials = KERNEL(exponentials),
    .pool = KERNEL(pool),
    .pool_backward = KERNEL(pool_backward),
    .gather = KERNEL(gather),
    .distort = KERNEL(distort),
    .mix = KERNEL(mix),
    .add = KERNEL(add),
    .adamw = KERNEL(adamw),
    .nesterov = KERNEL(nesterov),
    .to_bf16 = KERNEL(to_bf16),
};

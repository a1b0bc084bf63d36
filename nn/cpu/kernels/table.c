#include "nn/cpu/kernels/vector.h"

const Kernels KERNEL(kernels) = {
    .name = ISA_NAME,
    .lanes = LANES,
    .winograd = KERNEL(winograd),
    .product = KERNEL(product),
    .depthwise_product = KERNEL(depthwise_product),

#ifdef __AVX512BF16__
    .paired_product = KERNEL(paired_product),
#endif
    .pair = KERNEL(pair),
    .transpose = KERNEL(transpose),
    .apply = KERNEL(apply),
    .unapply = KERNEL(unapply),
    .moments = KERNEL(moments),
    .blend = KERNEL(blend),
    .pool = KERNEL(pool),
    .unpool = KERNEL(unpool),
    .gather = KERNEL(gather),
    .add = KERNEL(add),
    .adam = KERNEL(adam),
    .to_bf16 = KERNEL(to_bf16),
};

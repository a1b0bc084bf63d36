/* The calls that differ between oneDNN 2 and 3. */
#pragma once

#include "nn/cpu/convolution.h"

#include <dnnl.h>

#if DNNL_VERSION_MAJOR >= 3
typedef const_dnnl_memory_desc_t Layout;
#else
typedef const dnnl_memory_desc_t *Layout;
#endif

/* Leaves the choice of the weights' layout to oneDNN, and the scratchpad to the caller. Results are fp32. */
dnnl_status_t onednn_describe(const PassRequest *request, dnnl_engine_t engine, dnnl_primitive_desc_t *description);
/* A memory without a buffer, in the layout of our weights. */
dnnl_status_t onednn_our_weights(const Convolution *convolution, dnnl_engine_t engine, dnnl_memory_t *memory);

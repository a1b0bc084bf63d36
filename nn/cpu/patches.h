/* Turns a convolution into matrix products that need no padded copy and multiply no padding.
 *
 * Pixels that the same taps of the kernel reach form one patch: the interior, each edge, each corner, and for the
 * input's gradient each phase of the stride. A patch lists its pixels, over all images of the tile, and its taps. */
#pragma once

#include "nn/cpu/convolution.h"

typedef struct {
    Patch *patches;
    Link *links;
    size_t count;
} Patches;

/* `weight_stride` is that of the weights that the pass reads or writes; PASS_DATA reads [tap][output][input].
 * Free the patches whatever this returns. */
bool patches_build(const PassRequest *request, int weight_stride, Patches *patches);
void patches_free(Patches *patches);

/* Upper estimates. */
double patches_count(const Convolution *convolution, PassKind kind);
double patches_bytes(const Convolution *convolution, int images);

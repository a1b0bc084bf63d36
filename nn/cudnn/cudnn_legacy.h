/* One pass of a convolution through cuDNN's legacy API, which is deprecated but quick to set up for new shapes. */
#pragma once

#include "nn/cudnn/device.h"
#include "nn/tasks.h"

enum { MOST_CANDIDATES = 16 };

typedef struct {
    int algorithm;
    cudnnMathType_t math;
    size_t workspace_bytes;
} Candidate;

typedef struct {
    PassKind kind;
    cudnnTensorDescriptor_t x, y;
    cudnnFilterDescriptor_t filter;
    cudnnConvolutionDescriptor_t convolution;
    Candidate candidates[MOST_CANDIDATES]; /* deterministic ones, in the order of cuDNN's heuristics */
    int count, chosen;                     /* none is left when `chosen` reaches `count` */
    size_t workspace_bytes;                /* enough for any of them */
} LegacyPass;

/* `in` includes any odd pixel of padding, so that the rest is symmetric. Having no candidate is no error.
 * The pass starts zeroed; close it whatever this returns. */
bool legacy_open(LegacyPass *pass, Gpu *gpu, const Op *op, Shape in, PassKind kind, const NetworkOptions *options,
                 Error *error);
/* Runs the chosen candidate. The operands are as in PassKind. */
cudnnStatus_t legacy_run(const LegacyPass *pass, const Gpu *gpu, const float *a, const float *b, float *c,
                         void *workspace);
void legacy_close(LegacyPass *pass, Gpu *gpu);

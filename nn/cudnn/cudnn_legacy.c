#include "nn/cudnn/cudnn_legacy.h"

/* A constant, and not what is free, so that the choice and with it the results repeat. */
#define MOST_WORKSPACE_BYTES ((size_t)256 << 20)

typedef struct {
    int algorithm;
    cudnnMathType_t math;
    bool usable;
} Hint;

static bool create_descriptors(LegacyPass *pass, Error *error) {
    return CUDNN(cudnnCreateTensorDescriptor(&pass->x)) && CUDNN(cudnnCreateTensorDescriptor(&pass->y)) &&
           CUDNN(cudnnCreateFilterDescriptor(&pass->filter)) &&
           CUDNN(cudnnCreateConvolutionDescriptor(&pass->convolution));
}

/* False if cuDNN cannot describe this shape. Sizes are given as (n, c, h, w) whatever the layout. */
static bool describe(LegacyPass *pass, const Op *op, Shape in, int batch, cudnnMathType_t math, Error *error) {
    Window w = op->window;
    Shape out = op->out;
    int n, c, height, width;
    return CUDNN(cudnnSetTensor4dDescriptor(pass->x, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, batch, in.channels, in.height,
                                            in.width)) &&
           CUDNN(cudnnSetTensor4dDescriptor(pass->y, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, batch, out.channels,
                                            out.height, out.width)) &&
           CUDNN(cudnnSetFilter4dDescriptor(pass->filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC, out.channels,
                                            in.channels, w.kernel_h, w.kernel_w)) &&
           CUDNN(cudnnSetConvolution2dDescriptor(pass->convolution, w.pad_top, w.pad_left, w.stride_h, w.stride_w, 1, 1,
                                                 CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT)) &&
           CUDNN(cudnnSetConvolutionMathType(pass->convolution, math)) &&
           CUDNN(cudnnGetConvolution2dForwardOutputDim(pass->convolution, pass->x, pass->filter, &n, &c, &height,
                                                       &width)) &&
           height == out.height && width == out.width;
}

#define COPY_HINTS(results)                                                                                    \
    for (int i = 0; status == CUDNN_STATUS_SUCCESS && i < count; i++)                                          \
        hints[i] = (Hint) {                                                                                    \
            (int)(results)[i].algo, (results)[i].mathType,                                                     \
                (results)[i].status == CUDNN_STATUS_SUCCESS && (results)[i].determinism == CUDNN_DETERMINISTIC \
        }

static int ask_heuristics(const LegacyPass *pass, cudnnHandle_t cudnn, Hint hints[MOST_CANDIDATES]) {
    int count = 0;
    cudnnStatus_t status;
    if (pass->kind == PASS_FORWARD) {
        cudnnConvolutionFwdAlgoPerf_t results[MOST_CANDIDATES];
        status = cudnnGetConvolutionForwardAlgorithm_v7(cudnn, pass->x, pass->filter, pass->convolution, pass->y,
                                                        MOST_CANDIDATES, &count, results);
        COPY_HINTS(results);
    } else if (pass->kind == PASS_DATA) {
        cudnnConvolutionBwdDataAlgoPerf_t results[MOST_CANDIDATES];
        status = cudnnGetConvolutionBackwardDataAlgorithm_v7(cudnn, pass->filter, pass->y, pass->convolution, pass->x,
                                                             MOST_CANDIDATES, &count, results);
        COPY_HINTS(results);
    } else {
        cudnnConvolutionBwdFilterAlgoPerf_t results[MOST_CANDIDATES];
        status = cudnnGetConvolutionBackwardFilterAlgorithm_v7(cudnn, pass->x, pass->y, pass->convolution, pass->filter,
                                                               MOST_CANDIDATES, &count, results);
        COPY_HINTS(results);
    }
    return status == CUDNN_STATUS_SUCCESS ? count : 0;
}

/* These use atomics. A hint speaks only for its own math type, which we may change. */
static bool is_known_to_vary(PassKind kind, int algorithm) {
    if (kind == PASS_WEIGHTS)
        return algorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0 || algorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3;
    return kind == PASS_DATA && algorithm == CUDNN_CONVOLUTION_BWD_DATA_ALGO_0;
}

static cudnnStatus_t ask_workspace(const LegacyPass *pass, cudnnHandle_t cudnn, Candidate *c) {
    cudnnStatus_t status = cudnnSetConvolutionMathType(pass->convolution, c->math);
    if (status != CUDNN_STATUS_SUCCESS)
        return status;
    if (pass->kind == PASS_FORWARD)
        return cudnnGetConvolutionForwardWorkspaceSize(cudnn, pass->x, pass->filter, pass->convolution, pass->y,
                                                       (cudnnConvolutionFwdAlgo_t)c->algorithm, &c->workspace_bytes);
    if (pass->kind == PASS_DATA)
        return cudnnGetConvolutionBackwardDataWorkspaceSize(cudnn, pass->filter, pass->y, pass->convolution, pass->x,
                                                            (cudnnConvolutionBwdDataAlgo_t)c->algorithm,
                                                            &c->workspace_bytes);
    return cudnnGetConvolutionBackwardFilterWorkspaceSize(cudnn, pass->x, pass->y, pass->convolution, pass->filter,
                                                          (cudnnConvolutionBwdFilterAlgo_t)c->algorithm,
                                                          &c->workspace_bytes);
}

bool legacy_open(LegacyPass *pass, Gpu *gpu, const Op *op, Shape in, PassKind kind, const NetworkOptions *options,
                 Error *error) {
    pass->kind = kind;
    if (!create_descriptors(pass, error))
        return false;
    /* TF32 is on unless CUDNN_FMA_MATH is set, and the type that allows conversion would go down to fp16. */
    cudnnMathType_t plain = options->precision == PRECISION_FP32 ? CUDNN_FMA_MATH : CUDNN_DEFAULT_MATH;
    Hint hints[MOST_CANDIDATES];
    int count = describe(pass, op, in, options->batch, plain, error) ? ask_heuristics(pass, gpu->cudnn, hints) : 0;
    for (int i = 0; i < count; i++) {
        bool keeps_math = plain != CUDNN_FMA_MATH && hints[i].math != CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION;
        Candidate candidate = {hints[i].algorithm, keeps_math ? hints[i].math : plain, 0};
        if (!hints[i].usable || is_known_to_vary(kind, candidate.algorithm) ||
            ask_workspace(pass, gpu->cudnn, &candidate) != CUDNN_STATUS_SUCCESS ||
            candidate.workspace_bytes > MOST_WORKSPACE_BYTES)
            continue;
        pass->candidates[pass->count++] = candidate;
        if (candidate.workspace_bytes > pass->workspace_bytes)
            pass->workspace_bytes = candidate.workspace_bytes;
    }
    return true;
}

cudnnStatus_t legacy_run(const LegacyPass *pass, const Gpu *gpu, const float *a, const float *b, float *c,
                         void *workspace) {
    const float one = 1, zero = 0;
    Candidate chosen = pass->candidates[pass->chosen];
    cudnnStatus_t status = cudnnSetConvolutionMathType(pass->convolution, chosen.math);
    if (status != CUDNN_STATUS_SUCCESS)
        return status;
    if (pass->kind == PASS_FORWARD)
        return cudnnConvolutionForward(gpu->cudnn, &one, pass->x, a, pass->filter, b, pass->convolution,
                                       (cudnnConvolutionFwdAlgo_t)chosen.algorithm, workspace, chosen.workspace_bytes,
                                       &zero, pass->y, c);
    if (pass->kind == PASS_DATA)
        return cudnnConvolutionBackwardData(gpu->cudnn, &one, pass->filter, b, pass->y, a, pass->convolution,
                                            (cudnnConvolutionBwdDataAlgo_t)chosen.algorithm, workspace,
                                            chosen.workspace_bytes, &zero, pass->x, c);
    return cudnnConvolutionBackwardFilter(gpu->cudnn, &one, pass->x, a, pass->y, b, pass->convolution,
                                          (cudnnConvolutionBwdFilterAlgo_t)chosen.algorithm, workspace,
                                          chosen.workspace_bytes, &zero, pass->filter, c);
}

void legacy_close(LegacyPass *pass, Gpu *gpu) {
    if (pass->x)
        gpu_note_release(gpu, (int)cudnnDestroyTensorDescriptor(pass->x));
    if (pass->y)
        gpu_note_release(gpu, (int)cudnnDestroyTensorDescriptor(pass->y));
    if (pass->filter)
        gpu_note_release(gpu, (int)cudnnDestroyFilterDescriptor(pass->filter));
    if (pass->convolution)
        gpu_note_release(gpu, (int)cudnnDestroyConvolutionDescriptor(pass->convolution));
}

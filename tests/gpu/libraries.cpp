/* cuBLAS's product and cuDNN's convolutions. The descriptors are the real cuDNN's, which work without a GPU. */
#include "tests/gpu/standin.h"

#include <cublas_v2.h>
#include <cudnn.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <dlfcn.h>
#include <vector>

struct cublasContext {
    cudaStream_t stream = nullptr;
    bool has_workspace = false, tf32 = false, warm = false;
};

struct cudnnContext {
    cudaStream_t stream = nullptr;
    bool warm = false;
};

namespace {

/* TF32 keeps ten bits of the mantissa. */
double factor(float value, bool tf32) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = tf32 ? (bits + 0x1000) & ~0x1fffu : bits;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

void check_floats(const void *pointer, size_t count) {
    standin_require(reinterpret_cast<uintptr_t>(pointer) % 256 == 0, "a buffer is not aligned to 256 bytes");
    standin_check_range(pointer, count * sizeof(float));
}

enum Pass { FORWARD, DATA, FILTER };

struct Tensor {
    int n, c, h, w, n_stride, c_stride, h_stride, w_stride;

    explicit Tensor(cudnnTensorDescriptor_t descriptor) {
        cudnnDataType_t type;
        standin_require(!cudnnGetTensor4dDescriptor(descriptor, &type, &n, &c, &h, &w, &n_stride, &c_stride, &h_stride,
                                                    &w_stride) &&
                            type == CUDNN_DATA_FLOAT,
                        "a bad tensor");
    }
    int at(int image, int channel, int y, int x) const {
        return image * n_stride + channel * c_stride + y * h_stride + x * w_stride;
    }
    size_t size() const {
        return (size_t)n * c * h * w;
    }
};

struct Convolution {
    Tensor x, y;
    int k, c, r, s, pad_h, pad_w, stride_h, stride_w;
    cudnnTensorFormat_t format;
    cudnnMathType_t math;

    Convolution(cudnnTensorDescriptor_t in, cudnnFilterDescriptor_t filter, cudnnConvolutionDescriptor_t convolution,
                cudnnTensorDescriptor_t out)
        : x(in), y(out) {
        cudnnDataType_t type{}, compute{};
        cudnnConvolutionMode_t mode{};
        int dilation_h = 0, dilation_w = 0, sizes[4] = {};
        standin_require(
            !cudnnGetFilter4dDescriptor(filter, &type, &format, &k, &c, &r, &s) &&
                !cudnnGetConvolutionMathType(convolution, &math) &&
                !cudnnGetConvolution2dDescriptor(convolution, &pad_h, &pad_w, &stride_h, &stride_w, &dilation_h,
                                                 &dilation_w, &mode, &compute) &&
                !cudnnGetConvolution2dForwardOutputDim(convolution, in, filter, sizes, sizes + 1, sizes + 2, sizes + 3),
            "a bad descriptor");
        standin_require(type == CUDNN_DATA_FLOAT && compute == type && mode == CUDNN_CROSS_CORRELATION &&
                            dilation_h * dilation_w == 1 && c == x.c,
                        "another kind of convolution");
        standin_require(sizes[0] == y.n && sizes[1] == y.c && sizes[2] == y.h && sizes[3] == y.w,
                        "the output has the wrong size");
    }
    size_t weights() const {
        return (size_t)k * c * r * s;
    }
};

/* Awkward heuristics: only the last entry is good, and it understates its workspace. */
enum Role { UNSUPPORTED, VARYING, HUNGRY, REFUSING, GOOD, ROLES };
const int algorithms[][ROLES] = {{3, 4, 5, 6, 1}, {2, 3, 4, 5, 1}, {4, 5, 6, 2, 1}};

Role role_of(Pass pass, int algorithm) {
    int role = 0;
    while (role < ROLES && algorithms[pass][role] != algorithm)
        role++;
    return (Role)role;
}

template <typename Result>
cudnnStatus_t heuristics(Pass pass, const Convolution &shape, int requested, int *count, Result *results) {
    for (*count = 0;
         *count < (shape.s == standin_setting("STANDIN_REFUSED_WIDTH", 0) ? GOOD : ROLES) && *count < requested;
         ++*count) {
        Result &result = results[*count] = {};
        result.algo = static_cast<decltype(result.algo)>(algorithms[pass][*count]);
        result.status = *count == UNSUPPORTED ? CUDNN_STATUS_NOT_SUPPORTED : CUDNN_STATUS_SUCCESS;
        result.determinism = *count == VARYING ? CUDNN_NON_DETERMINISTIC : CUDNN_DETERMINISTIC;
        result.mathType = shape.k % 2 ? CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION : CUDNN_DEFAULT_MATH;
    }
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t workspace_size(Pass pass, const Convolution &shape, int algorithm, size_t *bytes) {
    *bytes = role_of(pass, algorithm) == HUNGRY ? (size_t)1 << 40
                                                : 4 * shape.weights() + (shape.math == CUDNN_FMA_MATH ? 512 : 0);
    return CUDNN_STATUS_SUCCESS;
}

std::vector<double> factors(const float *values, size_t count, bool tf32) {
    std::vector<double> all(count);
    for (size_t i = 0; i < count; i++)
        all[i] = factor(values[i], tf32);
    return all;
}

void compute(Pass pass, const Convolution &v, float *x, float *w, float *y) {
    bool tf32 = v.math != CUDNN_FMA_MATH, channels_last = v.format == CUDNN_TENSOR_NHWC;
    std::vector<double> xs = pass == DATA ? std::vector<double>(v.x.size()) : factors(x, v.x.size(), tf32),
                        ws = pass == FILTER ? std::vector<double>(v.weights()) : factors(w, v.weights(), tf32),
                        ys = pass == FORWARD ? std::vector<double>(v.y.size()) : factors(y, v.y.size(), tf32);
    int taps = v.r * v.s;
    ptrdiff_t x_step = v.x.c_stride, w_step = channels_last ? 1 : taps;
    for (int pixel = 0; pixel < v.y.n * v.y.h * v.y.w; pixel++)
        for (int tap = 0; tap < taps; tap++) {
            int n = pixel / v.y.w / v.y.h, p = pixel / v.y.w % v.y.h, q = pixel % v.y.w;
            int h = p * v.stride_h - v.pad_h + tap / v.s, column = q * v.stride_w - v.pad_w + tap % v.s;
            for (int k = 0; h >= 0 && h < v.x.h && column >= 0 && column < v.x.w && k < v.k; k++) {
                double *in = &xs[v.x.at(n, 0, h, column)], &out = ys[v.y.at(n, k, p, q)], sum = 0, gradient = out;
                double *weight = &ws[k * taps * v.c + (channels_last ? tap * v.c : tap)];
                for (int c = 0; c < v.c; c++)
                    if (pass == FORWARD)
                        sum += in[c * x_step] * weight[c * w_step];
                    else if (pass == DATA)
                        in[c * x_step] += gradient * weight[c * w_step];
                    else
                        weight[c * w_step] += gradient * in[c * x_step];
                out += sum;
            }
        }
    const std::vector<double> &sums = pass == FORWARD ? ys : pass == DATA ? xs : ws;
    std::copy(sums.begin(), sums.end(), pass == FORWARD ? y : pass == DATA ? x : w);
}

struct Call {
    cudnnHandle_t handle;
    const void *alpha, *beta, *x, *w, *y;
    int algorithm;
    void *workspace;
    size_t workspace_bytes;
};

cudnnStatus_t convolve(Pass pass, const Convolution &shape, const Call &call) {
    Role role = role_of(pass, call.algorithm);
    if (role == REFUSING)
        return CUDNN_STATUS_NOT_SUPPORTED;
    size_t needed;
    workspace_size(pass, shape, call.algorithm, &needed);
    standin_require(role == GOOD, "an algorithm that is unsupported, not deterministic, or too hungry");
    standin_require(shape.math != CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION, "math that goes down to fp16");
    standin_require(call.workspace_bytes >= needed, "the workspace is too small");
    standin_require(*static_cast<const float *>(call.alpha) == 1 && *static_cast<const float *>(call.beta) == 0,
                    "alpha is not 1, or beta not 0");
    standin_require(call.handle->warm || !standin_is_capturing(), "cuDNN's first call is inside a capture");
    call.handle->warm = true;
    check_floats(call.x, shape.x.size());
    check_floats(call.w, shape.weights());
    check_floats(call.y, shape.y.size());
    check_floats(call.workspace, call.workspace_bytes / sizeof(float));
    cudaError_t status = standin_queue(call.handle->stream, [=] {
        memset(call.workspace, 0xff, call.workspace_bytes);
        compute(pass, shape, (float *)call.x, (float *)call.w, (float *)call.y);
    });
    return status ? CUDNN_STATUS_EXECUTION_FAILED : CUDNN_STATUS_SUCCESS;
}

template <typename Argument> cudnnStatus_t counted(const char *name, int change, Argument argument) {
    standin_count_object(change);
    return reinterpret_cast<cudnnStatus_t (*)(Argument)>(dlsym(RTLD_NEXT, name))(argument);
}

} // namespace

#define COUNTED_DESCRIPTOR(Kind)                                                   \
    cudnnStatus_t cudnnCreate##Kind##Descriptor(cudnn##Kind##Descriptor_t *made) { \
        return counted(__func__, 1, made);                                         \
    }                                                                              \
    cudnnStatus_t cudnnDestroy##Kind##Descriptor(cudnn##Kind##Descriptor_t gone) { \
        return counted(__func__, -1, gone);                                        \
    }

COUNTED_DESCRIPTOR(Tensor)
COUNTED_DESCRIPTOR(Filter)
COUNTED_DESCRIPTOR(Convolution)

using T = cudnnTensorDescriptor_t;
using F = cudnnFilterDescriptor_t;
using C = cudnnConvolutionDescriptor_t;

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
    *handle = new cudnnContext;
    standin_count_object(1);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
    delete handle;
    standin_count_object(-1);
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetConvolutionForwardAlgorithm_v7(cudnnHandle_t, T x, F w, C c, T y, int requested, int *count,
                                                     cudnnConvolutionFwdAlgoPerf_t *results) {
    return heuristics(FORWARD, {x, w, c, y}, requested, count, results);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataAlgorithm_v7(cudnnHandle_t, F w, T y, C c, T x, int requested, int *count,
                                                          cudnnConvolutionBwdDataAlgoPerf_t *results) {
    return heuristics(DATA, {x, w, c, y}, requested, count, results);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterAlgorithm_v7(cudnnHandle_t, T x, T y, C c, F w, int requested,
                                                            int *count, cudnnConvolutionBwdFilterAlgoPerf_t *results) {
    return heuristics(FILTER, {x, w, c, y}, requested, count, results);
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(cudnnHandle_t, T x, F w, C c, T y,
                                                      cudnnConvolutionFwdAlgo_t algorithm, size_t *bytes) {
    return workspace_size(FORWARD, {x, w, c, y}, algorithm, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardDataWorkspaceSize(cudnnHandle_t, F w, T y, C c, T x,
                                                           cudnnConvolutionBwdDataAlgo_t algorithm, size_t *bytes) {
    return workspace_size(DATA, {x, w, c, y}, algorithm, bytes);
}

cudnnStatus_t cudnnGetConvolutionBackwardFilterWorkspaceSize(cudnnHandle_t, T x, T y, C c, F w,
                                                             cudnnConvolutionBwdFilterAlgo_t algorithm, size_t *bytes) {
    return workspace_size(FILTER, {x, w, c, y}, algorithm, bytes);
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t handle, const void *alpha, T x_shape, const void *x, F w_shape,
                                      const void *w, C c, cudnnConvolutionFwdAlgo_t algorithm, void *workspace,
                                      size_t bytes, const void *beta, T y_shape, void *y) {
    return convolve(FORWARD, {x_shape, w_shape, c, y_shape},
                    {handle, alpha, beta, x, w, y, algorithm, workspace, bytes});
}

cudnnStatus_t cudnnConvolutionBackwardData(cudnnHandle_t handle, const void *alpha, F w_shape, const void *w, T y_shape,
                                           const void *y, C c, cudnnConvolutionBwdDataAlgo_t algorithm, void *workspace,
                                           size_t bytes, const void *beta, T x_shape, void *x) {
    return convolve(DATA, {x_shape, w_shape, c, y_shape}, {handle, alpha, beta, x, w, y, algorithm, workspace, bytes});
}

cudnnStatus_t cudnnConvolutionBackwardFilter(cudnnHandle_t handle, const void *alpha, T x_shape, const void *x,
                                             T y_shape, const void *y, C c, cudnnConvolutionBwdFilterAlgo_t algorithm,
                                             void *workspace, size_t bytes, const void *beta, F w_shape, void *w) {
    return convolve(FILTER, {x_shape, w_shape, c, y_shape},
                    {handle, alpha, beta, x, w, y, algorithm, workspace, bytes});
}

const char *cublasGetStatusString(cublasStatus_t) {
    return "an error of the stand-in";
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = new cublasContext;
    standin_count_object(1);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    delete handle;
    standin_count_object(-1);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    handle->stream = stream;
    handle->has_workspace = false;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes) {
    check_floats(workspace, bytes / sizeof(float));
    handle->has_workspace = true;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    handle->tf32 = mode == CUBLAS_TF32_TENSOR_OP_MATH;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t turn_a, cublasOperation_t turn_b, int m, int n,
                           int k, const float *alpha, const float *a, int lda, const float *b, int ldb,
                           const float *beta, float *c, int ldc) {
    if (lda < (turn_a ? k : m) || ldb < (turn_b ? n : k) || ldc < m)
        return CUBLAS_STATUS_INVALID_VALUE;
    standin_require(*alpha == 1 && *beta == 0, "alpha is not 1, or beta not 0");
    standin_require(!standin_is_capturing() || (handle->warm && handle->has_workspace),
                    "cuBLAS would allocate inside a capture");
    handle->warm = true;
    check_floats(a, (size_t)lda * (turn_a ? m : k));
    check_floats(b, (size_t)ldb * (turn_b ? k : n));
    check_floats(c, (size_t)ldc * n);
    cudaError_t status =
        standin_queue(handle->stream, [=, tf32 = handle->tf32, gain = standin_multiplies_wrongly() ? 1.2 : 1] {
            for (int j = 0; j < n; j++)
                for (int i = 0; i < m; i++) {
                    double sum = 0;
                    for (int l = 0; l < k; l++)
                        sum += factor(a[turn_a ? i * lda + l : l * lda + i], tf32) *
                               factor(b[turn_b ? l * ldb + j : j * ldb + l], tf32);
                    c[j * ldc + i] = (float)(gain * sum);
                }
        });
    return status ? CUBLAS_STATUS_EXECUTION_FAILED : CUBLAS_STATUS_SUCCESS;
}

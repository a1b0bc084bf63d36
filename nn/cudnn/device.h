/* A GPU with the data set on it, and the statuses of NVIDIA's three libraries as our errors. */
#pragma once

#include "nn/backend.h"
#include "nn/cudnn/arena.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

/* All work goes through the one stream, in order. */
typedef struct {
    Device base;
    int index;
    cudaStream_t stream;
    cudnnHandle_t cudnn;
    cublasHandle_t cublas;
    Arena arena; /* of what follows */
    void *values, *cublas_workspace;
    uint64_t *starts; /* NULL unless the examples overlap */
    float *targets, *mean, *scale;
} Gpu;

/* Each is true for success. Running out of memory is ERROR_MEMORY. */
bool cuda_succeeded(cudaError_t status, const char *call, Error *error);
bool cudnn_succeeded(cudnnStatus_t status, const char *call, Error *error);
bool cublas_succeeded(cublasStatus_t status, const char *call, Error *error);

#define CUDA(...) cuda_succeeded(__VA_ARGS__, #__VA_ARGS__, error)
#define CUDNN(call) cudnn_succeeded(call, #call, error)
#define CUBLAS(call) cublas_succeeded(call, #call, error)

/* After a failure, outside a capture: clears the error if that is possible, and else marks the device as lost.
 * Returns false, to be passed on. */
bool gpu_note_failure(Gpu *gpu);
/* For a call that releases something, whose failure can only mean that. */
void gpu_note_release(Gpu *gpu, int status);

/* Both wait for the stream, so the host's memory is free to use afterwards. */
bool gpu_upload(const Gpu *gpu, void *to, const void *from, size_t bytes, Error *error);
bool gpu_download(const Gpu *gpu, void *to, const void *from, size_t bytes, Error *error);

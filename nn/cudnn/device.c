#include "nn/cudnn/network.h"

#include <stdlib.h>
#include <string.h>

/* What NVIDIA recommends for Hopper, and more than older GPUs need. With its own, cuBLAS would allocate in a capture.
 */
#define CUBLAS_WORKSPACE_BYTES ((size_t)32 << 20)

static bool refuse(bool for_memory, const char *call, const char *cause, int status, Error *error) {
    return fail(error, for_memory ? ERROR_MEMORY : ERROR_FAILED, "%.*s: %s (%d)", (int)strcspn(call, "("), call, cause,
                status);
}

bool cuda_succeeded(cudaError_t status, const char *call, Error *error) {
    return status == cudaSuccess ||
           refuse(status == cudaErrorMemoryAllocation, call, cudaGetErrorString(status), (int)status, error);
}

bool cudnn_succeeded(cudnnStatus_t status, const char *call, Error *error) {
    bool for_memory = status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ||
                      status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
    return status == CUDNN_STATUS_SUCCESS || refuse(for_memory, call, cudnnGetErrorString(status), (int)status, error);
}

bool cublas_succeeded(cublasStatus_t status, const char *call, Error *error) {
    return status == CUBLAS_STATUS_SUCCESS ||
           refuse(status == CUBLAS_STATUS_ALLOC_FAILED, call, cublasGetStatusString(status), (int)status, error);
}

bool gpu_note_failure(Gpu *gpu) {
    /* Reading an ordinary error clears it. A sticky one comes back from every later call. */
    (void)cudaGetLastError();
    if (cudaDeviceSynchronize() != cudaSuccess)
        gpu->base.lost = true;
    return false;
}

void gpu_note_release(Gpu *gpu, int status) {
    if (status)
        gpu_note_failure(gpu);
}

bool gpu_upload(const Gpu *gpu, void *to, const void *from, size_t bytes, Error *error) {
    return CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, gpu->stream)) &&
           CUDA(cudaStreamSynchronize(gpu->stream));
}

bool gpu_download(const Gpu *gpu, void *to, const void *from, size_t bytes, Error *error) {
    bool queued = CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, gpu->stream));
    return queued && CUDA(cudaStreamSynchronize(gpu->stream));
}

static bool count_devices(int *count, Error *error) {
    int driver = 0;
    *count = 0;
    cudaError_t status = cudaGetDeviceCount(count);
    if (status == cudaErrorStubLibrary ||
        (status == cudaErrorInsufficientDriver && (cudaDriverGetVersion(&driver) != cudaSuccess || !driver)))
        return fail(error, ERROR_INPUT, "no driver: NVIDIA's driver is not installed");
    if (status == cudaErrorInsufficientDriver)
        return fail(error, ERROR_INPUT, "driver too old: it serves CUDA %d.%d, and the plug-in was built for %d",
                    driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (status == cudaErrorNoDevice || (status == cudaSuccess && !*count))
        return fail(error, ERROR_INPUT, "no device: the driver shows no GPU to this process");
    return cuda_succeeded(status, "cudaGetDeviceCount", error);
}

/* A driver that is too old to know an attribute has it at 0. */
static int attribute_of(int index, enum cudaDeviceAttr attribute) {
    int value = 0;
    if (cudaDeviceGetAttribute(&value, attribute, index) != cudaSuccess)
        (void)cudaGetLastError();
    return value;
}

static bool under_mps(int index) {
#if CUDART_VERSION >= 12030
    return attribute_of(index, cudaDevAttrMpsEnabled);
#else
    (void)index;
    return false;
#endif
}

static json_t *describe_device(int index, int driver, Error *error) {
    struct cudaDeviceProp properties;
    if (!CUDA(cudaGetDeviceProperties(&properties, index)))
        return NULL;
    Buffer uuid = {0};
    buffer_add_text(&uuid, "GPU-");
    for (int at = 0; at < 16; at++)
        buffer_printf(&uuid, "%s%02x", at >= 4 && at <= 10 && at % 2 == 0 ? "-" : "",
                      (unsigned char)properties.uuid.bytes[at]);
    json_t *device = json_pack("{so ss sI si si sb sb si si si}", "name", json_from_text(properties.name), "uuid",
                               buffer_text(&uuid), "memory_bytes", (json_int_t)properties.totalGlobalMem,
                               "multiprocessors", properties.multiProcessorCount, "capability",
                               10 * properties.major + properties.minor, "mps", under_mps(index), "exclusive",
                               attribute_of(index, cudaDevAttrComputeMode) == cudaComputeModeExclusiveProcess, "driver",
                               driver, "cuda", CUDART_VERSION, "cudnn", (int)cudnnGetVersion());
    buffer_free(&uuid);
    return device;
}

static json_t *list_devices(Error *error) {
    int count, driver;
    if (!count_devices(&count, error) || !CUDA(cudaDriverGetVersion(&driver)))
        return NULL;
    json_auto_t *devices = json_array();
    for (int i = 0; i < count; i++) {
        json_t *device = describe_device(i, driver, error);
        if (!device)
            return NULL;
        json_array_append_new(devices, device);
    }
    return json_incref(devices);
}

static bool place_data(Gpu *gpu, Error *error) {
    const Dataset *data = gpu->base.data;
    size_t value_bytes = data->value_count * value_size(data->type),
           start_bytes = dataset_row_count(data) * sizeof *data->starts,
           target_bytes = dataset_row_count(data) * task_target_size(&data->task) * sizeof(float),
           channel_bytes = (size_t)data->shape.channels * sizeof(float);
    arena_add(&gpu->arena, &gpu->values, value_bytes);
    arena_add(&gpu->arena, &gpu->targets, target_bytes);
    if (data->starts)
        arena_add(&gpu->arena, &gpu->starts, start_bytes);
    arena_add(&gpu->arena, &gpu->mean, channel_bytes);
    arena_add(&gpu->arena, &gpu->scale, channel_bytes);
    arena_add(&gpu->arena, &gpu->cublas_workspace, CUBLAS_WORKSPACE_BYTES);
    if (!arena_allocate(&gpu->arena, error))
        return fail_at(error, "cannot hold the data (%s) on GPU %d", label_bytes((double)gpu->arena.bytes).text,
                       gpu->index);
    /* Setting the stream resets the workspace, so it comes first. */
    return gpu_upload(gpu, gpu->values, data->values, value_bytes, error) &&
           gpu_upload(gpu, gpu->targets, data->targets, target_bytes, error) &&
           (!data->starts || gpu_upload(gpu, gpu->starts, data->starts, start_bytes, error)) &&
           gpu_upload(gpu, gpu->mean, data->mean, channel_bytes, error) &&
           gpu_upload(gpu, gpu->scale, data->scale, channel_bytes, error) &&
           CUBLAS(cublasSetStream(gpu->cublas, gpu->stream)) &&
           CUBLAS(cublasSetWorkspace(gpu->cublas, gpu->cublas_workspace, CUBLAS_WORKSPACE_BYTES));
}

static void close_device(Device *device) {
    Gpu *gpu = (Gpu *)device;
    if (gpu->cublas)
        gpu_note_release(gpu, (int)cublasDestroy(gpu->cublas));
    if (gpu->cudnn)
        gpu_note_release(gpu, (int)cudnnDestroy(gpu->cudnn));
    gpu_note_release(gpu, (int)arena_free(&gpu->arena));
    if (gpu->stream)
        gpu_note_release(gpu, (int)cudaStreamDestroy(gpu->stream));
    free(gpu);
}

static Device *open_device(int index, const Dataset *data, Error *error);

__attribute__((visibility("default"))) const Backend nas_backend = {
    .name = "cudnn",
    .macs_per_call = 1e13, /* a whole epoch, unless that takes many seconds */
    .list_devices = list_devices,
    .open = open_device,
    .close = close_device,
    .create = gpu_network_create,
    .destroy = gpu_network_destroy,
    .write_values = gpu_write_values,
    .read_values = gpu_read_values,
    .write_state = gpu_write_state,
    .read_state = gpu_read_state,
    .read_gradients = gpu_read_gradients,
    .train = gpu_train,
    .infer = gpu_infer,
};

static Device *open_device(int index, const Dataset *data, Error *error) {
    int count;
    if (!count_devices(&count, error))
        return NULL;
    Gpu *gpu = malloc(sizeof *gpu);
    if (!gpu) {
        (void)fail_memory(error);
        return NULL;
    }
    *gpu = (Gpu){.base = {.backend = &nas_backend, .data = data}, .index = index};
    if (CUDA(cudaSetDevice(index)) && CUDA(cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking)) &&
        CUDNN(cudnnCreate(&gpu->cudnn)) && CUDNN(cudnnSetStream(gpu->cudnn, gpu->stream)) &&
        CUBLAS(cublasCreate(&gpu->cublas)) && place_data(gpu, error))
        return &gpu->base;
    close_device(&gpu->base);
    return NULL;
}

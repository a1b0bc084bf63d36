#include "oracle/rank/estimate.h"

#include <math.h>

/* None of the GPU's constants has been measured. `scripts/gpu-check tune` measures the first four. */

/* What a launch adds to a step however small it is: a dependent kernel in a graph, which waits for memory a few times.
 */
#define GPU_LAUNCH_SECONDS 4e-6
/* A network's MACs that a multiprocessor trains in a second, at three multiply-adds each: a guess of a quarter of an
 * H100's peak in fp32. */
#define MULTIPROCESSOR_MACS 2e10
/* The bytes that it moves in a second: a guess of three fifths of an H100's peak. */
#define MULTIPROCESSOR_BYTES 1.5e10
/* The host's part of a training, in which the GPU idles: choosing algorithms, allocating, capturing a graph. */
#define GPU_START_SECONDS 0.1
/* A process with CUDA, cuDNN and cuBLAS loaded takes about this much of the device. */
#define GPU_CONTEXT_BYTES 1e9
/* A training needs its tensors, and as much again for padding and workspace. */
#define ROOM_PER_STORED_BYTE 2
/* Noise could make it seem that a step's launches, or its batch, take no time. Each gets at least this share. */
#define LEAST_TIMED_SHARE 0.02
/* Going from half to all of the time would double the speed at most, and take ever larger batches. */
#define FILLED_SHARE 0.5
/* One more worker is not worth its memory for the last few percent. */
#define BUSY_ENOUGH 0.85
/* The default learning rate is not tuned for larger batches. Each worker spins on a core while it waits. */
enum { MOST_BATCH = 512, MOST_WORKERS = 8 };

GpuTraits gpu_traits(const json_t *device) {
    double multiprocessors = fmax(json_get_number(device, "multiprocessors"), 1);
    return (GpuTraits){.multiprocessors = multiprocessors,
                       .memory_bytes = json_get_number(device, "memory_bytes"),
                       .launch_seconds = GPU_LAUNCH_SECONDS,
                       .mac_seconds = 1 / (multiprocessors * MULTIPROCESSOR_MACS),
                       .byte_seconds = 1 / (multiprocessors * MULTIPROCESSOR_BYTES),
                       .mps = json_is_true(json_object_get(device, "mps")),
                       .exclusive = json_is_true(json_object_get(device, "exclusive"))};
}

static double work_seconds(GpuTraits gpu, Workload workload, double examples) {
    return examples * (workload.macs * gpu.mac_seconds + workload.traffic_bytes * gpu.byte_seconds);
}

GpuTraits gpu_traits_as_timed(GpuTraits gpu, Workload workload, TimedStep small, TimedStep large) {
    double slope = (large.seconds - small.seconds) / (large.batch - small.batch);
    double example_seconds = fmin(fmax(slope, LEAST_TIMED_SHARE * large.seconds / large.batch),
                                  (1 - LEAST_TIMED_SHARE) * small.seconds / small.batch);
    double slowness = example_seconds / work_seconds(gpu, workload, 1);
    gpu.launch_seconds = (small.seconds - small.batch * example_seconds) / workload.launches;
    gpu.mac_seconds *= slowness;
    gpu.byte_seconds *= slowness;
    return gpu;
}

double estimate_step_seconds(GpuTraits gpu, Workload workload, double batch) {
    return workload.launches * gpu.launch_seconds + work_seconds(gpu, workload, batch);
}

static double stepping_seconds(GpuTraits gpu, Load load) {
    return load.passes / load.batch * estimate_step_seconds(gpu, load.workload, load.batch);
}

/* For how long a training keeps other workers from the GPU. Without MPS they take turns. */
static double holding_seconds(GpuTraits gpu, Load load) {
    return gpu.mps ? work_seconds(gpu, load.workload, load.passes) : stepping_seconds(gpu, load);
}

static double batch_bytes(Workload workload, double batch) {
    return batch * workload.stored_bytes * ROOM_PER_STORED_BYTE;
}

double estimate_gpu_room_bytes(GpuTraits gpu, double data_bytes, double workers) {
    return gpu.memory_bytes / workers - GPU_CONTEXT_BYTES - data_bytes;
}

int64_t estimate_filling_batch(GpuTraits gpu, Workload workload, double room_bytes) {
    double batch = 1;
    while (batch < MOST_BATCH && batch_bytes(workload, 2 * batch) <= room_bytes &&
           work_seconds(gpu, workload, batch) < FILLED_SHARE * estimate_step_seconds(gpu, workload, batch))
        batch *= 2;
    return (int64_t)batch;
}

double estimate_gpu_speed(GpuTraits gpu, Workload workload, double batch) {
    return batch * workload.macs / estimate_step_seconds(gpu, workload, batch);
}

int64_t estimate_gpu_workers(GpuTraits gpu, Load load, double data_bytes) {
    /* The final training may have a larger batch than the trials, in the same share of the memory. */
    double filling = (double)estimate_filling_batch(gpu, load.workload, estimate_gpu_room_bytes(gpu, data_bytes, 1));
    double needed_bytes = batch_bytes(load.workload, fmax(load.batch, filling)), workers = 1;
    while (workers < MOST_WORKERS && (gpu.mps || !gpu.exclusive) &&
           estimate_gpu_room_bytes(gpu, data_bytes, workers + 1) >= needed_bytes &&
           holding_seconds(gpu, load) < BUSY_ENOUGH * estimate_gpu_seconds(gpu, load, workers))
        workers++;
    return (int64_t)workers;
}

double estimate_gpu_seconds(GpuTraits gpu, Load load, double workers) {
    return fmax((GPU_START_SECONDS + stepping_seconds(gpu, load)) / workers, holding_seconds(gpu, load));
}

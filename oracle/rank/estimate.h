/* How fast a GPU is for run/cost.h, which depends on the batch and on its other workers, and how to keep it busy.
 * Nothing here reads a clock, so that equal settings on equal machines can give equal searches. */
#pragma once

#include "oracle/rank/workload.h"

typedef struct {
    double multiprocessors, memory_bytes;
    /* A step takes so long for each launch, and then for each MAC and each byte of its batch. */
    double launch_seconds, mac_seconds, byte_seconds;
    bool mps;       /* NVIDIA's Multi-Process Service lets the kernels of several workers overlap */
    bool exclusive; /* only one process may use it */
} GpuTraits;

/* One training. */
typedef struct {
    Workload workload;
    double batch;
    double passes; /* examples, in all its epochs */
} Load;

typedef struct {
    double batch, seconds;
} TimedStep;

/* From an entry of a back end's list of devices, with assumed speeds. */
GpuTraits gpu_traits(const json_t *device);
/* With the speeds at which a step of this workload takes as long as it did, at a small and at a larger batch. */
GpuTraits gpu_traits_as_timed(GpuTraits gpu, Workload workload, TimedStep small, TimedStep large);
double estimate_step_seconds(GpuTraits gpu, Workload workload, double batch);
/* What a training may allocate, if this many workers share the GPU and each holds the data. May be negative. */
double estimate_gpu_room_bytes(GpuTraits gpu, double data_bytes, double workers);
/* The least power of two at which a step is mostly work on its batch, as far as `room_bytes` allow. */
int64_t estimate_filling_batch(GpuTraits gpu, Workload workload, double room_bytes);
/* How many of a network's MACs the GPU trains in a second. */
double estimate_gpu_speed(GpuTraits gpu, Workload workload, double batch);
/* How many workers keep the GPU busy, as far as its memory allows. At least 1. */
int64_t estimate_gpu_workers(GpuTraits gpu, Load load, double data_bytes);

/* The time between two finished trainings, with this many workers on one GPU. */
double estimate_gpu_seconds(GpuTraits gpu, Load load, double workers);

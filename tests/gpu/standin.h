/* A strict stand-in for the CUDA runtime, cuDNN and cuBLAS, for tests only. No figure from it is a GPU's.
 *
 * Device memory starts as NaN, ends at a guard page, and faults when the host touches it. A stream runs nothing until
 * it is waited for. A capture freezes its arguments, and has one node for a call of cuDNN or cuBLAS. Misuse aborts. The
 * environment injects faults:
 *
 *   STANDIN_GPUS=N        that many devices (2), of which CUDA_VISIBLE_DEVICES picks as usual
 *   STANDIN_GPU_BYTES=N   the memory that each says it has (16 GiB)
 *   STANDIN_MULTIPROCESSORS=N  and its multiprocessors (80)
 *   STANDIN_MPS=1         the devices are under MPS
 *   STANDIN_EXCLUSIVE=1   they say that they serve one process each
 *   STANDIN_DRIVER=N      the driver's CUDA version; 0 for no driver
 *   STANDIN_MEMORY=N      a network of more bytes cannot be allocated
 *   STANDIN_NO_CAPTURE=1  captures fail
 *   STANDIN_REFUSED_WIDTH=N  cuDNN has no algorithm for kernels N wide
 *   STANDIN_STICKY=FILE   the first process to create the file gets a sticky error in its 40th graph
 *   STANDIN_WRONG=N       device N multiplies wrongly
 *   STANDIN_FAULT=NAME    the plug-in `planted` has that one of the faults in faults.cmake
 *   STANDIN_LOG=FILE      gets a line of JSON per process: its device, graphs, waits, leaks and allocations */
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

[[noreturn]] void standin_abort(const char *complaint);
void standin_require(bool condition, const char *complaint);
long standin_setting(const char *name, long fallback);
/* Aborts unless all of it is in one allocation. */
void standin_check_range(const void *pointer, size_t bytes);
cudaError_t standin_queue(cudaStream_t stream, std::function<void()> work);
bool standin_is_capturing();
bool standin_multiplies_wrongly();
/* Counts handles and descriptors. */
void standin_count_object(int change);

/* Stands in for NVIDIA's header of this name, so that the host's compiler builds the real .cu files. */
#pragma once

#include "tests/gpu/standin.h"

#include <tuple>
#include <utility>

/* Hidden, so that the compiler need not look them up. */
extern __attribute__((visibility("hidden"))) uint3 threadIdx, blockIdx;
extern __attribute__((visibility("hidden"))) dim3 blockDim;

/* One thread runs at a time, and one block. */
#undef __shared__
#define __shared__ static
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __forceinline__
#define __forceinline__ inline
void __syncthreads();

inline void __threadfence() {
}

inline float __saturatef(float x) {
    return x > 0 ? (x < 1 ? x : 1) : 0;
}

template <typename Value> Value __ldcg(const Value *pointer) {
    return *pointer;
}

inline unsigned atomicInc(unsigned *count, unsigned most) {
    unsigned old = *count;
    *count = old >= most ? 0 : old + 1;
    return old;
}

cudaError_t standin_launch(dim3 grid, dim3 block, cudaStream_t stream, std::function<void()> thread);

template <typename... Parameters, size_t... PLACES>
std::tuple<Parameters...> copy_arguments(void **arguments, std::index_sequence<PLACES...>) {
    return {*static_cast<Parameters *>(arguments[PLACES])...};
}

/* The arguments are copied now, as the driver does, and the kernel runs when the stream gets to it. */
template <typename... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void **arguments, size_t,
                             cudaStream_t stream) {
    auto copies = copy_arguments<Parameters...>(arguments, std::index_sequence_for<Parameters...>());
    return standin_launch(grid, block, stream, [kernel, copies] { std::apply(kernel, copies); });
}

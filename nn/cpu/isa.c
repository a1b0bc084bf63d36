#include "nn/cpu/isa.h"

#include <stdlib.h>

extern const Kernels kernels_plain, kernels_avx2, kernels_avx512;

#ifdef __x86_64__
#include <xmmintrin.h>

static Isa best_up_to(IsaLevel most) {
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    if (avx512 && most >= ISA_AVX512)
        return (Isa){ISA_AVX512, &kernels_avx512, __builtin_cpu_supports("avx512bf16") != 0,
                     __builtin_cpu_is("intel") != 0};
    return avx2 && most >= ISA_AVX2 ? (Isa){.level = ISA_AVX2, .kernels = &kernels_avx2}
                                    : (Isa){.level = ISA_PLAIN, .kernels = &kernels_plain};
}

unsigned denormals_flush(void) {
    const unsigned flush_to_zero = 0x8000, denormals_are_zero = 0x40;
    unsigned state = _mm_getcsr();
    _mm_setcsr(state | flush_to_zero | denormals_are_zero);
    return state;
}

void denormals_restore(unsigned state) {
    _mm_setcsr(state);
}
#else
static Isa best_up_to(IsaLevel most) {
    (void)most;
    return (Isa){.level = ISA_PLAIN, .kernels = &kernels_plain};
}

unsigned denormals_flush(void) {
    return 0;
}

void denormals_restore(unsigned state) {
    (void)state;
}
#endif

bool isa_choose(Isa *isa, Error *error) {
    static const char *const names[] = {"plain", "avx2", "avx512", NULL};
    const char *wanted = getenv("NAS_ISA");
    int most = wanted && *wanted ? text_find(names, wanted) : ISA_AVX512;
    if (most < 0)
        return fail(error, ERROR_INPUT, "NAS_ISA: expected plain, avx2 or avx512, got \"%s\"", wanted);
    *isa = best_up_to((IsaLevel)most);
    return true;
}

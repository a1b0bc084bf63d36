/* bench_peak: one core's fp32 multiply-add rate in GFLOP/s.
 * bench_peak ARCHITECTURE: the FLOP of training on one image, to set against that. */
#include "base/clock.h"
#include "encoding/feasibility.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHAINS = 12, STEPS = 10000000, ROUNDS = 7 };

/* Returns the FLOP that it did. Enough independent sums keep every multiplier busy. */
#define SPIN(name, lanes, attributes)                                                                      \
    attributes static double name(void) {                                                                  \
        typedef float Vector __attribute__((vector_size((lanes)*4)));                                      \
        static volatile float seed = 0.5f;                                                                 \
        Vector sums[CHAINS], factor = seed + (Vector){0};                                                  \
        for (int i = 0; i < CHAINS; i++)                                                                   \
            sums[i] = factor + (float)i;                                                                   \
        for (int step = 0; step < STEPS; step++)                                                           \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) sums[i] = sums[i] * factor + factor; \
        for (int i = 0; i < CHAINS; i++)                                                                   \
            for (int lane = 0; lane < (lanes); lane++)                                                     \
                seed = sums[i][lane] / 2;                                                                  \
        return 2.0 * STEPS * CHAINS * (lanes);                                                             \
    }

SPIN(spin_plain, 4, )
#ifdef __x86_64__
SPIN(spin_avx2, 8, __attribute__((target("avx2,fma"))))
SPIN(spin_avx512, 16, __attribute__((target("avx512f"))))
#endif

static double spin(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return spin_avx512();
    if (__builtin_cpu_supports("fma"))
        return spin_avx2();
#endif
    return spin_plain();
}

/* Forward, the weights' gradient, and for all but the first weights the input's gradient. */
static int print_flop(const char *path) {
    Error error;
    Architecture architecture;
    json_auto_t *document = architecture_read_file(path, &architecture, &error);
    Graph *graph = document ? architecture_lower(&architecture, &error) : NULL;
    if (!graph) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    const Op *first = graph->ops;
    while (!first->weights.count)
        first++;
    double spared = first->kind == OP_NORM ? 0 : (double)first->weights.count * first->out.height * first->out.width;
    printf("%.0f\n", 2 * (3 * (double)graph->macs - spared));
    free(graph);
    return 0;
}

int main(int count, char **words) {
    if (count > 1)
        return print_flop(words[1]);
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = clock_seconds(), flop = spin();
        best = fmax(best, flop / (clock_seconds() - start));
    }
    printf("%.0f GFLOP/s\n", best / 1e9);
    return 0;
}

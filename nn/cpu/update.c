/* From the threads' gradients to new parameters. No result depends on which thread takes which piece. */
#include "nn/cpu/muon.h"
#include "nn/cpu/network.h"

/* Short enough that a sum of gradients is still in L1 when Adam reads it. */
enum { CHUNK_FLOATS = 2048 };

static const float *summed_gradient(CpuNetwork *network, size_t at, size_t count) {
    float *gradient = network->threads[0].gradients + at;
    for (int thread = 1; thread < network->thread_count; thread++)
        network->kernels->add(gradient, network->threads[thread].gradients + at, count);
    return gradient;
}

static void run_adam(CpuNetwork *network, FloatRange range, Step step, size_t thread) {
    size_t chunks = (range.end - range.start + CHUNK_FLOATS - 1) / CHUNK_FLOATS,
           threads = (size_t)network->thread_count;
    for (size_t chunk = chunks * thread / threads; chunk < chunks * (thread + 1) / threads; chunk++) {
        size_t at = range.start + chunk * CHUNK_FLOATS;
        size_t count = range.end - at < CHUNK_FLOATS ? range.end - at : CHUNK_FLOATS;
        network->kernels->adamw(step, count, summed_gradient(network, at, count), network->first_moments + at,
                                network->second_moments + at, network->weights + at);
    }
}

/* The last matrices tend to be the largest, and starting with those evens out the threads' shares. */
static void run_muon(CpuNetwork *network, Step step, int thread, atomic_int *taken) {
    for (int i; (i = network->layout.muon_count - ++*taken) >= 0;) {
        const Op *op = network->layout.muon_ops[i];
        Convolution convolution = convolution_of(op);
        size_t at = offsets_of(network, op).weights;
        muon_update(
            network->kernels, op, step,
            (MuonOperands){.gradient = summed_gradient(network, at, (size_t)convolution_weight_floats(&convolution)),
                           .moment = network->first_moments + at,
                           .weights = network->weights + at,
                           .scratch = network->threads[thread].scratch});
    }
}

void cpu_update(CpuNetwork *network, Step step, int thread, atomic_int *matrices_taken) {
    Step undecayed = step;
    undecayed.decay = 1;
    for (int rule = 0; rule < UPDATE_RULE_COUNT; rule++)
        switch ((UpdateRule)rule) {
        case UPDATE_ADAMW:
            run_adam(network, network->layout.ranges[rule], step, (size_t)thread);
            break;
        case UPDATE_ADAM:
            run_adam(network, network->layout.ranges[rule], undecayed, (size_t)thread);
            break;
        case UPDATE_MUON:
            run_muon(network, step, thread, matrices_taken);
            break;
        case UPDATE_NONE:
            break;
        }
}

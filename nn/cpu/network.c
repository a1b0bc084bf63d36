/* Sizes a network, and then allocates it. */
#include "nn/cpu/network.h"

#include "nn/cpu/memory.h"
#include "nn/cpu/muon.h"

#include <math.h>
#include <stdlib.h>

static int64_t weight_floats(const Op *op) {
    Convolution convolution = convolution_of(op);
    return op_type(op)->family == FAMILY_PRODUCT ? convolution_weight_floats(&convolution) : op->weights.count;
}

static size_t scratch_floats(const CpuNetwork *network) {
    double most = fmax((double)program_scratch_floats(network, &network->training),
                       (double)program_scratch_floats(network, &network->inference));
    for (int i = 0; i < network->layout.muon_count; i++)
        most = fmax(most, (double)muon_scratch_floats(network->layout.muon_ops[i]));
    return (size_t)most;
}

/* Of a moment, or of a thread's gradients. */
static size_t learning_floats(const CpuNetwork *network) {
    return network->options.infers_only ? 0 : network->layout.floats;
}

static bool check_memory(CpuNetwork *network, Error *error) {
    /* Weights, two moments, and the trainer's copy of the best values. */
    double floats = (double)network->layout.floats + 3.0 * (double)learning_floats(network) +
                    network->thread_count * (double)(scratch_floats(network) + learning_floats(network));
    network->base.bytes = floats * sizeof(float) + program_bytes(network, &network->training) +
                          program_bytes(network, &network->inference);
    return network_check_memory(&network->base, &network->options, error);
}

static size_t row_floats(const CpuNetwork *network) {
    return (size_t)network->graph->input.width * (size_t)network->graph->input.channels;
}

static bool allocate_shared(CpuNetwork *network) {
    const Dataset *data = network->base.device->data;
    const TaskList *list = &network->inference.plan.list;
    size_t moments = learning_floats(network), classes = (size_t)network->graph->classes;
    size_t sizes[] = {
        network->layout.floats, moments, moments, (size_t)network->graph->statistics, classes, row_floats(network),
        row_floats(network)};
    float **arrays[] = {&network->weights,    &network->first_moments, &network->second_moments,
                        &network->statistics, &network->class_weights, &network->row_mean,
                        &network->row_scale};
    size_t total = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        total += whole_vectors(sizes[i]);
    float *memory = network->weights = floats_create(total);
    network->chains = calloc((size_t)list->chain_count, sizeof(ChainState));
    network->threads = calloc((size_t)network->thread_count, sizeof(ThreadState));
    if (!memory || !network->chains || !network->threads)
        return false;
    for (size_t i = 0; i < COUNT_OF(sizes); memory += whole_vectors(sizes[i++]))
        *arrays[i] = memory;
    for (size_t i = 0; i < classes; i++)
        network->class_weights[i] = network->options.loss.class_weights ? network->options.loss.class_weights[i] : 1;
    for (size_t i = 0; i < row_floats(network); i++) {
        network->row_mean[i] = data->mean[i % (size_t)data->shape.channels];
        network->row_scale[i] = data->scale[i % (size_t)data->shape.channels];
    }
    for (int i = 0; i < list->chain_count; i++)
        if (!chain_create(&list->chains[i], network->thread_count, &network->chains[i]))
            return false;
    return true;
}

static bool allocate_thread(const CpuNetwork *network, ThreadState *thread) {
    size_t scratch = scratch_floats(network);
    size_t partner = network->options.augmentation.strengths.mix > 0 ? (size_t)shape_size(network->graph->input) : 0;
    if (!(thread->scratch = floats_create(scratch + learning_floats(network) + row_floats(network) + partner)))
        return false;
    thread->gradients = thread->scratch + scratch;
    thread->row = thread->gradients + learning_floats(network);
    thread->partner = thread->row + row_floats(network);
    return true;
}

static bool build(CpuNetwork *network, Error *error) {
    const Graph *graph = network->graph;
    const NetworkOptions *options = &network->options;
    LayoutOptions layout = {
        .optimizer = options->optimizer, .alignment = WIDEST_VECTOR, .weight_floats = weight_floats};
    if (!plan_create(graph, PURPOSE_INFER, options->batch, options->threads, &network->inference.plan, error))
        return false;
    network->thread_count = network->inference.plan.threads;
    if (!(options->infers_only ||
          plan_create(graph, PURPOSE_TRAIN_LEAN, options->batch, options->threads, &network->training.plan, error)) ||
        !layout_create(graph, layout, &network->layout, error) || !check_memory(network, error))
        return false;
    bool ok = allocate_shared(network);
    for (int i = 0; ok && i < network->thread_count; i++)
        ok = allocate_thread(network, &network->threads[i]);
    return ((ok && (network->crew = crew_create(network->thread_count))) || fail_memory(error)) &&
           program_allocate(network, &network->training, error) &&
           program_allocate(network, &network->inference, error);
}

Network *cpu_network_create(Device *device, const Graph *graph, const NetworkOptions *options, Error *error) {
    CpuNetwork *network = malloc(sizeof *network);
    if (!network) {
        (void)fail_memory(error);
        return NULL;
    }
    *network = (CpuNetwork){
        .base = {.device = device}, .graph = graph, .kernels = ((CpuDevice *)device)->isa.kernels, .options = *options};
    if (build(network, error))
        return &network->base;
    cpu_network_destroy(&network->base);
    return NULL;
}

void cpu_network_destroy(Network *base) {
    CpuNetwork *network = (CpuNetwork *)base;
    crew_destroy(network->crew);
    for (int i = 0; network->threads && i < network->thread_count; i++)
        free(network->threads[i].scratch);
    for (int i = 0; network->chains && i < network->inference.plan.list.chain_count; i++)
        chain_destroy(&network->chains[i]);
    free(network->chains);
    free(network->threads);
    free(network->weights);
    layout_free(&network->layout);
    program_free(&network->training);
    program_free(&network->inference);
    free(network);
}

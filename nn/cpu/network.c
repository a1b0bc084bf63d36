/* Sizes a network, and then allocates it. */
#include "nn/cpu/network.h"

#include "nn/cpu/memory.h"
#include "nn/cpu/muon.h"

#include <omp.h>
#include <stdlib.h>

static int64_t weight_floats(const Op *op) {
    Convolution convolution = convolution_of(op);
    return op_type(op)->family == FAMILY_PRODUCT ? convolution_weight_floats(&convolution) : op->weights.count;
}

static bool request_of(const CpuNetwork *network, const StepTask *task, PassRequest *request) {
    if (!task_pass(task, &request->kind))
        return false;
    request->convolution = convolution_of(task->op);
    request->images = network->plan.phases[task->phase].images;
    request->batch = network->plan.batch / network->plan.threads;
    request->isa = ((const CpuDevice *)network->base.device)->isa;
    request->bf16 = network->options.precision == PRECISION_BF16;
    return true;
}

static size_t scratch_floats(const CpuNetwork *network) {
    size_t most = 0;
    PassRequest request;
    for (int i = 0; i < network->plan.list.task_count; i++)
        if (request_of(network, &network->plan.list.tasks[i], &request) && pass_scratch_floats(&request) > most)
            most = pass_scratch_floats(&request);
    for (int i = 0; i < network->layout.muon_count; i++)
        if (muon_scratch_floats(network->layout.muon_ops[i]) > most)
            most = muon_scratch_floats(network->layout.muon_ops[i]);
    return most;
}

static bool check_memory(CpuNetwork *network, Error *error) {
    const Plan *plan = &network->plan;
    double parameters = (double)network->layout.floats;
    double thread_bytes = ((double)(plan->tile_floats + scratch_floats(network)) + parameters) * sizeof(float);
    PassRequest request;
    for (int i = 0; i < plan->list.task_count; i++)
        if (request_of(network, &plan->list.tasks[i], &request))
            thread_bytes += pass_bytes(&request);
    /* Weights, two moments, and the trainer's copy of the best values. */
    network->base.bytes = ((double)plan->batch_floats + 4 * parameters) * sizeof(float) + plan->threads * thread_bytes;
    return network_check_memory(&network->base, &network->options, error);
}

static size_t row_floats(const CpuNetwork *network) {
    return (size_t)network->graph->input.width * (size_t)network->graph->input.channels;
}

static bool allocate_shared(CpuNetwork *network) {
    const Dataset *data = network->base.device->data;
    size_t parameters = network->layout.floats, classes = (size_t)network->graph->classes;
    size_t sizes[] = {parameters, parameters,          parameters,          (size_t)network->graph->statistics,
                      classes,    row_floats(network), row_floats(network), network->plan.batch_floats};
    float **arrays[] = {&network->weights,    &network->first_moments, &network->second_moments,
                        &network->statistics, &network->class_weights, &network->row_mean,
                        &network->row_scale,  &network->arena};
    size_t total = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        total += whole_vectors(sizes[i]);
    float *memory = network->weights = floats_create(total);
    network->chains = calloc((size_t)network->plan.list.chain_count, sizeof(ChainState));
    network->threads = calloc((size_t)network->plan.threads, sizeof(ThreadState));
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
    for (int i = 0; i < network->plan.list.chain_count; i++)
        if (!chain_create(&network->plan.list.chains[i], network->plan.threads, &network->chains[i]))
            return false;
    return true;
}

static bool allocate_thread(const CpuNetwork *network, ThreadState *thread, Error *error) {
    size_t scratch = scratch_floats(network);
    size_t partner = network->options.augmentation.strengths.mix > 0 ? (size_t)shape_size(network->graph->input) : 0;
    thread->arena =
        floats_create(network->plan.tile_floats + scratch + network->layout.floats + row_floats(network) + partner);
    thread->passes = calloc((size_t)network->plan.list.task_count, sizeof(Pass *));
    if (!thread->arena || !thread->passes)
        return fail_memory(error);
    thread->scratch = thread->arena + network->plan.tile_floats;
    thread->gradients = thread->scratch + scratch;
    thread->row = thread->gradients + network->layout.floats;
    thread->partner = thread->row + row_floats(network);
    /* oneDNN shapes a primitive for the threads that it sees when it creates it. */
    int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    bool ok = true;
    PassRequest request = {.scratch = thread->scratch};
    for (int i = 0; ok && i < network->plan.list.task_count; i++)
        if (request_of(network, &network->plan.list.tasks[i], &request)) {
            thread->passes[i] = pass_create(&request, error);
            ok = thread->passes[i] != NULL;
        }
    omp_set_num_threads(threads);
    return ok;
}

static bool build(CpuNetwork *network, Error *error) {
    LayoutOptions layout = {
        .optimizer = network->options.optimizer, .alignment = WIDEST_VECTOR, .weight_floats = weight_floats};
    if (!plan_create(network->graph, network->options.batch, network->options.threads, &network->plan, error) ||
        !layout_create(network->graph, layout, &network->layout, error) || !check_memory(network, error))
        return false;
    if (!allocate_shared(network))
        return fail_memory(error);
    for (int i = 0; i < network->plan.threads; i++)
        if (!allocate_thread(network, &network->threads[i], error))
            return false;
    network->crew = crew_create(network->plan.threads);
    return network->crew || fail_memory(error);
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
    for (int i = 0; network->threads && i < network->plan.threads; i++) {
        ThreadState *thread = &network->threads[i];
        for (int task = 0; thread->passes && task < network->plan.list.task_count; task++)
            if (thread->passes[task])
                thread->passes[task]->destroy(thread->passes[task]);
        free(thread->passes);
        free(thread->arena);
    }
    for (int i = 0; network->chains && i < network->plan.list.chain_count; i++)
        chain_destroy(&network->chains[i]);
    free(network->chains);
    free(network->threads);
    free(network->weights);
    layout_free(&network->layout);
    plan_free(&network->plan);
    free(network);
}

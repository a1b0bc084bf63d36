/* Gives a plan its arenas and the passes of its convolutions. */
#include "nn/cpu/memory.h"
#include "nn/cpu/network.h"

#include <omp.h>
#include <stdlib.h>

static bool request_of(const CpuNetwork *network, const Plan *plan, int index, PassRequest *request) {
    const StepTask *task = &plan->list.tasks[index];
    if (!task_pass(task, &request->kind))
        return false;
    request->convolution = convolution_of(task->op);
    request->images = plan->phases[task->phase].images;
    request->batch = plan->batch / plan->threads;
    request->isa = ((const CpuDevice *)network->base.device)->isa;
    request->bf16 = network->options.precision == PRECISION_BF16 && request->isa.bf16;
    return true;
}

size_t program_scratch_floats(const CpuNetwork *network, const Program *program) {
    size_t most = 0;
    PassRequest request;
    for (int i = 0; i < program->plan.list.task_count; i++)
        if (request_of(network, &program->plan, i, &request) && pass_scratch_floats(&request) > most)
            most = pass_scratch_floats(&request);
    return most;
}

double program_bytes(const CpuNetwork *network, const Program *program) {
    const Plan *plan = &program->plan;
    double thread_bytes = (double)plan->tile_floats * sizeof(float);
    PassRequest request;
    for (int i = 0; i < plan->list.task_count; i++)
        if (request_of(network, plan, i, &request))
            thread_bytes += pass_bytes(&request);
    return (double)plan->batch_floats * sizeof(float) + plan->threads * thread_bytes;
}

static bool create_passes(const CpuNetwork *network, Program *program, int thread, Error *error) {
    const Plan *plan = &program->plan;
    Pass **passes = program->passes + (ptrdiff_t)thread * plan->list.task_count;
    PassRequest request = {.scratch = network->threads[thread].scratch};
    for (int i = 0; i < plan->list.task_count; i++)
        if (request_of(network, plan, i, &request) && !(passes[i] = pass_create(&request, error)))
            return false;
    return true;
}

bool program_allocate(const CpuNetwork *network, Program *program, Error *error) {
    const Plan *plan = &program->plan;
    program->arena = floats_create(plan->batch_floats);
    program->thread_arenas = calloc((size_t)plan->threads + 1, sizeof(float *));
    program->passes = calloc((size_t)plan->threads * (size_t)plan->list.task_count + 1, sizeof(Pass *));
    bool ok = (program->arena && program->thread_arenas && program->passes) || fail_memory(error);
    /* oneDNN shapes a primitive for the threads that it sees when it creates it. */
    int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    for (int i = 0; ok && i < plan->threads; i++)
        ok = ((program->thread_arenas[i] = floats_create(plan->tile_floats)) || fail_memory(error)) &&
             create_passes(network, program, i, error);
    omp_set_num_threads(threads);
    return ok;
}

void program_free(Program *program) {
    const Plan *plan = &program->plan;
    for (int i = 0; program->passes && i < plan->threads * plan->list.task_count; i++)
        if (program->passes[i])
            program->passes[i]->destroy(program->passes[i]);
    for (int i = 0; program->thread_arenas && i < plan->threads; i++)
        free(program->thread_arenas[i]);
    free(program->passes);
    free(program->thread_arenas);
    free(program->arena);
    plan_free(&program->plan);
}

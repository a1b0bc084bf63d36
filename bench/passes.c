/* bench_passes ARCHITECTURE...: times each pass of each convolution and dense layer, on each engine, in GFLOP/s.
 * The rule in nn/cpu/convolution.c that picks an engine comes from these figures. */
#include "base/clock.h"
#include "encoding/feasibility.h"
#include "nn/cpu/memory.h"
#include "nn/cpu/plan.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 16, ROUNDS = 20 };

typedef struct {
    Pass *(*create)(const PassRequest *request, Error *error);
    bool bf16;
} Variant;

static const Variant engines[] = {{pass_create, false},
                                  {direct_pass_create, false},
                                  {onednn_pass_create, false},
                                  {pass_create, true},
                                  {onednn_pass_create, true}};

static double batch_seconds(Pass *pass, int images, float *const buffers[3]) {
    double start = clock_seconds();
    for (int at = 0; at < BATCH; at += images)
        pass->run(pass, &(PassCall){at == 0, at + images == BATCH, buffers[0], buffers[1], buffers[2]});
    return clock_seconds() - start;
}

/* The engines take turns, and each one's best round counts. */
static void time_pass(const Op *op, PassRequest request) {
    static const char *const names[] = {"forward", "data", "weights"};
    const Convolution *c = &request.convolution;
    size_t floats = (size_t)((shape_size(c->in) + shape_size(c->out)) * request.images + convolution_weight_floats(c));
    float *buffers[] = {floats_create(floats), floats_create(floats), floats_create(floats),
                        floats_create(floats + pass_scratch_floats(&request))};
    request.scratch = buffers[3];
    Pass *passes[COUNT_OF(engines)];
    double best[COUNT_OF(engines)];
    for (size_t i = 0; i < COUNT_OF(engines); i++) {
        request.bf16 = engines[i].bf16;
        bool serves = (!request.bf16 || request.isa.bf16) && (!c->depthwise || engines[i].create == pass_create);
        passes[i] = serves ? engines[i].create(&request, &(Error){0}) : NULL;
        best[i] = INFINITY;
    }
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = 0; i < COUNT_OF(engines); i++)
            if (passes[i])
                best[i] = fmin(best[i], batch_seconds(passes[i], request.images, buffers));
    printf("%-12s %-12s %dx%d/%dx%d%-3s %-8s %4d", label_shape(c->in).text, label_shape(c->out).text,
           c->window.kernel_h, c->window.kernel_w, c->window.stride_h, c->window.stride_w, c->depthwise ? " dw" : "",
           names[request.kind], request.images);
    for (size_t i = 0; i < COUNT_OF(engines); i++) {
        printf(" %7.0f", 2e-9 * BATCH * (double)op->weights.count * c->out.height * c->out.width / best[i]);
        if (passes[i])
            passes[i]->destroy(passes[i]);
    }
    static const char *const engine_names[] = {"direct",   "depthwise", "paired", "grouped",
                                               "Winograd", "line",      "oneDNN"};
    request.bf16 = false;
    printf(" %7.0f  %s\n", best[0] * 1e6, engine_names[pass_engine(&request)]);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        free(buffers[i]);
}

static bool time_file(const char *path, Isa isa, Error *error) {
    Architecture architecture;
    json_auto_t *document = architecture_read_file(path, &architecture, error);
    Graph *graph = document ? architecture_lower(&architecture, error) : NULL;
    Plan plan = {0};
    bool ok = graph && plan_create(graph, PURPOSE_TRAIN_LEAN, BATCH, 1, &plan, error);
    for (int i = 0; ok && i < plan.list.task_count; i++) {
        const StepTask *task = &plan.list.tasks[i];
        PassKind kind;
        if (task_pass(task, &kind))
            time_pass(task->op, (PassRequest){convolution_of(task->op), kind, plan.phases[task->phase].images, BATCH,
                                              isa, false, NULL});
    }
    plan_free(&plan);
    free(graph);
    return ok;
}

int main(int count, char **words) {
    Error error;
    Isa isa;
    bool ok = isa_choose(&isa, &error);
    if (ok)
        onednn_start(isa.level);
    omp_set_num_threads(1);
    puts("input        output       window     pass     tile  chosen  direct  oneDNN    bf16  oneDNN      us  engine");
    for (int i = 1; ok && i < count; i++)
        ok = time_file(words[i], isa, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    return !ok;
}

/* Runs a pass of a convolution or a dense layer on cuDNN, on cuBLAS, or on our plain kernel. */
#include "nn/cudnn/network.h"

/* How many parts the plain kernel's sum for a weight's gradient has: about as many as each part then adds, and
 * no more than the output has rows. */
static int weight_parts(const GpuNetwork *network, const Op *op) {
    const int64_t most_partials = 1 << 22, rows = (int64_t)network->options.batch * op->out.height;
    int parts = 1;
    while (2 * (int64_t)parts <= rows && 4 * (int64_t)parts * parts <= rows * op->out.width &&
           2 * op->weights.count * parts <= most_partials)
        parts *= 2;
    return parts;
}

bool convolution_prepare(GpuNetwork *network, const Launch *launch, Error *error) {
    const Op *op = launch->task->op;
    PassKind kind;
    if (!task_pass(launch->task, &kind) || op->kind == OP_DENSE)
        return true;
    raise_to(&network->partial_floats, (size_t)op->weights.count * (size_t)weight_parts(network, op));
    int64_t padded_floats = shape_size(launch_padded_input(op)) * network->options.batch;
    /* cuDNN pads both sides alike, and the tensor can make up only for more at the end. */
    bool pads_ahead = op->window.pad_top > op->window.pad_bottom || op->window.pad_left > op->window.pad_right;
    if (op->kind == OP_DEPTHWISE || pads_ahead || padded_floats > INT32_MAX / 2)
        return true;
    LegacyPass *pass = &state_of(network, launch)->pass;
    if (!legacy_open(pass, gpu_of(network), op, launch_padded_input(op), kind, &network->options, error))
        return false;
    raise_to(&network->workspace_bytes, pass->workspace_bytes);
    raise_to(&network->padded_floats, shape_equal(launch_padded_input(op), op->in) ? 0 : (size_t)padded_floats);
    return true;
}

typedef struct {
    const float *a, *b;
    float *c;
} Operands;

/* cuBLAS is column-major, so it sees each of our matrices transposed: x as inputs x batch, weights as inputs x units.
 */
static bool run_dense(const GpuNetwork *network, const Op *op, PassKind kind, Operands at, Error *error) {
    const float one = 1, zero = 0;
    int batch = network->options.batch, inputs = (int)shape_size(op->in), units = op->out.channels;
    cublasHandle_t cublas = gpu_of(network)->cublas;
    if (!CUBLAS(cublasSetMathMode(cublas, network->options.precision == PRECISION_FP32 ? CUBLAS_DEFAULT_MATH
                                                                                       : CUBLAS_TF32_TENSOR_OP_MATH)))
        return false;
    if (kind == PASS_FORWARD)
        return CUBLAS(cublasSgemm(cublas, CUBLAS_OP_T, CUBLAS_OP_N, units, batch, inputs, &one, at.b, inputs, at.a,
                                  inputs, &zero, at.c, units));
    if (kind == PASS_DATA)
        return CUBLAS(cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, inputs, batch, units, &one, at.b, inputs, at.a,
                                  units, &zero, at.c, inputs));
    return CUBLAS(cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_T, inputs, units, batch, &one, at.a, inputs, at.b, units,
                              &zero, at.c, inputs));
}

static bool run_plain(const GpuNetwork *network, const Op *op, PassKind kind, Operands at, Error *error) {
    ConvolutionArguments arguments = {.in = op->in,
                                      .out = op->out,
                                      .window = op->window,
                                      .batch = network->options.batch,
                                      .parts = weight_parts(network, op),
                                      .depthwise = op->kind == OP_DEPTHWISE,
                                      .a = at.a,
                                      .b = at.b,
                                      .c = at.c,
                                      .partials = network->partials};
    cudaStream_t stream = gpu_of(network)->stream;
    if (kind == PASS_FORWARD)
        return CUDA(launch_convolution_forward(arguments, stream));
    return kind == PASS_DATA ? CUDA(launch_convolution_data(arguments, stream))
                             : CUDA(launch_convolution_weights(arguments, stream));
}

static bool run_legacy(const GpuNetwork *network, const Op *op, const LegacyPass *pass, Operands at, Error *error) {
    const Gpu *gpu = gpu_of(network);
    Shape padded = launch_padded_input(op);
    bool odd = !shape_equal(padded, op->in), pads_input = odd && pass->kind != PASS_DATA,
         crops_output = odd && pass->kind == PASS_DATA;
    int batch = network->options.batch;
    return (!pads_input ||
            CUDA(launch_pad_or_crop((PadArguments){op->in, padded, batch, at.a, network->padded}, gpu->stream))) &&
           cudnn_succeeded(legacy_run(pass, gpu, pads_input ? network->padded : at.a, at.b,
                                      crops_output ? network->padded : at.c, network->workspace),
                           "cudnnConvolution", error) &&
           (!crops_output ||
            CUDA(launch_pad_or_crop((PadArguments){padded, op->in, batch, network->padded, at.c}, gpu->stream)));
}

/* The heuristics also offer algorithms that then refuse the shape, so the warm-up goes on to the next. */
static bool run_cudnn(GpuNetwork *network, const Launch *launch, PassKind kind, Operands at, Error *error) {
    const StepTask *task = launch->task;
    for (LegacyPass *pass = &state_of(network, launch)->pass; pass->chosen < pass->count; pass->chosen++) {
        if (run_legacy(network, task->op, pass, at, error))
            return true;
        if (network->warm || error->kind == ERROR_MEMORY)
            return false;
        gpu_note_failure(gpu_of(network));
        if (network->base.device->lost)
            return false;
    }
    return run_plain(network, task->op, kind, at, error);
}

bool convolution_run(GpuNetwork *network, const Launch *launch, Error *error) {
    const StepTask *task = launch->task;
    float *first = buffer_at(network, task->buffers[0]), *second = buffer_at(network, task->buffers[1]);
    PassKind kind;
    task_pass(task, &kind);
    size_t offset = offsets_of(network, task->op).weights;
    Operands at = kind == PASS_WEIGHTS ? (Operands){.a = first, .b = second, .c = network->gradients + offset}
                                       : (Operands){.a = first, .b = network->values + offset, .c = second};
    switch (task->op->kind) {
    case OP_CONV:
        return run_cudnn(network, launch, kind, at, error);
    case OP_DEPTHWISE:
        return run_plain(network, task->op, kind, at, error);
    case OP_DENSE:
        return run_dense(network, task->op, kind, at, error);
    case OP_NORM:
    case OP_ACTIVATION:
    case OP_ADD:
    case OP_MAX_POOL:
    case OP_AVG_POOL:
    case OP_DROPOUT:
        break;
    }
    __builtin_unreachable();
}

int convolution_count_fallbacks(const GpuNetwork *network) {
    int count = 0;
    for (const Op *op = network->graph->ops; op < network->graph->ops + network->graph->op_count; op++) {
        bool refused = false;
        for (int i = 0; op->kind == OP_CONV && i < network->list.count; i++)
            if (network->list.launches[i].engine == ENGINE_UNFUSED && network->list.launches[i].task->op == op)
                refused |= network->states[i].pass.chosen == network->states[i].pass.count;
        count += refused;
    }
    return count;
}

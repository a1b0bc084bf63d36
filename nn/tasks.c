#include "nn/tasks.h"

#include <stdlib.h>

typedef struct {
    int buffer, gradient; /* buffers */
    int readers;
    bool needs_gradient; /* a parameter that is not frozen lies before it */
    bool kept;           /* the backward pass reads it, so nothing may overwrite it */
    bool restored;
    int argmax;       /* the buffer of the max pool that wrote it */
    int chain, input; /* the chain that ends here or -1, and that chain's input buffer */
    int chain_start;  /* the tensor that the chain reads; this one itself for a bias alone */
} TensorState;

typedef struct {
    const Graph *graph;
    Purpose purpose;
    TaskList *list;
    TensorState *tensors;
} Builder;

static int new_buffer(TaskList *list, Shape shape) {
    list->buffers[list->buffer_count] =
        (TensorBuffer){.image_floats = (size_t)shape_size(shape), .first_task = list->task_count};
    return list->buffer_count++;
}

static StepTask *add_task(TaskList *list, TaskKind kind, int first, int second, int third) {
    StepTask *task = &list->tasks[list->task_count];
    *task = (StepTask){.kind = kind, .buffers = {first, second, third}};
    for (int i = 0; i < BUFFERS_PER_TASK; i++)
        if (task->buffers[i] != NO_BUFFER)
            list->buffers[task->buffers[i]].last_task = list->task_count;
    list->task_count++;
    return task;
}

static bool is_pool(const Op *op) {
    return op_type(op)->family == FAMILY_POOL;
}

static bool is_product(const Op *op) {
    return op_type(op)->family == FAMILY_PRODUCT;
}

static bool dips(const Op *op) {
    return op && op->kind == OP_ACTIVATION && DIPPING_ACTIVATIONS >> op->activation & 1;
}

static bool reads_input_backward(const Chain *chain) {
    return chain->norm || dips(chain->activation);
}

static bool reads_output_backward(const Chain *chain) {
    return chain->activation && !dips(chain->activation);
}

/* Takes op `*next` into a chain if it is of this kind and either opens the chain or alone reads the op before it. */
static const Op *take(const Builder *builder, int *next, OpKind kind, int opening) {
    const Op *op = &builder->graph->ops[*next];
    if (*next == builder->graph->op_count || op->kind != kind)
        return NULL;
    if (*next != opening && (op->input != *next || builder->tensors[*next].readers > 1))
        return NULL;
    ++*next;
    return op;
}

/* Lists the chain that starts at op `first`, with that op's bias if it is a product. Returns the op after it. */
static int forward_chain(Builder *builder, int first) {
    TaskList *list = builder->list;
    const Op *op = &builder->graph->ops[first];
    Chain chain = {.shape = op->out, .bias = is_product(op) ? op : NULL};
    int next = first + (chain.bias != NULL), start = chain.bias ? first + 1 : op->input;
    chain.norm = chain.bias ? NULL : take(builder, &next, OP_NORM, first);
    chain.add = take(builder, &next, OP_ADD, first);
    /* The backward pass has no `other` from which to work out what an activation that dips was given. */
    if (!chain.add || next == builder->graph->op_count || !dips(&builder->graph->ops[next]))
        chain.activation = take(builder, &next, OP_ACTIVATION, first);
    chain.dropout = take(builder, &next, OP_DROPOUT, first);

    TensorState *in = &builder->tensors[start], *out = &builder->tensors[next];
    int x = in->buffer;
    bool trains = builder->purpose != PURPOSE_INFER;
    if (trains && chain.norm) {
        StepTask *statistics = add_task(list, TASK_BATCH_STATISTICS, x, NO_BUFFER, NO_BUFFER);
        statistics->chain = list->chain_count;
        statistics->needs_batch = true;
    }
    bool in_place = in == out || (!(trains && reads_input_backward(&chain)) && !in->kept && in->readers == 1);
    out->buffer = in_place ? x : new_buffer(list, chain.shape);
    out->kept = trains && reads_output_backward(&chain);
    out->chain = list->chain_count;
    out->input = x;
    out->chain_start = start;
    add_task(list, TASK_POINTWISE, x, chain.add ? builder->tensors[chain.add->other].buffer : NO_BUFFER, out->buffer)
        ->chain = out->chain;
    list->chains[list->chain_count++] = chain;
    return next;
}

static void forward_op(Builder *builder, int index, TaskKind kind, bool keeps_argmax) {
    TaskList *list = builder->list;
    const Op *op = &builder->graph->ops[index];
    TensorState *out = &builder->tensors[index + 1];
    out->buffer = new_buffer(list, op->out);
    out->argmax = keeps_argmax ? new_buffer(list, op->out) : NO_BUFFER;
    add_task(list, kind, builder->tensors[op->input].buffer, out->buffer, out->argmax)->op = op;
}

/* Lists op `index` and those that fuse with it. Returns the op after them. */
static int forward_from(Builder *builder, int index) {
    const Op *op = &builder->graph->ops[index];
    switch (op->kind) {
    case OP_CONV:
    case OP_DEPTHWISE:
    case OP_DENSE:
        forward_op(builder, index, TASK_PRODUCT, false);
        return op->bias.count ? forward_chain(builder, index) : index + 1;
    case OP_MAX_POOL:
    case OP_AVG_POOL:
        forward_op(builder, index, TASK_POOL, op->kind == OP_MAX_POOL);
        return index + 1;
    case OP_NORM:
    case OP_ADD:
    case OP_ACTIVATION:
    case OP_DROPOUT:
        return forward_chain(builder, index);
    }
    __builtin_unreachable();
}

static void forward(Builder *builder) {
    builder->tensors[0].buffer = new_buffer(builder->list, builder->graph->input);
    add_task(builder->list, TASK_GATHER, builder->tensors[0].buffer, NO_BUFFER, NO_BUFFER);
    for (int i = 0; i < builder->graph->op_count;)
        i = forward_from(builder, i);
}

static void contribute(Builder *builder, int tensor, int buffer) {
    TensorState *state = &builder->tensors[tensor];
    if (state->gradient == NO_BUFFER)
        state->gradient = buffer;
    else
        add_task(builder->list, TASK_ACCUMULATE, state->gradient, buffer, NO_BUFFER);
}

/* The buffer in which the backward pass finds a tensor's value. */
static int value_of(Builder *builder, int tensor) {
    TensorState *state = &builder->tensors[tensor];
    const Chain *chain = state->chain < 0 ? NULL : &builder->list->chains[state->chain];
    if (builder->purpose == PURPOSE_TRAIN_LEAN && chain && chain->norm && !chain->add && !state->restored) {
        state->buffer = new_buffer(builder->list, chain->shape);
        state->restored = true;
        add_task(builder->list, TASK_POINTWISE, state->input, NO_BUFFER, state->buffer)->chain = state->chain;
    }
    return state->buffer;
}

static void backward_chain(Builder *builder, int tensor) {
    TaskList *list = builder->list;
    TensorState *out = &builder->tensors[tensor];
    const Chain *chain = &list->chains[out->chain];
    int gradient = out->gradient, x = reads_input_backward(chain) ? out->input : NO_BUFFER, dx = gradient;
    int y = reads_output_backward(chain) ? value_of(builder, tensor) : NO_BUFFER;
    StepTask *pointwise_backward = add_task(list, TASK_POINTWISE_BACKWARD, x, y, gradient);
    pointwise_backward->chain = out->chain;
    pointwise_backward->needs_batch = chain->norm != NULL;
    if (out->chain_start == tensor)
        return;
    /* The two branches of an add each need a gradient of their own to work on. */
    bool needs_gradient = builder->tensors[out->chain_start].needs_gradient;
    if (needs_gradient && (chain->norm || chain->add)) {
        dx = new_buffer(list, chain->shape);
        add_task(list, TASK_NORM_BACKWARD, gradient, x, dx)->chain = out->chain;
    }
    if (needs_gradient)
        contribute(builder, out->chain_start, dx);
    if (chain->add && builder->tensors[chain->add->other].needs_gradient)
        contribute(builder, chain->add->other, gradient);
}

static void backward_op(Builder *builder, const Op *op, const TensorState *out) {
    TaskList *list = builder->list;
    const TensorState *in = &builder->tensors[op->input];
    if (is_product(op))
        add_task(list, TASK_WEIGHT_GRADIENT, value_of(builder, op->input), out->gradient, NO_BUFFER)->op = op;
    if (!in->needs_gradient)
        return;
    int dx = new_buffer(list, op->in);
    if (is_product(op))
        add_task(list, TASK_DATA_GRADIENT, out->gradient, dx, NO_BUFFER)->op = op;
    else
        add_task(list, TASK_POOL_BACKWARD, out->gradient, out->argmax, dx)->op = op;
    contribute(builder, op->input, dx);
}

static void backward(Builder *builder) {
    int last = builder->graph->op_count;
    builder->tensors[last].gradient = new_buffer(builder->list, builder->graph->ops[last - 1].out);
    add_task(builder->list, TASK_LOSS, builder->tensors[last].buffer, builder->tensors[last].gradient, NO_BUFFER);
    builder->list->forward_count = builder->list->task_count;
    for (int tensor = last; builder->purpose != PURPOSE_INFER && tensor > 0; tensor--) {
        const TensorState *out = &builder->tensors[tensor];
        const Op *op = &builder->graph->ops[tensor - 1];
        if (out->gradient == NO_BUFFER)
            continue;
        if (out->chain >= 0)
            backward_chain(builder, tensor);
        if (is_product(op) || is_pool(op))
            backward_op(builder, op, out);
    }
}

bool task_list_create(const Graph *graph, Purpose purpose, TaskList *list, Error *error) {
    size_t tensors = (size_t)graph->op_count + 1, most_tasks = 8 * tensors;
    Builder builder = {
        .graph = graph, .purpose = purpose, .list = list, .tensors = calloc(tensors, sizeof(TensorState))};
    *list = (TaskList){0};
    list->chains = calloc(tensors, sizeof(Chain));
    list->tasks = calloc(most_tasks, sizeof(StepTask));
    list->buffers = calloc(most_tasks, sizeof(TensorBuffer));
    bool ok = builder.tensors && list->chains && list->tasks && list->buffers;
    for (size_t i = 0; ok && i < tensors; i++)
        builder.tensors[i] = (TensorState){.gradient = NO_BUFFER, .argmax = NO_BUFFER, .chain = -1};
    for (int i = 0; ok && i < graph->op_count; i++) {
        const Op *op = &graph->ops[i];
        bool two_inputs = op_type(op)->inputs == 2;
        TensorState *in = &builder.tensors[op->input], *other = two_inputs ? &builder.tensors[op->other] : in;
        in->readers++;
        other->readers += two_inputs;
        bool learns = (op->weights.count && !op->frozen.weights) || (op->bias.count && !op->frozen.bias);
        builder.tensors[i + 1].needs_gradient = learns || in->needs_gradient || other->needs_gradient;
    }
    if (ok) {
        forward(&builder);
        backward(&builder);
    }
    free(builder.tensors);
    return ok || fail_memory(error);
}

void task_list_free(TaskList *list) {
    free(list->chains);
    free(list->tasks);
    free(list->buffers);
}

bool task_pass(const StepTask *task, PassKind *kind) {
    *kind = task->kind == TASK_PRODUCT ? PASS_FORWARD : task->kind == TASK_DATA_GRADIENT ? PASS_DATA : PASS_WEIGHTS;
    return task->kind == TASK_PRODUCT || task->kind == TASK_DATA_GRADIENT || task->kind == TASK_WEIGHT_GRADIENT;
}

#include "nn/tasks.h"

#include <stdlib.h>

typedef struct {
    int area, gradient; /* areas */
    int readers;
    bool learns; /* a parameter lies before it, so it needs a gradient */
    bool kept;   /* the backward pass reads it, so nothing may overwrite it */
    bool restored;
    int winners;      /* the area of the max pool that wrote it */
    int chain, input; /* the chain that ends here or -1, and that chain's input area */
    int chain_start;  /* the tensor that the chain reads; this one itself for a bias alone */
} TensorState;

typedef struct {
    const Graph *graph;
    Keeping keeping;
    TaskList *list;
    TensorState *tensors;
} Lister;

static int new_area(TaskList *list, Shape shape) {
    list->areas[list->area_count] = (Area){.image_floats = (size_t)shape_size(shape), .first_task = list->task_count};
    return list->area_count++;
}

static Task *add_task(TaskList *list, TaskKind kind, int first, int second, int third) {
    Task *task = &list->tasks[list->task_count];
    *task = (Task){.kind = kind, .areas = {first, second, third}};
    for (int i = 0; i < AREAS_PER_TASK; i++)
        if (task->areas[i] != NO_AREA)
            list->areas[task->areas[i]].last_task = list->task_count;
    list->task_count++;
    return task;
}

static bool is_pool(const Op *op) {
    return op->kind == OP_MAX_POOL || op->kind == OP_AVG_POOL;
}

static bool is_linear(const Op *op) {
    return op->kind == OP_CONV || op->kind == OP_DEPTHWISE || op->kind == OP_DENSE;
}

/* Takes op `*next` into a chain if it is of this kind and, unless it opens the chain, alone reads the op before it. */
static const Op *take(const Lister *lister, int *next, OpKind kind, int opening) {
    const Op *op = &lister->graph->ops[*next];
    if (*next == lister->graph->op_count || op->kind != kind)
        return NULL;
    if (*next != opening && (op->input != *next || lister->tensors[*next].readers > 1))
        return NULL;
    ++*next;
    return op;
}

/* Lists the chain that starts at op `first`, with that op's bias if it is linear. Returns the op after it. */
static int forward_chain(Lister *lister, int first) {
    TaskList *list = lister->list;
    const Op *op = &lister->graph->ops[first];
    Chain chain = {.shape = op->out, .bias = is_linear(op) ? op : NULL};
    int next = first + (chain.bias != NULL), start = chain.bias ? first + 1 : op->input;
    chain.norm = chain.bias ? NULL : take(lister, &next, OP_NORM, first);
    chain.add = take(lister, &next, OP_ADD, first);
    chain.activation = take(lister, &next, OP_ACTIVATION, first);
    chain.dropout = take(lister, &next, OP_DROPOUT, first);

    TensorState *in = &lister->tensors[start], *out = &lister->tensors[next];
    int x = in->area;
    if (chain.norm) {
        Task *moments = add_task(list, TASK_MOMENTS, x, NO_AREA, NO_AREA);
        moments->chain = list->chain_count;
        moments->needs_batch = true;
    }
    bool in_place = in == out || (!chain.norm && !in->kept && in->readers == 1);
    out->area = in_place ? x : new_area(list, chain.shape);
    out->kept = chain.activation != NULL;
    out->chain = list->chain_count;
    out->input = x;
    out->chain_start = start;
    add_task(list, TASK_APPLY, x, chain.add ? lister->tensors[chain.add->other].area : NO_AREA, out->area)->chain =
        out->chain;
    list->chains[list->chain_count++] = chain;
    return next;
}

static void forward(Lister *lister) {
    TaskList *list = lister->list;
    lister->tensors[0].area = new_area(list, lister->graph->input);
    add_task(list, TASK_GATHER, lister->tensors[0].area, NO_AREA, NO_AREA);
    for (int i = 0; i < lister->graph->op_count;) {
        const Op *op = &lister->graph->ops[i];
        TensorState *out = &lister->tensors[i + 1];
        if (is_linear(op) || is_pool(op)) {
            out->area = new_area(list, op->out);
            out->winners = op->kind == OP_MAX_POOL ? new_area(list, op->out) : NO_AREA;
            add_task(list, is_pool(op) ? TASK_POOL : TASK_FORWARD, lister->tensors[op->input].area, out->area,
                     out->winners)
                ->op = op;
        }
        i = is_pool(op) || (is_linear(op) && !op->bias.count) ? i + 1 : forward_chain(lister, i);
    }
}

static void contribute(Lister *lister, int tensor, int area) {
    TensorState *state = &lister->tensors[tensor];
    if (state->gradient == NO_AREA)
        state->gradient = area;
    else
        add_task(lister->list, TASK_SUM, state->gradient, area, NO_AREA);
}

/* The area in which the backward pass finds a tensor's value. */
static int value_of(Lister *lister, int tensor) {
    TensorState *state = &lister->tensors[tensor];
    const Chain *chain = state->chain < 0 ? NULL : &lister->list->chains[state->chain];
    if (lister->keeping == KEEP_NORM_INPUTS && chain && chain->norm && !chain->add && !state->restored) {
        state->area = new_area(lister->list, chain->shape);
        state->restored = true;
        add_task(lister->list, TASK_APPLY, state->input, NO_AREA, state->area)->chain = state->chain;
    }
    return state->area;
}

static void backward_chain(Lister *lister, int tensor) {
    TaskList *list = lister->list;
    TensorState *out = &lister->tensors[tensor];
    const Chain *chain = &list->chains[out->chain];
    int gradient = out->gradient, x = chain->norm ? out->input : NO_AREA, dx = gradient;
    int y = chain->activation ? value_of(lister, tensor) : NO_AREA;
    Task *unapply = add_task(list, TASK_UNAPPLY, x, y, gradient);
    unapply->chain = out->chain;
    unapply->needs_batch = chain->norm != NULL;
    if (out->chain_start == tensor)
        return;
    /* The two branches of an add each need a gradient of their own to work on. */
    bool learns = lister->tensors[out->chain_start].learns;
    if (learns && (chain->norm || chain->add)) {
        dx = new_area(list, chain->shape);
        add_task(list, TASK_BLEND, gradient, x, dx)->chain = out->chain;
    }
    if (learns)
        contribute(lister, out->chain_start, dx);
    if (chain->add && lister->tensors[chain->add->other].learns)
        contribute(lister, chain->add->other, gradient);
}

static void backward_op(Lister *lister, const Op *op, const TensorState *out) {
    TaskList *list = lister->list;
    const TensorState *in = &lister->tensors[op->input];
    if (is_linear(op))
        add_task(list, TASK_WEIGHT_GRADIENT, value_of(lister, op->input), out->gradient, NO_AREA)->op = op;
    if (!in->learns)
        return;
    int dx = new_area(list, op->in);
    if (is_linear(op))
        add_task(list, TASK_DATA_GRADIENT, out->gradient, dx, NO_AREA)->op = op;
    else
        add_task(list, TASK_UNPOOL, out->gradient, out->winners, dx)->op = op;
    contribute(lister, op->input, dx);
}

static void backward(Lister *lister) {
    int last = lister->graph->op_count;
    lister->tensors[last].gradient = new_area(lister->list, lister->graph->ops[last - 1].out);
    add_task(lister->list, TASK_LOSS, lister->tensors[last].area, lister->tensors[last].gradient, NO_AREA);
    lister->list->forward_count = lister->list->task_count;
    for (int tensor = last; tensor > 0; tensor--) {
        const TensorState *out = &lister->tensors[tensor];
        const Op *op = &lister->graph->ops[tensor - 1];
        if (out->gradient == NO_AREA)
            continue;
        if (out->chain >= 0)
            backward_chain(lister, tensor);
        if (is_linear(op) || is_pool(op))
            backward_op(lister, op, out);
    }
}

bool task_list_create(const Graph *graph, Keeping keeping, TaskList *list, Error *error) {
    size_t tensors = (size_t)graph->op_count + 1, most_tasks = 8 * tensors;
    Lister lister = {graph, keeping, list, calloc(tensors, sizeof(TensorState))};
    *list = (TaskList){0};
    list->chains = calloc(tensors, sizeof(Chain));
    list->tasks = calloc(most_tasks, sizeof(Task));
    list->areas = calloc(most_tasks, sizeof(Area));
    bool ok = lister.tensors && list->chains && list->tasks && list->areas;
    for (size_t i = 0; ok && i < tensors; i++)
        lister.tensors[i] = (TensorState){.gradient = NO_AREA, .winners = NO_AREA, .chain = -1};
    for (int i = 0; ok && i < graph->op_count; i++) {
        const Op *op = &graph->ops[i];
        TensorState *in = &lister.tensors[op->input], *other = op->kind == OP_ADD ? &lister.tensors[op->other] : in;
        in->readers++;
        other->readers += op->kind == OP_ADD;
        lister.tensors[i + 1].learns = op->weights.count || in->learns || other->learns;
    }
    if (ok) {
        forward(&lister);
        backward(&lister);
    }
    free(lister.tensors);
    return ok || fail_memory(error);
}

void task_list_free(TaskList *list) {
    free(list->chains);
    free(list->tasks);
    free(list->areas);
}

bool task_pass(const Task *task, PassKind *kind) {
    *kind = task->kind == TASK_FORWARD ? PASS_FORWARD : task->kind == TASK_DATA_GRADIENT ? PASS_DATA : PASS_WEIGHTS;
    return task->kind == TASK_FORWARD || task->kind == TASK_DATA_GRADIENT || task->kind == TASK_WEIGHT_GRADIENT;
}

#include "nn/launches.h"

#include "nn/depthwise_windows.h"

#include <stdlib.h>

/* Our product has no tensor cores. With more channels on a side than this, those should save more than fusing does.
 * It is reasoned from an H100's peak rates, and not measured. */
enum { MOST_MATRIX_CHANNELS = 256 };

typedef struct {
    LaunchList *list;
    const StepTask *next, *end;
} Planner;

static bool is_narrow_matrix(const Op *op) {
    return op->weights.count == (int64_t)op->in.channels * op->out.channels && op->window.stride_h == 1 &&
           op->window.stride_w == 1 && op->in.channels <= MOST_MATRIX_CHANNELS &&
           op->out.channels <= MOST_MATRIX_CHANNELS;
}

static Engine product_engine(const Op *op) {
    if (op->kind != OP_DEPTHWISE)
        return is_narrow_matrix(op) ? ENGINE_MATRIX : ENGINE_UNFUSED;
#define OR_WINDOW(...) || WINDOW_IS(op->window, __VA_ARGS__)
    return false EACH_DEPTHWISE_WINDOW(OR_WINDOW) ? ENGINE_DEPTHWISE : ENGINE_UNFUSED;
}

static Engine engine_of(const StepTask *task) {
    switch (task->kind) {
    case TASK_GATHER:
        return ENGINE_GATHER;
    case TASK_LOSS:
        return ENGINE_LOSS;
    case TASK_PRODUCT:
    case TASK_WEIGHT_GRADIENT:
    case TASK_DATA_GRADIENT:
        return product_engine(task->op);
    case TASK_POOL:
    case TASK_POOL_BACKWARD:
        return ENGINE_POOL;
    case TASK_BATCH_STATISTICS:
    case TASK_POINTWISE:
    case TASK_POINTWISE_BACKWARD:
    case TASK_NORM_BACKWARD:
    case TASK_ACCUMULATE:
        return ENGINE_POINTWISE;
    }
    __builtin_unreachable();
}

/* Whether it is a product or a pool that takes its neighbours along. */
static bool takes_neighbours(const StepTask *task) {
    Engine engine = engine_of(task);
    return engine == ENGINE_MATRIX || engine == ENGINE_DEPTHWISE || engine == ENGINE_POOL;
}

static bool touches(const StepTask *task, int buffer) {
    bool found = false;
    for (int i = 0; task && i < BUFFERS_PER_TASK; i++)
        found |= task->buffers[i] == buffer;
    return found;
}

/* Takes the next task if it is of this kind, and has this buffer in that place. */
static const StepTask *take(Planner *planner, TaskKind kind, int place, int buffer) {
    const StepTask *task = planner->next;
    return task < planner->end && task->kind == kind && task->buffers[place] == buffer ? planner->next++ : NULL;
}

/* A reader works a value out several times, so the chain has to be cheap. See activate_cheaply in cudnn/chain.cuh. */
static bool is_cheap(const Chain *chain) {
    switch (chain->activation ? chain->activation->activation : ACTIVATION_LINEAR) {
    case ACTIVATION_LINEAR:
    case ACTIVATION_RELU:
    case ACTIVATION_HARD_SWISH:
        return chain->norm && !chain->dropout;
    case ACTIVATION_RELU6:
    case ACTIVATION_SIGMOID:
    case ACTIVATION_TANH:
        break;
    }
    return false;
}

/* Whether only `reader`'s op and the chain's own backward pass want the output of `pointwise`. */
static bool has_one_reader(const Planner *planner, const StepTask *pointwise, const StepTask *reader) {
    for (const StepTask *task = reader; task < planner->end; task++)
        if (touches(task, pointwise->buffers[2]) && task->op != reader->op &&
            !(task->kind == TASK_POINTWISE_BACKWARD && task->chain == pointwise->chain))
            return false;
    return true;
}

/* Takes the next task if it is a chain that the task after it can apply as it reads. Where the chain's output is needed
 * again, that has to be the matrix kernel, which stores it on the way. */
static const StepTask *take_chain_before(Planner *planner) {
    const StepTask *pointwise = planner->next, *reader = pointwise + 1;
    if (pointwise->kind != TASK_POINTWISE)
        return NULL;
    const Chain *chain = &planner->list->tasks.chains[pointwise->chain];
    if (!is_cheap(chain) || !takes_neighbours(reader) || reader->buffers[0] != pointwise->buffers[2])
        return NULL;
    if (!chain->add && has_one_reader(planner, pointwise, reader))
        planner->list->makers[pointwise->buffers[2]] = pointwise;
    else if (engine_of(reader) != ENGINE_MATRIX)
        return NULL;
    return planner->next++;
}

static Launch plan_forward(Planner *planner) {
    Launch launch = {.before = take_chain_before(planner), .output = NO_BUFFER};
    const StepTask *task = planner->next++;
    launch.engine = engine_of(task);
    launch.input = task->buffers[0];
    *(launch.engine == ENGINE_POINTWISE ? &launch.after : &launch.task) = task;
    if (!takes_neighbours(task))
        return launch;
    launch.output = task->buffers[1];
    /* The depthwise kernel applies no chain to what it writes. Only an imported one has a bias. */
    if (!task->op->bias.count)
        launch.after = take(planner, TASK_BATCH_STATISTICS, 0, launch.output);
    else if (launch.engine != ENGINE_DEPTHWISE)
        launch.after = take(planner, TASK_POINTWISE, 0, launch.output);
    return launch;
}

/* The gradient that a backward task starts from. */
static int gradient_of(const StepTask *task) {
    bool second = task->kind == TASK_WEIGHT_GRADIENT || task->kind == TASK_ACCUMULATE;
    return task->buffers[task->kind == TASK_POINTWISE_BACKWARD ? 2 : second];
}

/* Adds what follows to a launch that has made a gradient. */
static void take_gradient_on(Planner *planner, Launch *launch) {
    const StepTask *next = planner->next;
    /* Other blocks would still be reading what this one adds to. */
    bool reads_sum = next < planner->end && touches(launch->before, next->buffers[0]);
    launch->accumulate = reads_sum ? NULL : take(planner, TASK_ACCUMULATE, 1, launch->output);
    if (launch->accumulate) {
        if (launch->task)
            planner->list->makers[launch->output] = launch->data ? launch->data : launch->task;
        launch->output = launch->accumulate->buffers[0];
    }
    launch->after = take(planner, TASK_POINTWISE_BACKWARD, 2, launch->output);
}

static Launch plan_backward(Planner *planner) {
    const StepTask *task = planner->next;
    Launch launch = {.engine = ENGINE_POINTWISE, .backward = true, .input = gradient_of(task)};
    if (task->kind == TASK_NORM_BACKWARD) {
        launch.before = planner->next++;
        launch.input = task->buffers[2];
        if (planner->next < planner->end && takes_neighbours(task + 1) && gradient_of(task + 1) == launch.input)
            planner->list->makers[launch.input] = task++;
    }
    launch.output = launch.input;
    launch.engine = engine_of(task);
    if (launch.engine != ENGINE_POINTWISE)
        launch.task = planner->next++;
    if (launch.engine == ENGINE_UNFUSED)
        return launch;
    if (launch.engine == ENGINE_POOL) {
        launch.output = task->buffers[2];
    } else if (launch.task) {
        launch.data = take(planner, TASK_DATA_GRADIENT, 0, launch.input);
        launch.output = launch.data ? launch.data->buffers[1] : NO_BUFFER;
    }
    take_gradient_on(planner, &launch);
    return launch;
}

bool launch_list_create(const Graph *graph, LaunchList *list, Error *error) {
    *list = (LaunchList){0};
    TaskList *tasks = &list->tasks;
    if (!task_list_create(graph, PURPOSE_TRAIN, tasks, error))
        return false;
    list->launches = calloc((size_t)tasks->task_count, sizeof(Launch));
    list->makers = calloc((size_t)tasks->buffer_count, sizeof(const StepTask *));
    if (!list->launches || !list->makers)
        return fail_memory(error);
    Planner planner = {.list = list, .next = tasks->tasks, .end = tasks->tasks + tasks->task_count};
    while (planner.next < tasks->tasks + tasks->forward_count)
        list->launches[list->count++] = plan_forward(&planner);
    list->forward_count = list->count;
    while (planner.next < planner.end)
        list->launches[list->count++] = plan_backward(&planner);
    return true;
}

void launch_list_free(LaunchList *list) {
    task_list_free(&list->tasks);
    free(list->launches);
    free((void *)list->makers);
}

Shape launch_padded_input(const Op *op) {
    Shape shape = op->in;
    shape.height += op->window.pad_bottom - op->window.pad_top;
    shape.width += op->window.pad_right - op->window.pad_left;
    return shape;
}

/* Padding for cuDNN is a launch of its own, and so is the sum of the plain kernel's parts. */
static bool needs_second_launch(const StepTask *task) {
    return task->op->kind == OP_DEPTHWISE ? task->kind == TASK_WEIGHT_GRADIENT
                                          : !shape_equal(launch_padded_input(task->op), task->op->in);
}

int launch_list_step_launches(const LaunchList *list, TrainingOptimizer optimizer) {
    const int of_every_step = 2; /* one moves on to the step, and one updates the moments */
    int count = of_every_step + list->count;
    bool has_parts = false, has_muon = false;
    for (const Launch *launch = list->launches; launch < list->launches + list->count; launch++) {
        const StepTask *task = launch->task;
        count += task && launch->engine == ENGINE_UNFUSED && needs_second_launch(task);
        has_parts |= launch_has_weight_parts(launch);
        has_muon |= task && task->kind == TASK_PRODUCT && update_rule(optimizer, task->op, ROLE_MATRIX) == UPDATE_MUON;
    }
    return count + has_parts + (has_muon ? MUON_LAUNCHES : 0);
}

static double stored_bytes(const LaunchList *list, int buffer) {
    return list->makers[buffer] ? 0 : (double)(list->tasks.buffers[buffer].image_floats * sizeof(float));
}

static double launch_bytes(const LaunchList *list, const Launch *launch) {
    /* A weights' gradient reads its input through the chain that made it. */
    const StepTask *maker = launch_has_weight_parts(launch) ? list->makers[launch->task->buffers[0]] : NULL;
    const StepTask *tasks[] = {launch->before, maker, launch->task, launch->data, launch->accumulate, launch->after};
    double bytes = 0;
    for (int buffer = 0; buffer < list->tasks.buffer_count; buffer++) {
        bool touched = false;
        for (size_t i = 0; i < COUNT_OF(tasks); i++)
            touched |= touches(tasks[i], buffer);
        bytes += touched ? stored_bytes(list, buffer) : 0;
    }
    return bytes;
}

double launch_list_traffic_bytes(const LaunchList *list) {
    double bytes = 0;
    for (int i = 0; i < list->count; i++)
        bytes += launch_bytes(list, &list->launches[i]);
    return bytes;
}

double launch_list_stored_bytes(const LaunchList *list) {
    double bytes = 0;
    for (int i = 0; i < list->tasks.buffer_count; i++)
        bytes += stored_bytes(list, i);
    return bytes;
}

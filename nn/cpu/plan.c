/* Groups a step's tasks into phases, sizes their tiles, and places the buffers. */
#include "nn/cpu/plan.h"
#include "nn/cpu/patches.h"

#include <math.h>
#include <stdlib.h>

/* A constant, and not the machine's L2, since the tiles decide the order of sums. */
#define TILE_BYTES (384.0 * 1024)
/* A new phase sends whole batches through memory, so a tile may rather be this many times too large. */
#define MOST_SPILL 3
/* A patch needs about this many pixels to fill its blocks of rows, and to pay for reading its weights. */
#define PIXELS_PER_PATCH 64.0
/* A part's buffers should be no larger. This too is a constant, and not the size of the cache. */
#define PART_BYTES 16e6
/* A norm needs this many examples and this many values of a channel, or its statistics get noisy. */
enum { LEAST_PART = 16, LEAST_PART_VALUES = 256 };

typedef struct {
    double least, most;
} TileRange;

static TileRange tile_range(const Plan *plan, const StepTask *task) {
    double bytes = 0, share = fmax(floor((double)plan->part / plan->threads), 1), least = 1;
    for (int i = 0; i < BUFFERS_PER_TASK; i++)
        if (task->buffers[i] != NO_BUFFER && (i == 0 || task->buffers[i] != task->buffers[0]))
            bytes += (double)plan->list.buffers[task->buffers[i]].image_floats * sizeof(float);
    PassKind kind;
    if (task_pass(task, &kind) && task->op->kind != OP_DEPTHWISE) {
        Convolution c = convolution_of(task->op);
        Shape written = kind == PASS_DATA ? c.in : c.out;
        least = PIXELS_PER_PATCH * patches_count(&c, kind) / written.height / written.width;
        least = fmin(exp2(fmax(ceil(log2(least)), 1)), fmin(16, 2 * TILE_BYTES / bytes));
    }
    least = fmax(fmin(least, share), 1);
    return (TileRange){least, fmin(fmax(TILE_BYTES / bytes, 1), share)};
}

/* Tiles divide the batch, and where they can, evenly among the threads. */
static int tile_images(const Plan *plan, TileRange range) {
    int best = 1;
    for (int images = 2; images <= fmax(range.most, range.least); images++)
        if (plan->part % images == 0 && (plan->part / images % plan->threads == 0 || images <= range.least))
            best = images;
    return best;
}

static void group_phases(Plan *plan) {
    for (int first = 0, end; first < plan->list.task_count; first = end) {
        TileRange range = tile_range(plan, &plan->list.tasks[first]);
        for (end = first + 1; end < plan->list.task_count && !plan->list.tasks[end - 1].needs_batch; end++) {
            TileRange next = tile_range(plan, &plan->list.tasks[end]);
            TileRange both = {fmax(range.least, next.least), fmin(range.most, next.most)};
            if (both.least > MOST_SPILL * both.most)
                break;
            range = both;
        }
        for (int i = first; i < end; i++)
            plan->list.tasks[i].phase = plan->phase_count;
        plan->phases[plan->phase_count++] = (Phase){first, end, tile_images(plan, range)};
    }
}

static size_t buffer_floats(const Plan *plan, const TensorBuffer *buffer) {
    int images = buffer->per_tile ? plan->phases[plan->list.tasks[buffer->first_task].phase].images : plan->part;
    return whole_vectors(buffer->image_floats * (size_t)images) + SLACK_FLOATS;
}

/* Other tiles of a phase are at other tasks, so a buffer of the batch is in use for whole phases. */
static bool live_together(const Plan *plan, const TensorBuffer *earlier, const TensorBuffer *later) {
    if (earlier->per_tile != later->per_tile)
        return false;
    return later->per_tile ? earlier->last_task >= later->first_task
                           : plan->list.tasks[earlier->last_task].phase >= plan->list.tasks[later->first_task].phase;
}

/* First fit, so that memory which is still in the cache is used again. */
static void place_buffer(Plan *plan, TensorBuffer *buffer) {
    buffer->per_tile = plan->list.tasks[buffer->first_task].phase == plan->list.tasks[buffer->last_task].phase;
    buffer->offset = 0;
    size_t floats = buffer_floats(plan, buffer);
    for (bool moved = true; moved;) {
        moved = false;
        for (const TensorBuffer *other = plan->list.buffers; other < buffer; other++) {
            size_t end = other->offset + buffer_floats(plan, other);
            if (live_together(plan, other, buffer) && buffer->offset < end && other->offset < buffer->offset + floats) {
                buffer->offset = end;
                moved = true;
            }
        }
    }
    size_t *arena = buffer->per_tile ? &plan->tile_floats : &plan->batch_floats;
    *arena = buffer->offset + floats > *arena ? buffer->offset + floats : *arena;
}

static void arrange(Plan *plan, int part) {
    plan->part = part;
    plan->phase_count = 0;
    plan->batch_floats = plan->tile_floats = 0;
    group_phases(plan);
    for (int i = 0; i < plan->list.buffer_count; i++)
        place_buffer(plan, &plan->list.buffers[i]);
}

static int least_part(const Plan *plan) {
    double least = fmax(LEAST_PART, LEAST_PART / 2.0 * plan->threads);
    for (const Chain *chain = plan->list.chains; chain < plan->list.chains + plan->list.chain_count; chain++)
        if (chain->norm)
            least = fmax(least, (double)LEAST_PART_VALUES / chain->shape.height / chain->shape.width);
    return (int)ceil(least);
}

bool plan_create(const Graph *graph, Purpose purpose, int batch, int threads, Plan *plan, Error *error) {
    *plan = (Plan){.batch = batch, .threads = threads < (batch + 1) / 2 ? threads : (batch + 1) / 2};
    if (!graph_check_size(graph, batch, error) || !task_list_create(graph, purpose, &plan->list, error))
        return false;
    plan->phases = calloc((size_t)plan->list.task_count, sizeof(Phase));
    if (!plan->phases)
        return fail_memory(error);
    arrange(plan, batch);
    for (int part = batch / 2, least = least_part(plan);
         part >= least && (double)plan->batch_floats * sizeof(float) > PART_BYTES; part--)
        if (batch % part == 0)
            arrange(plan, part);
    return true;
}

void plan_free(Plan *plan) {
    task_list_free(&plan->list);
    free(plan->phases);
}

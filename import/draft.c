#include "import/draft.h"

#include "encoding/feasibility.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Weights are copied a few times on their way to our order. */
enum { COPIES = 4 };

bool draft_start(Draft *draft, Shape input, Error *error) {
    *draft = (Draft){.heap.bytes_left = COPIES * (size_t)MOST_WEIGHTS * sizeof(float), .count = 1};
    if (!(draft->ops = heap_take(&draft->heap, MOST_DRAFT_OPS, sizeof(DraftOp), error)))
        return false;
    draft->ops[0] = (DraftOp){.spec.kind = OP_DROPOUT, .out = input, .range = {-INFINITY, INFINITY}};
    return true;
}

void draft_free(Draft *draft) {
    heap_free(&draft->heap);
}

int64_t draft_weight_count(const OpSpec *spec, Shape input) {
    Op op = {0};
    lower_op(&(Lowering){.ops = &op}, spec, (Tensor){.shape = input}, (Tensor){0});
    return op.weights.count;
}

/* Any value may be a pad's 0. */
static Range range_of_sums(const DraftOp *op, int64_t weight_count, Range in) {
    if (op->spec.padding != PADDING_VALID)
        in = (Range){fminf(in.least, 0), fmaxf(in.most, 0)};
    Range out = {INFINITY, -INFINITY};
    int64_t count = weight_count / op->out.channels;
    for (int c = 0; c < op->out.channels; c++) {
        float up = 0, down = 0, bias = op->bias ? op->bias[c] : 0;
        for (const float *weight = op->weights + c * count; weight < op->weights + (c + 1) * count; weight++)
            *(*weight > 0 ? &up : &down) += *weight;
        out.least = fminf(out.least, bias + (up > 0 ? up * in.least : 0) + (down < 0 ? down * in.most : 0));
        out.most = fmaxf(out.most, bias + (up > 0 ? up * in.most : 0) + (down < 0 ? down * in.least : 0));
    }
    return out;
}

static Range range_of(const Draft *draft, const DraftOp *op) {
    const float deepest_dip = -1.5f; /* of hard_swish */
    const DraftOp *input = &draft->ops[op->input];
    Range in = input->range, other = draft->ops[op->other].range;
    if (op->weights)
        return range_of_sums(op, draft_weight_count(&op->spec, input->out), in);
    if (op->spec.kind == OP_ADD)
        return (Range){in.least + other.least, in.most + other.most};
    if (op->spec.kind != OP_ACTIVATION)
        return in;
    bool dips = op->spec.activation == ACTIVATION_HARD_SWISH;
    return (Range){(float)activation_value(op->spec.activation, dips ? deepest_dip : in.least),
                   (float)activation_value(op->spec.activation, dips ? fmaxf(in.most, 0) : in.most)};
}

int draft_add(Draft *draft, DraftOp op, Error *error) {
    Lowering lowering = {.fault = draft->count == MOST_DRAFT_OPS ? FAULT_TOO_MANY_OPS : FAULT_NONE};
    op.out = lower_op(&lowering, &op.spec, (Tensor){.shape = draft->ops[op.input].out}, (Tensor){0}).shape;
    if (lowering.fault) {
        error_set(error, ERROR_INPUT, "it %s", fault_cause(lowering.fault));
        return NO_TENSOR;
    }
    if (!axes_check((Axes){3, {op.out.height, op.out.width, op.out.channels}}, error))
        return NO_TENSOR;
    op.range = range_of(draft, &op);
    draft->ops[draft->count] = op;
    return draft->count++;
}

typedef struct {
    Draft *draft;
    int output;
    int readers[MOST_DRAFT_OPS]; /* among the ops that the output needs; 0 for one that it does not */
    int numbers[MOST_DRAFT_OPS]; /* of the tensors in the graph */
} Finishing;

static void count_readers(Finishing *f) {
    memset(f->readers, 0, sizeof f->readers);
    f->readers[f->output] = 1;
    for (int i = f->output; i > 0; i--) {
        const DraftOp *op = &f->draft->ops[i];
        f->readers[op->input] += f->readers[i] > 0;
        f->readers[op->other] += f->readers[i] && op->spec.kind == OP_ADD;
    }
}

/* Those who read the op at `index` now read its input, which takes over its scale. */
static void bypass(Finishing *f, int index) {
    DraftOp *ops = f->draft->ops, *gone = &ops[index], *kept = &ops[gone->input];
    kept->scale = gone->scale;
    kept->zero = gone->zero;
    kept->range = gone->range;
    for (DraftOp *op = gone + 1; op <= ops + f->output; op++) {
        op->input = op->input == index ? gone->input : op->input;
        op->other = op->other == index ? gone->input : op->other;
    }
    f->readers[gone->input] = f->readers[index];
    f->readers[index] = 0;
    f->output = f->output == index ? gone->input : f->output;
}

static bool fold_norm(Draft *draft, const DraftOp *norm, Error *error) {
    DraftOp *op = &draft->ops[norm->input];
    int64_t count = draft_weight_count(&op->spec, draft->ops[op->input].out) / op->out.channels;
    if (!op->bias && !(op->bias = heap_take(&draft->heap, op->out.channels, sizeof(float), error)))
        return false;
    for (int c = 0; c < op->out.channels; c++) {
        for (int64_t i = c * count; i < (c + 1) * count; i++)
            op->weights[i] *= norm->weights[c];
        op->bias[c] = op->bias[c] * norm->weights[c] + norm->bias[c];
        if (op->scales)
            op->scales[c] *= fabsf(norm->weights[c]);
    }
    return true;
}

static bool is_lone_norm(const Finishing *f, int index) {
    const DraftOp *op = &f->draft->ops[index];
    return f->readers[index] && op->spec.kind == OP_NORM && f->readers[op->input] == 1;
}

static bool fold_norms(Finishing *f, Error *error) {
    for (int i = 1; i <= f->output; i++)
        if (is_lone_norm(f, i) && f->draft->ops[f->draft->ops[i].input].weights) {
            if (!fold_norm(f->draft, &f->draft->ops[i], error))
                return false;
            bypass(f, i);
        }
    return true;
}

/* A front end cannot add to what it multiplies by 0. */
static void take_leading_norm(Finishing *f, float *leading) {
    int first = 1;
    while (!f->readers[first])
        first++;
    const DraftOp *norm = &f->draft->ops[first];
    size_t channels = (size_t)norm->out.channels;
    bool can = is_lone_norm(f, first);
    for (size_t c = 0; can && c < channels; c++)
        can = isnormal(norm->weights[c]);
    if (!can)
        return;
    memcpy(leading, norm->weights, channels * sizeof *leading);
    memcpy(leading + channels, norm->bias, channels * sizeof *leading);
    bypass(f, first);
}

static bool lower_all(Finishing *f, Graph *graph, Error *error) {
    const DraftOp *ops = f->draft->ops;
    Lowering lowering = {.ops = graph->ops, .layer = NO_LAYER};
    for (int i = 1; i <= f->output; i++) {
        OpSpec spec = ops[i].spec;
        spec.bias = ops[i].bias ? WITH_BIAS : WITHOUT_BIAS;
        if (f->readers[i])
            f->numbers[i] = lower_op(&lowering, &spec, (Tensor){f->numbers[ops[i].input], ops[ops[i].input].out},
                                     (Tensor){.id = f->numbers[ops[i].other]})
                                .id;
    }
    if (lowering.fault || lowering.parameters > MOST_WEIGHTS)
        return fail(error, ERROR_INPUT, "too large: the limits are %d ops and %s weights", MOST_OPS,
                    label_count(MOST_WEIGHTS).text);
    lowering_finish(&lowering, ops->out, graph);
    return true;
}

/* A norm's statistics are those that change nothing. */
static void copy_values(const DraftOp *from, Op *op, float *values) {
    if (from->weights)
        memcpy(values + op->weights.offset, from->weights, (size_t)op->weights.count * sizeof *values);
    if (from->bias)
        memcpy(values + op->bias.offset, from->bias, (size_t)op->bias.count * sizeof *values);
    for (int64_t i = op->statistics.count / 2; i < op->statistics.count; i++)
        values[op->statistics.offset + i] = (float)(1 - NORM_EPSILON);
    op->frozen.statistics = op->kind == OP_NORM;
}

/* A product of the file's needs scales for its weights, and for its output or for the activation that follows. Around
 * such ones, the ranges that the others cannot leave are close enough. */
static bool is_in_int8(const Finishing *f) {
    const DraftOp *ops = f->draft->ops;
    bool is = ops->scale > 0;
    for (int i = 1; i <= f->output; i++) {
        bool has_scale = i == f->output || ops[i].scale > 0;
        for (int next = i + 1; !has_scale && next <= f->output; next++)
            has_scale =
                f->readers[next] && ops[next].input == i && ops[next].spec.kind == OP_ACTIVATION && ops[next].scale > 0;
        bool is_product = op_types[ops[i].spec.kind].family == FAMILY_PRODUCT && !ops[i].only_moves;
        is &= !f->readers[i] || !is_product || (ops[i].scales && has_scale);
    }
    return is;
}

static float bounded(float value) {
    return fminf(fmaxf(value, -1e30f), 1e30f);
}

static bool keep_scales(const Finishing *f, Model *model, Error *error) {
    model->kept_scales = kept_scales_create(model->graph);
    model->ranges = calloc((size_t)model->graph->op_count + 1, sizeof(Range));
    if (!model->kept_scales || !model->ranges)
        return fail_memory(error);
    for (int i = 0; i <= f->output; i++) {
        const DraftOp *op = &f->draft->ops[i];
        if (!f->readers[i])
            continue;
        KeptScale *kept = &model->kept_scales[f->numbers[i]];
        kept->scale = op->scale;
        kept->zero = op->zero;
        for (int c = 0; kept->weights && op->scales && c < op->out.channels; c++)
            kept->weights[c] = bounded(fmaxf(op->scales[c], 0));
        model->ranges[f->numbers[i]] = (Range){bounded(op->range.least), bounded(op->range.most)};
    }
    return true;
}

static bool fill_model(Finishing *f, Model *model, Error *error) {
    if (!(model->graph = calloc(1, sizeof(Graph) + MOST_OPS * sizeof(Op))))
        return fail_memory(error);
    if (!lower_all(f, model->graph, error))
        return false;
    if (!(model->values = calloc(graph_value_count(model->graph), sizeof(float))))
        return fail_memory(error);
    for (int i = 1; i <= f->output; i++)
        if (f->readers[i])
            copy_values(&f->draft->ops[i], &model->graph->ops[f->numbers[i] - 1], model->values);
    for (size_t i = 0; i < graph_value_count(model->graph); i++)
        if (!isfinite(model->values[i]))
            return fail(error, ERROR_INPUT, "a weight is not finite");
    return !is_in_int8(f) || keep_scales(f, model, error);
}

bool draft_finish(Draft *draft, int output, float *leading, Model *model, Error *error) {
    Finishing f = {.draft = draft, .output = output};
    count_readers(&f);
    if (!fold_norms(&f, error))
        return false;
    if (leading)
        take_leading_norm(&f, leading);
    return fill_model(&f, model, error);
}

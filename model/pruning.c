#include "model/pruning.h"

#include "encoding/lowering.h"

#include <stdlib.h>

static bool mixes(const Op *op) {
    return op->kind == OP_CONV || op->kind == OP_DENSE;
}

/* Each tensor gets the first one that it shares its channels with. */
static void find_groups(const Graph *graph, int *groups) {
    groups[0] = 0;
    for (int i = 0; i < graph->op_count; i++) {
        const Op *op = &graph->ops[i];
        int a = groups[op->input], b = op_type(op)->inputs == 2 ? groups[op->other] : a;
        groups[i + 1] = mixes(op) ? i + 1 : a;
        for (int tensor = 0; tensor <= i + 1; tensor++)
            groups[tensor] = groups[tensor] == (a > b ? a : b) ? (a > b ? b : a) : groups[tensor];
    }
}

/* A channel's share of the variance of each output that it goes into. A head without weights yet goes by its own. */
static void add_worth(const Op *op, const float *values, const Moments *in, const Moments *out, bool is_head,
                      double *worth) {
    int64_t count = op->weights.count / op->out.channels;
    for (int64_t i = 0; i < op->weights.count; i++) {
        double weight = values[op->weights.offset + i], variance = out->variances[i / count],
               own = in->variances[i % op->in.channels];
        worth[i % op->in.channels] += is_head ? own : weight * weight * own / (variance + NORM_EPSILON);
    }
}

static void keep_best(const double *worth, int channels, int most, int *kept) {
    for (int c = 0; c < channels; c++) {
        int better = 0;
        for (int other = 0; channels > most && other < channels; other++)
            better += worth[other] > worth[c] || (other < c && !(worth[other] < worth[c]));
        if (better < most)
            *kept++ = c;
    }
}

int **pruning_choose(const Graph *graph, const float *values, const Moments *moments, int most, Error *error) {
    int groups[MOST_OPS + 1];
    size_t tensors = (size_t)graph->op_count + 1, all = (size_t)graph->input.channels;
    for (int i = 0; i < graph->op_count; i++)
        all += (size_t)graph->ops[i].out.channels;
    int **kept = (int **)calloc(1, tensors * sizeof(int *) + all * sizeof(int));
    double *worths = calloc(all, sizeof *worths), *worth = worths;
    if (!kept || !worths) {
        free((void *)kept);
        free(worths);
        (void)fail_memory(error);
        return NULL;
    }
    find_groups(graph, groups);
    for (int tensor = 0, *next = (int *)(kept + tensors); tensor <= graph->op_count; tensor++) {
        int channels = (tensor ? graph->ops[tensor - 1].out : graph->input).channels;
        kept[tensor] = groups[tensor] < tensor ? kept[groups[tensor]] : next;
        if (groups[tensor] < tensor)
            continue;
        for (int i = tensor; channels > most && i < graph->op_count; i++)
            if (mixes(&graph->ops[i]) && groups[graph->ops[i].input] == tensor)
                add_worth(&graph->ops[i], values, &moments[graph->ops[i].input], &moments[i + 1],
                          i + 1 == graph->op_count, worth);
        keep_best(worth, channels, tensor ? most : channels, next);
        next += channels;
        worth += channels;
    }
    free(worths);
    return kept;
}

void pruning_copy(const Graph *graph, const float *values, int index, int *const *kept, const Op *to, float *out) {
    const Op *from = &graph->ops[index];
    const int *inputs = kept[from->input], *outputs = kept[index + 1];
    int64_t channels = to->out.channels, count = to->weights.count / channels,
            whole = from->weights.count / from->out.channels;
    for (int64_t c = 0; count && c < channels; c++) {
        const float *row = values + from->weights.offset + outputs[c] * whole;
        for (int64_t i = 0; i < count; i++)
            out[to->weights.offset + c * count + i] =
                row[mixes(from) ? i / to->in.channels * from->in.channels + inputs[i % to->in.channels] : i];
        if (to->bias.count)
            out[to->bias.offset + c] = values[from->bias.offset + outputs[c]];
        for (int64_t half = 0; half < to->statistics.count / channels; half++)
            out[to->statistics.offset + half * channels + c] =
                values[from->statistics.offset + half * from->out.channels + outputs[c]];
    }
}

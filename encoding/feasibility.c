#include "encoding/feasibility.h"

#include <stdlib.h>

static Fault passed_limit(const Lowering *lowering, Limits limits) {
    if (limits.parameters >= 0 && lowering->parameters > limits.parameters)
        return FAULT_PARAMETERS;
    return limits.macs >= 0 && lowering->macs > limits.macs ? FAULT_MACS : FAULT_NONE;
}

static Verdict walk(const Architecture *architecture, Limits limits, Lowering *lowering, LayerSummary *summaries) {
    Tensor x = {0, architecture->input};
    int count = architecture->layer_count;
    if (!count)
        return (Verdict){.fault = FAULT_NO_LAYERS};
    for (int i = 0; i <= count && !lowering->fault; i++) {
        int64_t parameters = lowering->parameters, macs = lowering->macs;
        lowering->layer = i;
        if (i == count)
            x = lower_dense(lowering, x, architecture->classes);
        else if (architecture->layers[i].type->lower)
            x = architecture->layers[i].type->lower(lowering, x, architecture->layers[i].values);
        else
            break;
        if (!lowering->fault)
            lowering->fault = passed_limit(lowering, limits);
        if (summaries)
            summaries[i] = (LayerSummary){x.shape, lowering->parameters - parameters, lowering->macs - macs};
    }
    return (Verdict){lowering->fault, lowering->layer, lowering->parameters, lowering->macs};
}

Verdict architecture_check(const Architecture *architecture, Limits limits, LayerSummary *summaries) {
    return walk(architecture, limits, &(Lowering){0}, summaries);
}

double verdict_cost(Verdict verdict) {
    return FAILURE_COST - verdict.layers_passed;
}

const char *fault_name(Fault fault) {
    static const char *const names[FAULT_COUNT] = {"feasible",    "no_layers",  "empty_output", "needs_image",
                                                   "dense_first", "parameters", "macs"};
    return names[fault];
}

void verdict_explain(Buffer *out, Verdict verdict, const Architecture *architecture, Limits limits) {
    int at = verdict.layers_passed;
    if (verdict.fault == FAULT_NO_LAYERS)
        buffer_add_text(out, "no layer is enabled");
    else if (at == architecture->layer_count)
        buffer_add_text(out, "the output layer ");
    else
        buffer_printf(out, "layer %d (%s) ", at + 1, architecture->layers[at].type->name);

    bool parameters = verdict.fault == FAULT_PARAMETERS;
    if (verdict.fault == FAULT_EMPTY_OUTPUT)
        buffer_add_text(out, "has an empty output: its kernel is larger than its input");
    else if (verdict.fault == FAULT_NEEDS_IMAGE)
        buffer_add_text(out, "needs an image, but its input is flat");
    else if (verdict.fault == FAULT_DENSE_FIRST)
        buffer_add_text(out, "cannot come first on an image");
    else if (parameters || verdict.fault == FAULT_MACS)
        buffer_printf(out, "takes the total to %s, past limits.%s (%s)",
                      label_count(parameters ? verdict.parameters : verdict.macs).text, fault_name(verdict.fault),
                      label_count(parameters ? limits.parameters : limits.macs).text);
}

Graph *architecture_lower(const Architecture *architecture, Error *error) {
    if (architecture_has_custom_layer(architecture)) {
        error_set(error, ERROR_INPUT, "a custom layer can only be trained through oracle.command");
        return NULL;
    }
    Graph *graph = calloc(1, sizeof *graph + ((size_t)architecture->layer_count * MOST_OPS_PER_LAYER + 1) * sizeof(Op));
    if (!graph) {
        (void)fail_memory(error);
        return NULL;
    }
    Lowering lowering = {.ops = graph->ops};
    Verdict verdict = walk(architecture, NO_LIMITS, &lowering, NULL);
    if (verdict.fault) {
        Buffer reason = {0};
        verdict_explain(&reason, verdict, architecture, NO_LIMITS);
        error_set(error, ERROR_INPUT, "%s", buffer_text(&reason));
        buffer_free(&reason);
        free(graph);
        return NULL;
    }
    *graph = (Graph){architecture->input, architecture->classes, lowering.op_count,
                     lowering.parameters, lowering.statistics,   lowering.macs};
    for (int i = 0; i < graph->op_count; i++)
        graph->ops[i].statistics.offset = size_sum(graph->ops[i].statistics.offset, graph->parameters);
    return graph;
}

json_t *candidate_to_json(const Architecture *architecture, Limits limits, const double *genes, size_t gene_count) {
    Verdict verdict = architecture_check(architecture, limits, NULL),
            whole = architecture_check(architecture, NO_LIMITS, NULL);
    json_t *fields = json_pack("{sb so? so sI sI}", "feasible", !verdict.fault, "genes",
                               genes ? json_from_numbers(genes, gene_count) : NULL, "architecture",
                               architecture_to_json(architecture), "parameters", (json_int_t)whole.parameters, "macs",
                               (json_int_t)whole.macs);
    if (verdict.fault) {
        Buffer reason = {0};
        verdict_explain(&reason, verdict, architecture, limits);
        json_object_update_new(fields,
                               json_pack("{sf ss}", "cost", verdict_cost(verdict), "reason", buffer_text(&reason)));
        buffer_free(&reason);
    }
    return fields;
}

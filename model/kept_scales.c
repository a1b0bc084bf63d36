#include "model/kept_scales.h"

#include <float.h>
#include <stdlib.h>

static size_t weight_scale_count(const Graph *graph, int tensor) {
    const Op *op = tensor ? &graph->ops[tensor - 1] : NULL;
    return op && op_type(op)->family == FAMILY_PRODUCT ? (size_t)op->out.channels : 0;
}

KeptScale *kept_scales_create(const Graph *graph) {
    size_t tensors = (size_t)graph->op_count + 1, floats = 0;
    for (int i = 0; i <= graph->op_count; i++)
        floats += weight_scale_count(graph, i);
    KeptScale *kept = calloc(1, tensors * sizeof *kept + floats * sizeof(float));
    float *next = kept ? (float *)(kept + tensors) : NULL;
    for (int i = 0; kept && i <= graph->op_count; i++) {
        kept[i].weights = weight_scale_count(graph, i) ? next : NULL;
        next += weight_scale_count(graph, i);
    }
    return kept;
}

json_t *kept_scales_to_json(const KeptScale *kept, const Graph *graph) {
    json_t *list = json_array();
    for (int i = 0; i <= graph->op_count; i++) {
        json_t *weights = kept[i].weights ? json_array() : NULL;
        for (size_t c = 0; weights && c < weight_scale_count(graph, i); c++)
            json_array_append_new(weights, json_real(kept[i].weights[c]));
        json_array_append_new(list, json_pack("{sf si so*}", "scale", (double)kept[i].scale, "zero", (int)kept[i].zero,
                                              "weights", weights));
    }
    return list;
}

static bool read_scale(const json_t *value, float *scale) {
    double number = json_number_value(value);
    bool ok = json_is_number(value) && number >= 0 && number <= FLT_MAX;
    *scale = ok ? (float)number : 0;
    return ok;
}

static bool read_entry(const json_t *entry, size_t weight_count, KeptScale *kept) {
    int64_t zero = 0;
    bool ok = read_scale(json_object_get(entry, "scale"), &kept->scale) &&
              json_whole(json_object_get(entry, "zero"), INT8_MIN, INT8_MAX, &zero);
    kept->zero = (int32_t)zero;
    for (size_t c = 0; ok && c < weight_count; c++)
        ok = read_scale(json_array_get(json_object_get(entry, "weights"), c), &kept->weights[c]);
    return ok;
}

KeptScale *kept_scales_from_json(const json_t *list, const Graph *graph, Error *error) {
    /* The counts come first, since a graph may claim any size. */
    bool ok = json_array_size(list) == (size_t)graph->op_count + 1;
    for (int i = 0; ok && i <= graph->op_count; i++)
        ok = json_array_size(json_object_get(json_array_get(list, (size_t)i), "weights")) ==
             weight_scale_count(graph, i);
    KeptScale *kept = ok ? kept_scales_create(graph) : NULL;
    if (ok && !kept) {
        (void)fail_memory(error);
        return NULL;
    }
    for (int i = 0; ok && i <= graph->op_count; i++)
        ok = read_entry(json_array_get(list, (size_t)i), weight_scale_count(graph, i), &kept[i]);
    if (ok)
        return kept;
    free(kept);
    error_set(error, ERROR_INPUT,
              "expected a scale and a zero for each tensor, and a scale for each channel of weights");
    return NULL;
}

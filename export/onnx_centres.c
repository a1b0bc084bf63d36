#include "export/onnx_centres.h"

#include "export/centre_filters.h"

#include <stdlib.h>

/* Of two logits that lie closer, the first cell's counts as the higher. */
#define TIE 1e-6

/* Each output reads a group of `inputs` channels, with the same square window and alternating biases. */
typedef struct {
    int64_t outputs, inputs, side;
    double weights[WINDOW_TAPS], biases[2];
} Filter;

static const char *convolve(OnnxGraph *graph, const char *x, Filter filter) {
    int64_t each = filter.inputs * filter.side * filter.side, pad = filter.side / 2;
    double *numbers = calloc((size_t)(filter.outputs * (each + 1)), sizeof *numbers);
    graph->failed |= !numbers;
    if (!numbers)
        return x;
    double *biases = numbers + filter.outputs * each;
    for (int64_t i = 0; i < filter.outputs * each; i++) {
        numbers[i] = filter.weights[i % each];
        biases[i / each] = filter.biases[i / each % 2];
    }
    x = onnx_node(graph, "Conv",
                  INPUTS(x,
                         onnx_numbers(graph, numbers,
                                      (int64_t[]){filter.outputs, filter.inputs, filter.side, filter.side}, 4, false),
                         onnx_numbers(graph, biases, &filter.outputs, 1, false)));
    onnx_integer(graph, "group", filter.outputs);
    onnx_integers(graph, "pads", (int64_t[]){pad, pad, pad, pad}, 4);
    free(numbers);
    return x;
}

/* Above 0 where the neighbour does not beat the cell. */
static const char *margin_against(OnnxGraph *graph, int64_t classes, const char *logits, const char *ways,
                                  Neighbour other) {
    double tie = other.loses_ties ? TIE : -TIE;
    Filter lead = {.outputs = classes, .inputs = 1, .side = 3, .biases = {tie, tie}},
           apart = {.outputs = 2 * classes, .inputs = 1, .side = 3, .biases = {other.place[0], other.place[1]}},
           excess = {.outputs = classes,
                     .inputs = 2,
                     .side = 1,
                     .weights = {1, 1},
                     .biases = {-(double)CENTRES_APART, -(double)CENTRES_APART}};
    lead.weights[OWN_TAP] = apart.weights[other.tap] = 1;
    lead.weights[other.tap] = apart.weights[OWN_TAP] = -1;
    const char *distances = convolve(graph, ways, apart),
               *squares = onnx_node(graph, "Mul", INPUTS(distances, distances));
    const char *beyond = convolve(graph, squares, excess);
    return onnx_node(graph, "Max", INPUTS(convolve(graph, logits, lead), beyond));
}

static const char *channels_of(OnnxGraph *graph, const char *map, int64_t start, int64_t end) {
    return onnx_node(
        graph, "Slice",
        INPUTS(map, onnx_sizes(graph, &start, 1), onnx_sizes(graph, &end, 1), onnx_sizes(graph, &(int64_t){1}, 1)));
}

static void give(OnnxGraph *graph, const char *x, const char *name) {
    onnx_node(graph, "Transpose", INPUTS(x));
    onnx_integers(graph, "perm", (int64_t[]){0, 2, 3, 1}, 4);
    onnx_name_output(graph, name);
}

void onnx_centres(OnnxGraph *graph, const Task *task, const char *map, const char *scores, const char *offsets) {
    int64_t classes = task_answers(task);
    const char *logits = channels_of(graph, map, 0, classes),
               *ways = channels_of(graph, map, classes, OUTPUTS_OF_A_CENTRE * classes);
    const char *past = onnx_with_number(graph, "Sub", logits, map_threshold(task)), *margin = past;
    for (int i = 0; i < NEIGHBOURS; i++)
        margin = onnx_node(graph, "Min", INPUTS(margin, margin_against(graph, classes, past, ways, neighbour_at(i))));
    const char *gate = onnx_node(graph, "Relu", INPUTS(onnx_node(graph, "Sign", INPUTS(margin))));
    give(graph, onnx_node(graph, "Mul", INPUTS(gate, onnx_node(graph, "Sigmoid", INPUTS(logits)))), scores);
    give(graph, ways, offsets);
}

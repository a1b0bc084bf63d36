/* A model in int8, apart from any kernel or file format. Weights are symmetric with a scale per output channel;
 * tensors have one scale and a zero. */
#pragma once

#include "encoding/footprint.h"
#include "model/model.h"

/* No sum of products, with its bias, is larger. That is within 32 bits with room to spare. */
#define LARGEST_SUM 1e9
/* The same for a convolution in tiles, whose sums have 24 bits. The rest is for the rounding of its weights. */
#define LARGEST_TILED_SUM 8e6

/* An int8 stands for (value - zero) * scale. */
typedef struct {
    double scale;
    int32_t zero;
} Grid;

/* How a format gives a regression's value, less `offset`: in int8 on this grid, or as a float if all is zero. */
typedef struct {
    Grid grid;
    double offset;
    bool is_standardized; /* the grid comes before each value's own scale, which is in floats */
} ValueForm;

typedef struct {
    double gain, offset;
} Affine;

/* The numbers of a ChipStep.
 *
 * A step with a ReLU has -128 as its output's zero, so that saturating does the ReLU. A max pool keeps its input's
 * grid. A product's gains are under half its output's scale, and an add's inputs have at most 255 times its scale. */
typedef struct {
    Grid in, other, out;
    int8_t *weights; /* a product's in the graph's order, or an activation's table from -128 up */
    /* Per output channel. A product's real output is (sum of weight * (x - in.zero) + offset) * gain, with gain > 0.
     * That of a norm, or of the first step, is its real input * gain + offset. */
    Affine *lines;
    bool rounds_as_tflite; /* since the model came from such a file */
} QuantizedStep;

/* For a format whose ops cannot give any grid: the one that this op's output has to have. */
typedef Grid (*GridRule)(const Op *op, Grid in, Grid best);

/* Starts zeroed. The first step's `in` is the grid of the input: bytes less 128, or standardized floats. */
typedef struct {
    const Model *model; /* borrowed */
    ChipPlan plan;
    QuantizedStep steps[MOST_OPS + 1];
} Quantized;

/* `ranges` has one for each tensor, and `rule` may be NULL. Free the result whatever this returns. */
bool quantize(Quantized *quantized, const Model *model, const Range *ranges, GridRule rule, Error *error);
void quantized_free(Quantized *quantized);

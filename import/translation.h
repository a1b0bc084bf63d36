/* Turns a file's nodes into a draft. translation.c walks them and has the table of their types, and each of the other
 * files has the functions of some types.
 *
 * A tensor that is worked out is one of the draft's, which are height x width x channels, as the file sees it: with its
 * three dimensions in some order, and then reshaped. So reshapes and transposes cost nothing. The batch is 1. */
#pragma once

#include "import/draft.h"

typedef enum { HEIGHT, WIDTH, CHANNELS, DIMENSIONS } Dimension;

typedef struct {
    Dimension of[DIMENSIONS]; /* the slowest first */
} Order;

#define CHANNELS_LAST ((Order){{HEIGHT, WIDTH, CHANNELS}})
#define CHANNELS_FIRST ((Order){{CHANNELS, HEIGHT, WIDTH}})

/* How the file's input is taken. */
typedef struct {
    Shape shape;
    bool channels_first;
} InputOrder;

typedef enum {
    OPERAND_ABSENT,
    OPERAND_CONSTANT,
    OPERAND_WORKED_OUT,
    OPERAND_LOST /* its node was refused */
} OperandKind;

typedef struct {
    OperandKind kind;
    ForeignTensor given; /* its axes, and the rest if it is a constant */
    int tensor;          /* of the draft */
    Order order;
    bool is_transposed; /* since the input */
    bool is_softmax;    /* of the tensor; only the head can do that */
} Operand;

typedef struct {
    const Foreign *foreign;
    Draft draft;
    Operand *operands; /* by the file's tensors */
    int64_t batch;     /* that the file was written for */
    InputOrder wanted; /* by the first window that did not suit the input's shape; else zeroed */
    int first_refused; /* node; or their count */
    Operand output;
} Translation;

/* Fails with a list of all nodes that it has to refuse. Free it whatever this returns. */
bool translate(const Foreign *foreign, InputOrder input, Translation *translation, Error *error);

/* ---- For the functions of the types ---- */

/* One node's turn. `out` starts as its first input. A function that fails gives the cause without the place. */
typedef struct {
    Translation *translation;
    const Node *node;
    int variant;                          /* from the type's row */
    const Operand *in[MOST_NODE_TENSORS]; /* never NULL */
    Operand out;
    Error *error;
} Call;

#define refuse(call, ...) fail((call)->error, ERROR_INPUT, __VA_ARGS__)

typedef bool NodeFunction(Call *call);

/* operands.c */
typedef struct {
    int count;
    int64_t items[2 * MOST_RANK];
} Integers;

double call_number(const Call *call, const char *key, double fallback);
int64_t call_integer(const Call *call, const char *key, int fallback);
/* From the attribute, or else from the constant at this input. Without both it stays as it is. */
bool call_integers(Call *call, const char *key, int input, Integers *list);
/* Turns a negative axis into one from the start. */
bool call_axis(Call *call, int64_t given, int rank, int *axis);
/* The one number of the constant at this input. If that is absent it stays as it is. */
bool call_scalar(Call *call, int input, double *number);
bool call_needs_constant(Call *call, int input);
float *call_floats(Call *call, int64_t count);
/* Appends an op that reads `out`, and makes that its output. */
bool call_add(Call *call, DraftOp op);
DraftOp *call_writer(const Call *call, const Operand *operand);

/* For each of the operand's axes, a bit for each dimension of more than 1 that it spans. Fails if an axis cuts one. */
bool operand_spans(Call *call, const Operand *operand, unsigned spans[MOST_RANK]);
/* The order in which so many axes span the dimensions. Within an axis it is as it was. */
Order order_of_spans(Order before, const unsigned *spans, int rank);
/* Where the value that the file counts as `index` lies in the draft's tensor. */
int64_t order_place(Order order, Shape shape, int64_t index);

/* constants.c */
/* These replace a constant by a copy. The first takes `axes` of values, from `start` by these strides. */
bool constant_gather(Call *call, ForeignTensor *constant, Axes axes, int64_t start, const int64_t *strides);
bool constant_transpose(Call *call, ForeignTensor *constant, const int64_t *permutation);
bool constant_broadcast(Call *call, ForeignTensor *constant, Axes axes);
bool axes_broadcast(Call *call, Axes a, Axes b, Axes *both);
bool constants_join(Call *call, int axis, bool stacks);
NodeFunction node_constant, node_shape, node_fill, node_gather, node_slice, node_product;
enum { SLICE_OF_ONNX, SLICE_STRIDED };

/* reshaping.c */
NodeFunction node_same, node_cast, node_reshape, node_flatten, node_squeeze, node_unsqueeze, node_transpose, node_pack,
    node_concat;

/* products.c */
/* Makes `out` the output of a dense op that copies its values, in the file's order, to this place among `width`. */
bool call_spread(Call *call, int64_t start, int64_t width);
/* The same for its channels, by a convolution. */
bool call_spread_channels(Call *call, int64_t start, int64_t width);
/* Makes `out` the output of a dense op with these weights, which are [units][values of `out`], and this bias. */
bool call_dense(Call *call, ForeignTensor weights, const Operand *bias);
/* For each of so many output channels, the bias and the scale of the weights. Either may stay NULL. */
bool call_read_rows(Call *call, const ForeignTensor *weights, const Operand *bias, int64_t channels, DraftOp *op);
NodeFunction node_gemm, node_matmul, node_fully_connected;

/* windows.c */
NodeFunction node_conv, node_pool, node_global_pool, node_reduce, node_pad;
enum { CONV_OF_ONNX, CONV_OF_TFLITE, CONV_DEPTHWISE };
enum { REDUCE_MEAN, REDUCE_MAX, REDUCE_SUM };
enum { PAD_OF_ONNX, PAD_IN_PAIRS };

/* pointwise.c */
/* These change `out`: to gain * out + offset, by an activation, and by the int8 steps that the file has for it. */
bool call_affine(Call *call, double gain, double offset);
bool call_activate(Call *call, Activation activation);
bool call_quantize(Call *call, float scale, int32_t zero);
/* Adds a tensor of the draft that has the same shape. */
bool call_sum(Call *call, int other);
NodeFunction node_arithmetic, node_negate, node_batch_norm, node_activation, node_clip, node_bound, node_hard_sigmoid,
    node_leaky_relu, node_softmax, node_quantize, node_dequantize;
enum { ARITHMETIC_ADD, ARITHMETIC_SUB, ARITHMETIC_MUL, ARITHMETIC_DIV, ARITHMETIC_MOD };
enum { CLIP_AS_GIVEN, CLIP_FROM_0, CLIP_FROM_MINUS_1 };
enum { BOUND_BELOW, BOUND_ABOVE };

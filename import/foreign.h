/* A file from outside as its reader leaves it: tensors and nodes, in one form for both formats. Nothing in it is to be
 * trusted but its indices, and that each constant has as many numbers as its axes say. */
#pragma once

#include "base/json.h"
#include "base/shape.h"

enum {
    MOST_FILE_BYTES = 256 << 20,
    MOST_NODES = 10000,
    MOST_TENSORS = 40000,
    MOST_NODE_TENSORS = 64, /* inputs, and also outputs */
    MOST_RANK = 6,
    MOST_TENSOR_VALUES = 1 << 24,
    MOST_WEIGHTS = 1 << 25,
    NO_TENSOR = -1
};

/* Memory that is freed all at once, and of which a file gets only so much. Starts zeroed but for `bytes_left`. */
typedef struct {
    Buffer blocks;
    size_t bytes_left;
} Heap;

/* Zeroed. */
void *heap_take(Heap *heap, int64_t count, size_t item_bytes, Error *error);
void heap_free(Heap *heap);

/* Also serves as a short list of numbers. */
typedef struct {
    int rank;
    int64_t sizes[MOST_RANK];
} Axes;

/* Sizes are not negative. It saturates. */
int64_t axes_count(Axes axes);
bool axes_equal(Axes a, Axes b);
/* Fails unless they are within the limits. */
bool axes_check(Axes axes, Error *error);
Label label_axes(Axes axes);

typedef struct {
    Axes axes;            /* of a constant, or of the input; a batch of any size is -1 */
    const float *numbers; /* of a constant, in their real units; else NULL */
    bool whole;           /* they are integers, such as sizes */
    /* If it was quantized: one scale, or for a constant one for each index of `scale_axis`. */
    const float *scales;
    int64_t scale_count;
    int scale_axis;
    /* As an int8, if it is no constant. An ONNX constant has what turns its type into int8, or more than a byte. */
    int32_t zero;
} ForeignTensor;

typedef struct {
    const char *type, *name; /* printable; the second may be empty */
    int *inputs, *outputs;   /* any may be NO_TENSOR */
    int input_count, output_count;
    json_t *attributes; /* by ONNX's names, and a fused op's type as "activation" */
} Node;

/* Starts zeroed. */
typedef struct {
    Heap heap;
    ForeignTensor *tensors;
    Node *nodes;
    int tensor_count, node_count;
    int input, output;
    /* What a file of ours says of itself: "class_names", and the "origin" and "unit" of each value as "scales". Also
     * "preprocessing", if `input` is what that gives, or "pictures" if the file's input is their pixels. */
    json_t *own;
} Foreign;

/* Makes room for so many, within the limits. */
bool foreign_start(Foreign *foreign, size_t tensor_count, size_t node_count, Error *error);
/* Appends a node with room for its tensors. It copies the texts, and takes the reference to the attributes. */
Node *foreign_add_node(Foreign *foreign, const char *type, const char *name, size_t inputs, size_t outputs,
                       json_t *attributes, Error *error);
void foreign_free(Foreign *foreign);

typedef enum {
    ITEM_INT8,
    ITEM_UINT8,
    ITEM_INT16,
    ITEM_INT32,
    ITEM_INT64,
    ITEM_FLOAT16,
    ITEM_FLOAT32,
    ITEM_FLOAT64
} ItemType;

/* Gives a tensor that has its axes these numbers, which are little-endian and need not be aligned. */
bool foreign_read_numbers(Heap *heap, ForeignTensor *tensor, ItemType type, const void *bytes, size_t size,
                          Error *error);
/* Turns a constant's integers into real numbers, by scales that it then borrows. `zeros` has as many, or is NULL. */
bool foreign_dequantize(Heap *heap, ForeignTensor *tensor, const float *scales, const float *zeros, int64_t count,
                        int64_t axis, Error *error);

/* The two readers. Free the result whatever they return. An ONNX file may have its weights in files of its folder, if
 * that is not NULL. With `keeps_front_end`, the nodes of our own front end are left to that. */
bool tflite_read(const void *bytes, size_t size, Foreign *foreign, Error *error);
bool onnx_read(const void *bytes, size_t size, const char *folder, bool keeps_front_end, Foreign *foreign,
               Error *error);

/* Builds a TFLite file. The numbers of its ops, tables and fields are those of TensorFlow's lite/schema/schema.fbs. */
#pragma once

#include "base/buffer.h"
#include "export/quantize.h"
#include "export/tflite/builder.h"

/* TFLite Micro has all of these in int8. */
typedef enum {
    TFLITE_ADD,
    TFLITE_AVERAGE_POOL_2D,
    TFLITE_CONV_2D,
    TFLITE_DEPTHWISE_CONV_2D,
    TFLITE_HARD_SWISH,
    TFLITE_LOGISTIC,
    TFLITE_MAX_POOL_2D,
    TFLITE_MEAN,
    TFLITE_RELU,
    TFLITE_RESHAPE,
    TFLITE_SOFTMAX,
    TFLITE_TANH,
    TFLITE_OP_COUNT
} TfliteOp;

/* Starts zeroed. If memory runs out, the functions do nothing more, and `tflite_save` fails. */
typedef struct {
    FlatBuilder *builder;
    Buffer tensors, buffers, operators, metadata; /* of FlatPlace */
    TfliteOp used[TFLITE_OP_COUNT];
    int used_count;
    bool failed;
} TfliteFile;

typedef struct {
    const char *name;
    int axes;
    int32_t sizes[4];
    bool wide;          /* int32, not int8 */
    const void *values; /* of a constant */
    /* One, or one for each index of `scaled_axis`, or none for plain integers. */
    const float *scales;
    int scale_count, scaled_axis;
    int32_t zero;
} TfliteTensor;

typedef struct {
    TfliteOp op;
    int input_count;
    int32_t inputs[3], output;
    Window window; /* 1x1 if the op has none */
    bool relu;
} TfliteOperator;

void tflite_start(TfliteFile *file);
/* Returns the tensor's number. */
int32_t tflite_add_tensor(TfliteFile *file, const TfliteTensor *tensor);
void tflite_add_operator(TfliteFile *file, const TfliteOperator *added);
void tflite_add_metadata(TfliteFile *file, const char *name, const json_t *value);
bool tflite_save(TfliteFile *file, int32_t input, int32_t output, const char *path, Error *error);
/* Appends the names of the ops that the file uses. */
void tflite_list_ops(const TfliteFile *file, Buffer *out);
void tflite_free(TfliteFile *file);

/* Builds a TFLite file for C, with the code that flatc makes of schema.fbs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An op's name in the schema, and the first of its versions that takes int8. */
#define EACH_TFLITE_OP(ROW)   \
    ROW(ADD, 2)               \
    ROW(AVERAGE_POOL_2D, 2)   \
    ROW(CONV_2D, 3)           \
    ROW(DEPTHWISE_CONV_2D, 3) \
    ROW(HARD_SWISH, 1)        \
    ROW(LOGISTIC, 2)          \
    ROW(MAX_POOL_2D, 2)       \
    ROW(MEAN, 2)              \
    ROW(RELU, 2)              \
    ROW(RESHAPE, 1)           \
    ROW(SOFTMAX, 2)           \
    ROW(TANH, 2)

#define TFLITE_MEMBER(name, version) TFLITE_##name,
typedef enum { EACH_TFLITE_OP(TFLITE_MEMBER) } TfliteOp;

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
    int kernel_h, kernel_w, stride_h, stride_w; /* where the op has a window */
    bool padded, relu;
} TfliteOperator;

/* If memory runs out, the functions do nothing more, and `tflite_finish` fails. They take NULL as such a file. */
typedef struct TfliteFile TfliteFile;

TfliteFile *tflite_create(void);
void tflite_free(TfliteFile *file);
/* Returns the tensor's number. */
int32_t tflite_add_tensor(TfliteFile *file, const TfliteTensor *tensor);
void tflite_add_operator(TfliteFile *file, const TfliteOperator *added);
void tflite_add_metadata(TfliteFile *file, const char *name, const void *bytes, size_t size);

/* The file owns these. */
typedef struct {
    const void *bytes; /* NULL if memory ran out */
    size_t size;
    bool verified;        /* against the schema */
    const char *op_names; /* of those that it uses */
} TfliteContent;

TfliteContent tflite_finish(TfliteFile *file, int32_t input, int32_t output);

#ifdef __cplusplus
}
#endif

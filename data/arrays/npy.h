/* One .npy file. */
#pragma once

#include "base/buffer.h"
#include "base/shape.h"

#define NPY_MAGIC "\x93NUMPY"
enum { MOST_AXES = 4 };

/* It borrows the file's bytes. */
typedef struct {
    char kind; /* NumPy's: b, u, i, f, or S and U for text */
    size_t item_bytes;
    bool big_endian;
    int axes;
    size_t sizes[MOST_AXES], strides[MOST_AXES], count; /* strides are in items */
    const uint8_t *items;
} Array;

/* A data set in a caller's memory. An array that it lacks has no `items`. */
typedef struct {
    Array examples, labels, groups;
    const char *const *class_names; /* by label, or NULL */
    const char *const *group_names; /* likewise */
    /* If set, the examples are a table (data/tables/frame.h), and this finds a column among their `items`. */
    struct FrameColumn (*column)(const void *items, size_t index);
} Arrays;

/* The error gives the cause without the place. */
bool npy_parse(const void *bytes, size_t size, Array *array, Error *error);
double npy_number(const Array *array, size_t item);
/* Appends any item as text, without a NUL. */
void npy_text(const Array *array, size_t item, Buffer *out);

static inline bool npy_is_text(const Array *array) {
    return array->kind == 'S' || array->kind == 'U';
}

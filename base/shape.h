/* The shape of one example or tensor, and size arithmetic. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int height, width, channels;
    bool flat; /* then height and width are 1 */
} Shape;

/* Both saturate at INT64_MAX; arguments are not negative. */
static inline int64_t size_product(int64_t a, int64_t b) {
    int64_t result;
    return __builtin_mul_overflow(a, b, &result) ? INT64_MAX : result;
}

static inline int64_t size_sum(int64_t a, int64_t b) {
    int64_t result;
    return __builtin_add_overflow(a, b, &result) ? INT64_MAX : result;
}

static inline int64_t shape_size(Shape shape) {
    return size_product((int64_t)shape.height * shape.width, shape.channels);
}

static inline bool shape_equal(Shape a, Shape b) {
    return a.height == b.height && a.width == b.width && a.channels == b.channels && a.flat == b.flat;
}

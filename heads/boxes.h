/* A picture's targets, where it shows objects. They are floats: these two, and then room for `most_objects` boxes. */
#pragma once

#include <stddef.h>

/* Its centre and its size, as shares of the picture's width and height. */
typedef struct {
    float kind, x, y, width, height;
} Box;

typedef struct {
    float count;
    float tallest; /* height */
} BoxList;

enum { MOST_OBJECTS = 10000, MOST_OBJECT_CLASSES = 1000 };

static inline size_t boxes_floats(int most_objects) {
    return (sizeof(BoxList) + (size_t)most_objects * sizeof(Box)) / sizeof(float);
}

/* They come by their `y`. A macro, so that it serves a GPU too. */
#define BOXES_OF(list) ((const Box *)((list) + 1))

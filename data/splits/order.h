/* Finds out whether the examples follow one another in time. A model could then tell a label from its neighbours'. */
#pragma once

#include "data/reader.h"
#include "data/splits/sketch.h"

/* Starts zeroed. */
typedef struct {
    double *times;          /* by example: the reader's, or else its place among the rows or the files' names */
    Extent *extents;        /* by example, where they turn out to overlap */
    bool is_series;         /* they resemble their neighbours in time */
    bool by_clock;          /* the times are the reader's */
    bool clock_tells_class; /* each class has a time of its own */
    bool test_lies_within;  /* a test split that came with the data was taken from among the training examples */
} Order;

/* `label_values` are a regression's, or NULL. False if memory runs out; free the order either way. */
bool order_find(const Collection *collection, const Sketcher *sketcher, const double *label_values, Order *order);
void order_free(Order *order);

/* Sorts rows by their `times`, and then by their numbers. */
void order_sort(uint32_t *rows, size_t count, const double *times);

/* What a data set is like, as far as that decides how to train on it. Only the training split is looked at. */
#pragma once

#include "data/dataset.h"

typedef enum {
    CLASSES_EVEN,
    CLASSES_TAIL_OFF, /* one is rare, but as one of many, of which none has over two thirds of the examples */
    CLASSES_UNEVEN    /* one is rare otherwise */
} Evenness;

Evenness traits_evenness(const Dataset *data);
/* Whether mirror images could pass for examples of their class. Digits and text could not. */
bool traits_mirrorable(const Dataset *data);
/* The same for objects that are turned. Cells could, and people could not. */
bool traits_turnable(const Dataset *data);
/* Whether its examples can be moved by so many pixels or steps without looking like those of another class. */
bool traits_movable(const Dataset *data, int shift);
/* The usual side of the smallest class of objects in the training pictures; 0 if the task is another. */
double traits_object_pixels(const Dataset *data);

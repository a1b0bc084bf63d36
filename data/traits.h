/* What a data set is like, as far as that decides how to train on it. Only the training split is looked at. */
#pragma once

#include "data/dataset.h"

/* Whether the largest class has over ten times the examples of the smallest. */
bool traits_uneven(const Dataset *data);
/* Whether mirror images could pass for examples of their class. Digits and text could not. */
bool traits_mirrorable(const Dataset *data);
/* Whether its examples can be moved by so many pixels or steps without looking like those of another class. */
bool traits_movable(const Dataset *data, int shift);

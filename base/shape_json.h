/* A shape as files and messages spell it. */
#pragma once

#include "base/json.h"
#include "base/shape.h"

/* [height, width, channels] or [features]. */
bool shape_from_json(const json_t *list, Shape *shape, Error *error);
json_t *shape_to_json(Shape shape);
Label label_shape(Shape shape);

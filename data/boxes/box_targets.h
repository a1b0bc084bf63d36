/* Brings the boxes onto the upright pictures, and makes the targets of heads/boxes.h. */
#pragma once

#include "data/boxes/annotations.h"
#include "data/pictures/picture.h"

/* Gives the collection its task, names and targets. `pictures` are by file, as the annotations are. */
bool box_targets_collect(Annotations *all, const Picture *pictures, Collection *collection, Error *error);

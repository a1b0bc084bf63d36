/* What YOLO's data.yaml, or else a file of names, says of the data beside it. */
#pragma once

#include "data/boxes/annotations.h"

typedef struct {
    json_t *names;  /* by a class's number as text; NULL if no file names them */
    bool has_poses; /* so that further numbers on a line are no outline */
} YoloNames;

bool yolo_is_yaml(const char *name);
/* Also gives the pictures the splits that it names. The caller releases the names whatever this returns. */
bool yolo_read_names(Annotations *all, YoloNames *found, Error *error);

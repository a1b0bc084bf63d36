/* The pictures among a source's files. */
#pragma once

#include "data/labelled/labelled.h"

extern const FileKind picture_kind;

/* Where decoded pictures go: the context of `picture_file_decode`. */
typedef struct {
    Shape shape;
    uint8_t *pixels; /* each picture is brought to the shape, at its place here; may be NULL */
    Shape *found;    /* of each, as it was decoded; may be NULL */
} PictureTarget;

FileDecoder picture_file_decode;

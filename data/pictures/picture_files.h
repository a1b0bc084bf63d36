/* The pictures among a source's files. */
#pragma once

#include "data/labelled/labelled.h"
#include "data/pictures/picture.h"

extern const FileKind picture_kind;

/* Where decoded pictures go: the context of `picture_file_decode`. */
typedef struct {
    Shape shape;
    uint8_t *pixels;   /* each picture is brought to the shape, at its place here; may be NULL */
    Picture *found;    /* each as it was decoded, less its pixels; may be NULL */
    SampleRange range; /* as in picture_decode */
} PictureTarget;

FileDecoder picture_file_decode;
/* The range that a model's training had. `front_end` may be NULL. */
SampleRange picture_stored_range(const FrontEnd *front_end);

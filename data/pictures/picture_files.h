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

/* The medians of some of a data set's pictures. */
typedef struct {
    double area, ratio; /* the height over the width */
    bool alike, grey;   /* all of them */
} PictureSample;

bool pictures_sample(const Labelling *labelling, PictureSample *sample, Error *error);
/* Gives the collection the files' pixels in its shape, and removes the broken ones. Unless it is NULL, `by_file` gets
 * each as it was decoded, less its pixels, at the place of its file in the source. */
bool pictures_decode(const Labelling *labelling, Collection *collection, Picture *by_file, Error *error);

FileDecoder picture_file_decode;
/* The range that a model's training had. `front_end` may be NULL. */
SampleRange picture_stored_range(const FrontEnd *front_end);

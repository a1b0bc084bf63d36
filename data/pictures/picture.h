/* One picture: decoded as Pillow would, turned upright, and brought to a shape. */
#pragma once

#include "base/error.h"
#include "base/shape.h"

#define JPEG_MAGIC "\xff\xd8\xff"
#define PNG_MAGIC "\x89PNG"
enum { MOST_PICTURE_PIXELS = 128 << 20, MOST_PICTURE_SIDE = 65535 };

/* Of samples whose type does not tell what is black and white, as that of floats does not. Zeroed for none. */
typedef struct {
    double least, most;
} SampleRange;

/* The usual range, such as 0 to 1, that holds these samples, if they fill so much of it. Else their own. */
SampleRange sample_range_widen(SampleRange found, double least_filled);

/* Grey or RGB. 16 bits become their high 8. */
typedef struct {
    Shape shape;
    uint8_t *pixels;
    SampleRange samples; /* as the file has them */
    bool has_unused_alpha;
    int orientation; /* EXIF's, by which it has been turned */
} Picture;

/* By content. What is transparent shows a background. The caller frees the pixels whatever this returns. The error
 * gives the cause without the place. Samples of such a type are spread over `range`, or over a usual one if that is
 * zeroed. */
bool picture_decode(const void *bytes, size_t size, SampleRange range, Picture *picture, Error *error);
/* Converts between grey and RGB, and stretches to the size with an antialiasing bilinear filter. */
bool picture_fit(const Picture *picture, Shape shape, uint8_t *out, Error *error);

/* EXIF's orientation, from 1 to 8, in a block that starts with a TIFF header. 1, for upright, if it has none. */
int exif_orientation(const uint8_t *bytes, size_t size);

/* How a picture becomes upright: it is mirrored along these axes, and then they may change places. */
typedef struct {
    bool from_right, from_below, swapped;
} Turn;

static inline Turn turn_of(int orientation) {
    return (Turn){.from_right = orientation == 2 || orientation == 3 || orientation > 6,
                  .from_below = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7,
                  .swapped = orientation > 4};
}

/* For the decoders, which give alpha as a second or fourth channel. */
bool picture_allocate(Picture *picture, size_t height, size_t width, int channels, Error *error);
bool jpeg_decode(const void *bytes, size_t size, Picture *picture, int *orientation, Error *error);
bool png_decode(const void *bytes, size_t size, Picture *picture, int *orientation, Error *error);
bool tiff_decode(const void *bytes, size_t size, SampleRange range, Picture *picture, int *orientation, Error *error);
bool webp_is_animated(const uint8_t *bytes, size_t size);
bool webp_decode(const void *bytes, size_t size, Picture *picture, int *orientation, Error *error);
bool magick_decode(const void *bytes, size_t size, Picture *picture, int *orientation, Error *error);

#include "data/pictures/picture.h"

#include <stdlib.h>
#include <string.h>

static size_t exif_number(const uint8_t *bytes, size_t at, int size) {
    size_t number = 0;
    for (int i = 0; i < size; i++)
        number = number << 8 | bytes[at + (size_t)(bytes[0] == 'M' ? i : size - 1 - i)];
    return number;
}

int exif_orientation(const uint8_t *bytes, size_t size) {
    enum { ENTRY_BYTES = 12, ORIENTATION_TAG = 0x112, TYPE_LONG = 4 };
    if (size < 8 || (memcmp(bytes, "MM", 2) != 0 && memcmp(bytes, "II", 2) != 0))
        return 1;
    size_t start = exif_number(bytes, 4, 4), count = start + 2 <= size ? exif_number(bytes, start, 2) : 0;
    for (size_t at = start + 2; count-- && at + ENTRY_BYTES <= size; at += ENTRY_BYTES)
        if (exif_number(bytes, at, 2) == ORIENTATION_TAG) {
            size_t value = exif_number(bytes, at + 8, exif_number(bytes, at + 2, 2) == TYPE_LONG ? 4 : 2);
            return value >= 1 && value <= 8 ? (int)value : 1;
        }
    return 1;
}

bool picture_allocate(Picture *picture, size_t height, size_t width, int channels, Error *error) {
    if (height > MOST_PICTURE_SIDE || width > MOST_PICTURE_SIDE || height * width > MOST_PICTURE_PIXELS)
        return fail(error, ERROR_INPUT, "%zux%zu pixels; the limits are %d megapixels and %d a side", height, width,
                    MOST_PICTURE_PIXELS >> 20, MOST_PICTURE_SIDE);
    *picture = (Picture){.shape = {(int)height, (int)width, channels, false},
                         .pixels = calloc(height * width + 1, (size_t)channels)};
    return picture->pixels || fail_memory(error);
}

static bool turn_upright(Picture *picture, int orientation, Error *error) {
    Picture stored = *picture;
    size_t height = (size_t)stored.shape.height, width = (size_t)stored.shape.width,
           channels = (size_t)stored.shape.channels;
    Turn turn = turn_of(orientation);
    bool ok =
        picture_allocate(picture, turn.swapped ? width : height, turn.swapped ? height : width, (int)channels, error);
    for (size_t y = 0; ok && y < height; y++)
        for (size_t x = 0; x < width; x++) {
            size_t row = turn.from_below ? height - 1 - y : y, column = turn.from_right ? width - 1 - x : x;
            memcpy(picture->pixels + (turn.swapped ? column * height + row : row * width + column) * channels,
                   stored.pixels + (y * width + x) * channels, channels);
        }
    picture->orientation = orientation;
    picture->samples = stored.samples;
    free(stored.pixels);
    return ok;
}

/* White, as on a page, unless the drawing is so light that it would vanish there. */
static unsigned background_of(const Picture *picture) {
    enum { NEARLY_WHITE = 224, FAINT = 32 };
    size_t colours = (size_t)picture->shape.channels - 1;
    const uint8_t *end = picture->pixels + shape_size(picture->shape);
    bool is_drawn = false;
    for (const uint8_t *pixel = picture->pixels; pixel < end; pixel += colours + 1)
        for (size_t i = 0; pixel[colours] > FAINT && i < colours; i++, is_drawn = true)
            if (pixel[i] < NEARLY_WHITE)
                return 255;
    return is_drawn ? 0 : 255;
}

static void remove_alpha(Picture *picture) {
    size_t colours = (size_t)picture->shape.channels - 1;
    unsigned background = background_of(picture);
    const uint8_t *end = picture->pixels + shape_size(picture->shape);
    uint8_t *out = picture->pixels;
    for (const uint8_t *pixel = picture->pixels; pixel < end; pixel += colours + 1) {
        unsigned alpha = pixel[colours];
        for (size_t i = 0; i < colours; i++)
            *out++ = (uint8_t)((pixel[i] * alpha + background * (255 - alpha) + 127) / 255);
    }
    picture->shape.channels--;
}

/* A BMP of 32 bits may have a fourth byte only to fill them, which is then the same throughout. */
static void mend_unused_alpha(Picture *picture) {
    size_t channels = (size_t)picture->shape.channels, count = (size_t)shape_size(picture->shape);
    uint8_t first = picture->pixels[channels - 1];
    for (size_t i = channels - 1; i < count; i += channels)
        if (picture->pixels[i] != first || first == 255)
            return;
    for (size_t i = channels - 1; i < count; i += channels)
        picture->pixels[i] = 255;
    picture->has_unused_alpha = true;
}

static bool starts_with(const void *bytes, size_t size, const char *magic) {
    return size > 4 && memcmp(bytes, magic, strlen(magic)) == 0;
}

bool picture_decode(const void *bytes, size_t size, SampleRange range, Picture *picture, Error *error) {
    *picture = (Picture){0};
    int orientation = 1;
    if (!size)
        return fail(error, ERROR_INPUT, "the file is empty");
    if (!(starts_with(bytes, size, "II") || starts_with(bytes, size, "MM")
              ? tiff_decode(bytes, size, range, picture, &orientation, error)
              : (starts_with(bytes, size, JPEG_MAGIC)  ? jpeg_decode
                 : starts_with(bytes, size, PNG_MAGIC) ? png_decode
                 : webp_is_animated(bytes, size)       ? webp_decode
                                                       : magick_decode)(bytes, size, picture, &orientation, error)))
        return false;
    if (picture->shape.channels % 2 == 0 && starts_with(bytes, size, "BM"))
        mend_unused_alpha(picture);
    if (picture->shape.channels % 2 == 0)
        remove_alpha(picture);
    return orientation == 1 || turn_upright(picture, orientation, error);
}

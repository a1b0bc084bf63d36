/* Carries out nn/distortion.h for a whole example, in passes that the compiler turns into vector code. */
#include "nn/cpu/kernels/vector.h"

enum { PIECE = 32 };

INLINE float channel_of(uint32_t word, int channel) {
    return (float)(int32_t)(word >> 8 * channel & 255);
}

/* As original_between, for a picture of three bytes a pixel, which are fetched as one word. That of the last pixel
 * would end past the picture, so it starts a byte early. */
INLINE void colours_between(Original from, const float *rows, const float *columns, float *restrict to) {
    int width = from.shape.width, last = from.shape.height * width - 1, places[4][PIECE];
    uint32_t shifts[4][PIECE], words[4][PIECE];
    for (int i = 0; i < PIECE; i++) {
        int y = (int)rows[i], x = (int)columns[i], at = y * width + x;
        int right = x + 1 < width, below = y + 1 < from.shape.height ? width : 0;
        UNROLLED for (int corner = 0; corner < 4; corner++) {
            int pixel = at + (corner & 1 ? right : 0) + (corner & 2 ? below : 0);
            places[corner][i] = TRIPLE * pixel - (pixel == last);
            shifts[corner][i] = pixel == last ? 8 : 0;
        }
    }
    for (int i = 0; i < PIECE; i++)
        UNROLLED for (int corner = 0; corner < 4; corner++)
            memcpy(&words[corner][i], from.bytes + places[corner][i], sizeof(uint32_t));
    for (int i = 0; i < PIECE; i++) {
        float down = rows[i] - (float)(int)rows[i], along = columns[i] - (float)(int)columns[i];
        UNROLLED for (int channel = 0; channel < TRIPLE; channel++) {
            float at[4];
            UNROLLED for (int corner = 0; corner < 4; corner++) at[corner] =
                channel_of(words[corner][i] >> shifts[corner][i], channel);
            float upper = at[0] + along * (at[1] - at[0]), lower = at[2] + along * (at[3] - at[2]);
            to[TRIPLE * i + channel] = upper + down * (lower - upper);
        }
    }
}

INLINE void resample(const Distortion *d, Original from, float *restrict image) {
    Shape shape = from.shape;
    for (int y = 0; y < shape.height; y++)
        for (int start = 0; start < shape.width; start += PIECE) {
            int count = shape.width - start < PIECE ? shape.width - start : PIECE;
            float rows[PIECE], columns[PIECE];
            for (int i = 0; i < PIECE; i++) {
                rows[i] = distortion_row(d, y, start + i, shape.height);
                columns[i] = distortion_column(d, y, start + i, shape.width);
            }
            if (from.bytes && shape.channels == TRIPLE && shape.height > 1) {
                float colours[TRIPLE * PIECE];
                colours_between(from, rows, columns, colours);
                memcpy(image, colours, (size_t)(TRIPLE * count) * sizeof *image);
                image += (ptrdiff_t)TRIPLE * count;
                continue;
            }
            for (int i = 0; i < count; i++)
                for (int channel = 0; channel < shape.channels; channel++)
                    *image++ = shape.height == 1 ? original_along(from, 0, columns[i], channel)
                                                 : original_between(from, rows[i], columns[i], channel);
        }
}

INLINE void move(const Distortion *d, Original from, float *restrict image) {
    Shape shape = from.shape;
    for (int y = 0; y < shape.height; y++)
        for (int x = 0, row = reflect(y + d->jitter.down, shape.height); x < shape.width; x++)
            for (int channel = 0, column = jitter_column(d->jitter, x, shape.width); channel < shape.channels;
                 channel++)
                *image++ = original_at(from, row, column, channel);
}

/* Each call is compiled for its own type and count of channels. */
INLINE void read_as(const Distortion *d, Original from, bool bytes, int channels, float *image) {
    from.shape.channels = channels;
    if (bytes != (from.bytes != NULL))
        __builtin_unreachable();
    if (d->resamples)
        resample(d, from, image);
    else
        move(d, from, image);
}

static void read_example(const Distortion *d, Original from, float *image) {
    if (from.bytes && from.shape.channels == TRIPLE)
        read_as(d, from, true, TRIPLE, image);
    else if (from.bytes)
        read_as(d, from, true, from.shape.channels, image);
    else if (from.shape.channels == 1)
        read_as(d, from, false, 1, image);
    else
        read_as(d, from, false, from.shape.channels, image);
}

void KERNEL(distort)(const Gather *gather, uint32_t row, const Distortion *distortion, float *restrict image) {
    const Distortion d = *distortion;
    const float *mean = gather->mean, *scale = gather->scale;
    Shape shape = gather->data->shape;
    int length = shape.width * shape.channels;
    bool bytes = gather->data->type == VALUES_BYTE;
    const void *example = dataset_example(gather->data, row);
    read_example(&d, (Original){.bytes = bytes ? example : NULL, .floats = example, .shape = shape}, image);
    for (float *triple = image; d.blends && triple < image + shape_size(shape); triple += TRIPLE) {
        float first = triple[0], second = triple[1], third = triple[2];
        UNROLLED for (int member = 0; member < TRIPLE; member++) triple[member] =
            distortion_blend(&d, member, first, second, third);
    }
    int left = d.left > 0 ? d.left : 0, right = d.right < shape.width ? d.right : shape.width;
    for (int y = 0; y < shape.height; y++, image += length) {
        for (int i = 0; i < length; i++)
            image[i] = distortion_shade(&d, (image[i] - mean[i]) * scale[i], y * length + i);
        if (y >= d.top && y < d.bottom && left < right)
            memset(image + (ptrdiff_t)left * shape.channels, 0,
                   (size_t)((right - left) * shape.channels) * sizeof *image);
    }
}

void KERNEL(mix)(float *restrict image, const float *restrict other, float share, size_t count) {
    for (size_t i = 0; i < count; i++)
        image[i] += share * (other[i] - image[i]);
}

/* Kernels that move data into the form that the others want. */
#include "nn/cpu/kernels/vector.h"

#if LANES >= 8
enum { SQUARE = 8 };

/* Two squares of four by four side by side, whose halves come from rows that lie four apart. */
INLINE void transpose_square(const float *from, size_t from_stride, float *to, size_t to_stride) {
    UNROLLED for (size_t half = 0; half < SQUARE; half += 4) {
        __m256 rows[4];
        UNROLLED for (size_t i = 0; i < 4; i++) rows[i] =
            _mm256_loadu2_m128(from + (i + 4) * from_stride + half, from + i * from_stride + half);
        __m256 low01 = _mm256_unpacklo_ps(rows[0], rows[1]), high01 = _mm256_unpackhi_ps(rows[0], rows[1]),
               low23 = _mm256_unpacklo_ps(rows[2], rows[3]), high23 = _mm256_unpackhi_ps(rows[2], rows[3]);
        _mm256_storeu_ps(to + half * to_stride, _mm256_shuffle_ps(low01, low23, 0x44));
        _mm256_storeu_ps(to + (half + 1) * to_stride, _mm256_shuffle_ps(low01, low23, 0xee));
        _mm256_storeu_ps(to + (half + 2) * to_stride, _mm256_shuffle_ps(high01, high23, 0x44));
        _mm256_storeu_ps(to + (half + 3) * to_stride, _mm256_shuffle_ps(high01, high23, 0xee));
    }
}
#else
enum { SQUARE = 4 };

INLINE void transpose_square(const float *restrict from, size_t from_stride, float *restrict to, size_t to_stride) {
    UNROLLED for (size_t j = 0; j < SQUARE; j++)
        store(to + j * to_stride,
              (Vector){from[j], from[from_stride + j], from[2 * from_stride + j], from[3 * from_stride + j]}, LANES);
}
#endif

void KERNEL(transpose)(const float *from, size_t from_stride, float *to, size_t to_stride, size_t rows,
                       size_t columns) {
    enum { BAND = 16 }; /* rows that fill one cache line of the output */
    size_t square_rows = rows / SQUARE * SQUARE, square_columns = columns / SQUARE * SQUARE;
    for (size_t band = 0; band < square_rows; band += BAND)
        for (size_t j = 0; j < square_columns; j += SQUARE)
            for (size_t i = band; i < band + BAND && i < square_rows; i += SQUARE)
                transpose_square(from + i * from_stride + j, from_stride, to + j * to_stride + i, to_stride);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = i < square_rows ? square_columns : 0; j < columns; j++)
            to[j * to_stride + i] = from[i * from_stride + j];
}

INLINE void move_pixels(const char *from, char *to, Jitter jitter, int width, size_t pixel_bytes) {
    for (int x = 0; x < width; x++)
        memcpy(to + (size_t)x * pixel_bytes, from + (size_t)jitter_column(jitter, x, width) * pixel_bytes, pixel_bytes);
}

static const void *jittered_row(const char *from, char *to, Jitter jitter, int width, size_t pixel_bytes) {
    if (!jitter.flip && !jitter.right)
        return from;
    if (pixel_bytes == 1)
        move_pixels(from, to, jitter, width, 1);
    else if (pixel_bytes == 3)
        move_pixels(from, to, jitter, width, 3);
    else
        move_pixels(from, to, jitter, width, pixel_bytes);
    return to;
}

void KERNEL(gather)(const Gather *gather, uint32_t row, Jitter jitter, float *restrict image) {
    const Dataset *data = gather->data;
    const float *mean = gather->mean, *scale = gather->scale;
    size_t length = (size_t)data->shape.width * (size_t)data->shape.channels;
    size_t value_bytes = data->type == VALUES_BYTE ? 1 : sizeof(float), row_bytes = length * value_bytes;
    const char *example = dataset_example(data, row);
    for (int y = 0; y < data->shape.height; y++, image += length) {
        const void *line =
            jittered_row(example + (size_t)reflect(y + jitter.down, data->shape.height) * row_bytes, gather->row,
                         jitter, data->shape.width, (size_t)data->shape.channels * value_bytes);
        if (data->type == VALUES_BYTE)
            for (size_t i = 0; i < length; i++)
                image[i] = ((float)((const uint8_t *)line)[i] - mean[i]) * scale[i];
        else
            for (size_t i = 0; i < length; i++)
                image[i] = (((const float *)line)[i] - mean[i]) * scale[i];
    }
}

void KERNEL(to_bf16)(const float *from, uint16_t *to, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, from + i, sizeof bits);
        to[i] = (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16); /* to the nearest, ties to even */
    }
}

void KERNEL(pair)(const float *low, const float *high, float *words, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        Bits upper = high ? ((Bits)load(high + i) + 0x8000) & 0xffff0000 : (Bits){0};
        store(words + i, (Vector)(upper | ((Bits)load(low + i) + 0x8000) >> 16), LANES);
    }
}

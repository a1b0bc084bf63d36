/* Near examples mostly lie on the same side of a random plane. So each gets a bit for each of 63 planes, and only those
 * that agree in a whole band of 21 are compared. */
#include "data/duplicates.h"

#include "base/hash.h"
#include "base/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    GRID = 8,
    CELLS = GRID * GRID,
    BANDS = 3,
    BAND_BITS = 21,
    PLANES = BANDS * BAND_BITS,
    MOST_VISITS = 48,
    MOST_BITS_APART = 5
};
/* The squared difference of near examples, as a share of their variance. */
#define NEAR_SHARE 0.01

typedef struct {
    const Dataset *data;
    size_t size;
    bool exact;
    float planes[CELLS][CELLS];
    uint64_t *signatures;   /* by row */
    uint32_t *first, *next; /* chains of training rows plus 1, for one band */
    bool *found;
} Finder;

static uint64_t signature_of(const Finder *finder, size_t row) {
    const Dataset *data = finder->data;
    size_t bytes = example_bytes(data->shape, data->type);
    if (finder->exact)
        return hash_bytes(0, (const char *)data->values + row * bytes, bytes);
    size_t bands = data->shape.height == 1 ? 1 : GRID, columns = CELLS / bands, height = (size_t)data->shape.height,
           line = finder->size / height;
    float cells[CELLS] = {0}, weights[CELLS] = {0}, sides[CELLS] = {0}, mean = 0;
    for (size_t y = 0; y < height; y++)
        for (size_t column = 0; column < columns; column++) {
            size_t start = column * line / columns, end = (column + 1) * line / columns,
                   cell = y * bands / height * columns + column;
            float sum = 0;
            for (size_t x = start; x < end; x++)
                sum += dataset_value(data, row * finder->size + y * line + x);
            cells[cell] += sum;
            weights[cell] += (float)(end - start);
            mean += sum / (float)finder->size;
        }
    for (int cell = 0; cell < CELLS; cell++)
        for (int plane = 0; plane < CELLS; plane++)
            sides[plane] += finder->planes[cell][plane] * (cells[cell] - mean * weights[cell]);
    uint64_t signature = 0;
    for (int plane = 0; plane < PLANES; plane++)
        signature |= (uint64_t)(sides[plane] > 0) << plane;
    return signature;
}

static bool are_near(const Finder *finder, size_t a, size_t b) {
    const Dataset *data = finder->data;
    int apart = __builtin_popcountll(finder->signatures[a] ^ finder->signatures[b]);
    if (finder->exact || apart > MOST_BITS_APART)
        return !apart;
    double sum = 0, squares = 0, gap = 0, gap_squares = 0, count = (double)finder->size;
    for (size_t i = 0, channel = 0; i < finder->size;
         i++, channel = channel + 1 < (size_t)data->shape.channels ? channel + 1 : 0) {
        double first = (dataset_value(data, a * finder->size + i) - data->mean[channel]) * data->scale[channel];
        double difference =
            first - (dataset_value(data, b * finder->size + i) - data->mean[channel]) * data->scale[channel];
        sum += first;
        squares += first * first;
        gap += difference;
        gap_squares += difference * difference;
    }
    return gap_squares - 0.9 * gap * gap / count <= NEAR_SHARE * (squares - sum * sum / count) || gap_squares == 0;
}

static void search_band(Finder *finder, int band, size_t counts[SPLIT_COUNT]) {
    const Split *splits = finder->data->splits;
    const uint64_t mask = (UINT64_C(1) << BAND_BITS) - 1;
    memset(finder->first, 0, sizeof(uint32_t) << BAND_BITS);
    for (int split = 0; split < SPLIT_COUNT; split++)
        for (size_t i = 0; i < splits[split].count; i++) {
            uint32_t row = splits[split].rows[i],
                     *first = &finder->first[finder->signatures[row] >> band * BAND_BITS & mask];
            if (split == SPLIT_TRAIN) {
                finder->next[row] = *first;
                *first = row + 1;
                continue;
            }
            for (uint32_t other = *first, visits = 0; other && visits < MOST_VISITS && !finder->found[row];
                 other = finder->next[other - 1], visits++) {
                finder->found[row] = are_near(finder, row, other - 1);
                counts[split] += finder->found[row];
            }
        }
}

void duplicates_count(const Dataset *data, size_t counts[SPLIT_COUNT]) {
    Finder finder = {.data = data,
                     .size = (size_t)shape_size(data->shape),
                     .exact = data->shape.flat || shape_size(data->shape) < CELLS,
                     .signatures = calloc(data->count, sizeof(uint64_t)),
                     .first = calloc((size_t)1 << BAND_BITS, sizeof(uint32_t)),
                     .next = calloc(data->count, sizeof(uint32_t)),
                     .found = calloc(data->count, sizeof(bool))};
    Random random = random_start(0, "planes");
    for (int i = 0; i < CELLS * CELLS; i++)
        finder.planes[i / CELLS][i % CELLS] = (float)(random_uniform(&random) - 0.5);
    if (finder.signatures && finder.first && finder.next && finder.found) {
#pragma omp parallel for schedule(static) if (data->count > 10000)
        for (size_t row = 0; row < data->count; row++)
            finder.signatures[row] = signature_of(&finder, row);
        for (int band = 0; band < (finder.exact ? 1 : BANDS); band++)
            search_band(&finder, band, counts);
    }
    free(finder.signatures);
    free(finder.first);
    free(finder.next);
    free(finder.found);
}

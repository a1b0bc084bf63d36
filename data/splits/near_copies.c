/* Near examples mostly lie on the same side of a random plane. So each gets a bit for each of 63 planes, and only those
 * that agree in a whole band of 21 are compared. */
#include "base/numbers.h"
#include "data/splits/copies.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    GRID = 8,
    CELLS = GRID * GRID,
    BANDS = 3,
    BAND_BITS = 21,
    PLANES = BANDS * BAND_BITS,
    MOST_VISITS = 48,
    MOST_BITS_APART = 5,
    BLOCK = 64, /* values that are compared at once */
    SAMPLED = 512,
    MOST_COPIES = 8, /* of an example, for which close ones are still found */
};
/* The squared difference of near examples, as a share of their variance, and of that of two close ones of a class. */
#define NEAR_SHARE 0.01
#define SHARE_OF_CLOSE 0.05

typedef struct {
    const Dataset *examples;
    size_t size;
    float planes[CELLS][CELLS];
    double *mean, *scale; /* by position in an example */
    double most_tolerance;
    uint64_t *signatures;   /* by row */
    uint32_t *first, *next; /* chains of rows plus 1, for one band */
    uint32_t *partners;     /* by row: an earlier one that is near, or itself */
} Finder;

/* Values of one example from `start` on, standardized; 0 past its end. */
static void read_block(const Finder *finder, size_t row, size_t start, float *restrict block) {
    const Dataset *examples = finder->examples;
    const double *mean = finder->mean + start, *scale = finder->scale + start;
    size_t count = finder->size - start, at = dataset_start(examples, row) + start;
    if (examples->type == VALUES_BYTE && count >= BLOCK) {
        const uint8_t *bytes = (const uint8_t *)examples->values + at;
        for (size_t i = 0; i < BLOCK; i++)
            block[i] = (float)((bytes[i] - mean[i]) * scale[i]);
    } else {
        for (size_t i = 0; i < BLOCK; i++)
            block[i] = i < count ? (float)((dataset_number(examples, at + i) - mean[i]) * scale[i]) : 0;
    }
}

/* Of the values from `start` to `end` of the example that begins at `at`. */
static float sum_of(const Finder *finder, size_t at, size_t start, size_t end) {
    const Dataset *examples = finder->examples;
    uint64_t whole = 0;
    double sum = 0;
    if (examples->type == VALUES_BYTE)
        for (size_t i = start; i < end; i++)
            whole += ((const uint8_t *)examples->values)[at + i];
    else
        for (size_t i = start; i < end; i++)
            sum += (dataset_number(examples, at + i) - finder->mean[i]) * finder->scale[i];
    return (float)sum + (float)(int64_t)whole;
}

static uint64_t signature_of(const Finder *finder, size_t row) {
    const Dataset *data = finder->examples;
    size_t bands = data->shape.height == 1 ? 1 : GRID, columns = CELLS / bands, height = (size_t)data->shape.height,
           line = finder->size / height, edges[CELLS + 1];
    for (size_t column = 0; column <= columns; column++)
        edges[column] = column * line / columns;
    float cells[CELLS] = {0}, weights[CELLS] = {0}, sides[CELLS] = {0}, total = 0;
    for (size_t y = 0, at = dataset_start(data, row); y < height; y++, at += line)
        for (size_t column = 0, cell = y * bands / height * columns; column < columns; column++, cell++) {
            cells[cell] += sum_of(finder, at, edges[column], edges[column + 1]);
            weights[cell] += (float)(int)(edges[column + 1] - edges[column]);
        }
    for (int cell = 0; cell < CELLS; cell++)
        total += cells[cell];
    for (int cell = 0; cell < CELLS; cell++) {
        float centred = cells[cell] - total / (float)finder->size * weights[cell];
        for (int plane = 0; plane < CELLS; plane++)
            sides[plane] += finder->planes[cell][plane] * centred;
    }
    uint64_t signature = 0;
    for (int plane = 0; plane < PLANES; plane++)
        signature |= (uint64_t)(sides[plane] > 0) << plane;
    return signature;
}

typedef struct {
    double sum, squares;
} Moments;

static void add_block(Moments *moments, const float *block) {
    enum { LANES = 8 };
    float sums[LANES] = {0}, squares[LANES] = {0};
    for (int i = 0; i < BLOCK; i += LANES)
        for (int lane = 0; lane < LANES; lane++) {
            sums[lane] += block[i + lane];
            squares[lane] += block[i + lane] * block[i + lane];
        }
    for (int lane = 0; lane < LANES; lane++) {
        moments->sum += sums[lane];
        moments->squares += squares[lane];
    }
}

/* Only what changes along a sequence counts. The gaps between its channels would make all sensors at rest alike, and
 * the zeros that fill up a short sound all short sounds. */
static double contrast_of_sequence(const Finder *finder, size_t row) {
    const Dataset *data = finder->examples;
    size_t size = finder->size, start = dataset_start(data, row), channels = (size_t)data->shape.channels;
    while (size > channels && dataset_number(data, start + size - 1) == 0)
        size--;
    double contrast = 0;
    for (size_t channel = 0; channel < channels; channel++) {
        Moments values = {0};
        double count = 0;
        for (size_t at = channel; at < size; at += channels, count++) {
            double value = (dataset_number(data, start + at) - finder->mean[channel]) * finder->scale[channel];
            values.sum += value;
            values.squares += value * value;
        }
        contrast += values.squares - values.sum * values.sum / count;
    }
    return contrast;
}

static double contrast_of_picture(const Finder *finder, size_t row) {
    Moments values = {0};
    float block[BLOCK];
    for (size_t start = 0; start < finder->size; start += BLOCK) {
        read_block(finder, row, start, block);
        add_block(&values, block);
    }
    return values.squares - values.sum * values.sum / (double)finder->size;
}

/* The largest squared difference from this example that is still near. */
static double tolerance_of(const Finder *finder, size_t row) {
    bool sequence = finder->examples->shape.height == 1;
    double contrast = sequence ? contrast_of_sequence(finder, row) : contrast_of_picture(finder, row);
    return fmin(fmax(NEAR_SHARE * contrast, 0), finder->most_tolerance);
}

/* A change of brightness counts a tenth. What a part differs by at the best brightness, the whole differs by at least,
 * so most pairs are seen early to pass `bound`, and get INFINITY. */
static double squared_difference(const Finder *finder, size_t a, size_t b, double bound) {
    Moments gap = {0};
    /* From the middle on, since borders are often blank. */
    for (size_t start = finder->size / 2 / BLOCK * BLOCK, done = 0; done < finder->size;
         start = start + BLOCK < finder->size ? start + BLOCK : 0) {
        float first[BLOCK], second[BLOCK];
        read_block(finder, a, start, first);
        read_block(finder, b, start, second);
        for (int i = 0; i < BLOCK; i++)
            first[i] -= second[i];
        add_block(&gap, first);
        done += start + BLOCK < finder->size ? BLOCK : finder->size - start;
        if (!(gap.squares - gap.sum * gap.sum / (double)done <= bound))
            return INFINITY;
    }
    return gap.squares - 0.9 * gap.sum * gap.sum / (double)finder->size;
}

static void measure_channels(Finder *finder) {
    const Dataset *examples = finder->examples;
    size_t channels = (size_t)examples->shape.channels;
    Random random = random_start(0, "values");
    for (size_t channel = 0; channel < channels; channel++) {
        double sample[2 * SAMPLED];
        for (size_t i = 0; i < COUNT_OF(sample); i++)
            sample[i] =
                dataset_number(examples, dataset_start(examples, random_below(&random, examples->count)) +
                                             random_below(&random, finder->size / channels) * channels + channel);
        numbers_sort(sample, COUNT_OF(sample));
        double spread = sample[COUNT_OF(sample) * 49 / 50] / 2 - sample[COUNT_OF(sample) / 50] / 2;
        for (size_t at = channel; at < finder->size; at += channels) {
            finder->mean[at] = sample[COUNT_OF(sample) / 2];
            finder->scale[at] = spread > 0 ? 1 / spread : 1;
        }
    }
}

/* The spectra of one substance may all lie within a hundredth of their variance, and are no copies for that. */
static double difference_of_close_ones(const Finder *finder) {
    const Dataset *examples = finder->examples;
    double differences[SAMPLED];
    size_t count = 0;
    Random random = random_start(0, "pairs");
    for (int tries = 0; count < SAMPLED && tries < 250 * SAMPLED; tries++) {
        size_t a = random_below(&random, examples->count), b = random_below(&random, examples->count);
        if (a != b && examples->strata[a] == examples->strata[b])
            differences[count++] = squared_difference(finder, a, b, INFINITY);
    }
    numbers_sort(differences, count);
    double share = fmin(0.02 + (double)MOST_COPIES * examples->stratum_count / (double)examples->count, 0.25);
    return count ? differences[(size_t)(share * (double)count)] : INFINITY;
}

static uint32_t find_partner(const Finder *finder, uint32_t row) {
    double tolerance = -1;
    uint32_t other = finder->next[row];
    for (int visits = 0; other && visits < MOST_VISITS; other = finder->next[other - 1], visits++) {
        if (__builtin_popcountll(finder->signatures[row] ^ finder->signatures[other - 1]) > MOST_BITS_APART)
            continue;
        tolerance = tolerance < 0 ? tolerance_of(finder, row) : tolerance;
        if (squared_difference(finder, row, other - 1, tolerance) < tolerance)
            return other - 1;
    }
    return row;
}

/* Few examples have a smaller table, which is quicker to clear. */
static void search_band(Finder *finder, int band, size_t chains, Links *links) {
    size_t count = finder->examples->count;
    memset(finder->first, 0, chains * sizeof *finder->first);
    for (uint32_t row = 0; row < count; row++) {
        uint32_t *first = &finder->first[finder->signatures[row] >> band * BAND_BITS & (chains - 1)];
        finder->next[row] = *first;
        *first = row + 1;
    }
#pragma omp parallel for schedule(dynamic, 256) if (dataset_is_large(finder->examples))
    for (size_t row = 0; row < count; row++)
        finder->partners[row] = find_partner(finder, (uint32_t)row);
    links_join_all(links, &(Links){.parents = finder->partners, .count = count});
}

bool copies_link_near(const Dataset *examples, Links *links) {
    size_t size = (size_t)shape_size(examples->shape), count = examples->count, chains = (size_t)1 << BAND_BITS;
    if (examples->shape.flat || size < CELLS)
        return true;
    while (chains > 64 * count)
        chains /= 2;
    Finder finder = {.examples = examples,
                     .size = size,
                     .mean = calloc(2 * size, sizeof(double)),
                     .signatures = calloc(count, sizeof(uint64_t)),
                     .first = calloc(chains + 2 * count, sizeof(uint32_t))};
    Random random = random_start(0, "planes");
    for (int i = 0; i < CELLS * CELLS; i++)
        finder.planes[i / CELLS][i % CELLS] = (float)(random_uniform(&random) - 0.5);
    bool ok = finder.mean && finder.signatures && finder.first;
    if (ok) {
        finder.scale = finder.mean + size;
        finder.next = finder.first + chains;
        finder.partners = finder.next + count;
        measure_channels(&finder);
        finder.most_tolerance = SHARE_OF_CLOSE * difference_of_close_ones(&finder);
#pragma omp parallel for schedule(static) if (dataset_is_large(examples))
        for (size_t row = 0; row < count; row++)
            finder.signatures[row] = signature_of(&finder, row);
        for (int band = 0; band < BANDS; band++)
            search_band(&finder, band, chains, links);
    }
    free(finder.mean);
    free(finder.signatures);
    free(finder.first);
    return ok;
}

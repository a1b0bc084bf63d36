#include "data/splits/sketch.h"

#include "base/numbers.h"

#include <math.h>

enum { SAMPLED = 256, MOST_POINTS_IN_A_CELL = 16, GRID_ROWS = 4 };
#define FARTHEST 1e4

/* A picture has a grid of 4 x 8 cells. A sequence has each of up to 16 channels for itself, in a few stretches. */
static double cell_mean(const Dataset *examples, size_t start, size_t cell) {
    size_t height = (size_t)examples->shape.height, width = (size_t)examples->shape.width,
           channels = (size_t)examples->shape.channels;
    size_t rows = height > 1                     ? GRID_ROWS
                  : channels < MOST_SKETCHED / 2 ? channels
                                                 : MOST_SKETCHED / 2,
           columns = (MOST_SKETCHED + rows - 1) / rows, row = cell % rows, column = cell / rows;
    double sum = 0;
    for (size_t point = 0; point < MOST_POINTS_IN_A_CELL; point++) {
        size_t x = (column * MOST_POINTS_IN_A_CELL + point) * width / (columns * MOST_POINTS_IN_A_CELL),
               y = (row * GRID_ROWS + point % GRID_ROWS) * height / (rows * GRID_ROWS),
               channel = height > 1 ? point % channels : row * channels / rows;
        sum += dataset_number(examples, start + (y * width + x) * channels + channel) / MOST_POINTS_IN_A_CELL;
    }
    return sum;
}

static double number_of(const Sketcher *sketcher, size_t row, size_t index) {
    const Dataset *examples = sketcher->examples;
    size_t start = dataset_start(examples, row);
    return examples->shape.flat ? dataset_number(examples, start + sketcher->features[index])
                                : cell_mean(examples, start, index);
}

/* Those of categories are passed over. */
static void choose_features(Sketcher *sketcher) {
    const Dataset *examples = sketcher->examples;
    size_t features = (size_t)examples->shape.channels, numbers = 0, seen = 0;
    for (size_t i = 0; i < features; i++)
        numbers += !examples->unscaled || !examples->unscaled[i];
    size_t wanted = numbers < MOST_SKETCHED ? numbers : MOST_SKETCHED;
    for (size_t i = 0; i < features && sketcher->size < wanted; i++)
        if ((!examples->unscaled || !examples->unscaled[i]) && seen++ == sketcher->size * numbers / wanted)
            sketcher->features[sketcher->size++] = i;
}

void sketcher_start(Sketcher *sketcher, const Dataset *examples) {
    *sketcher = (Sketcher){.examples = examples, .size = examples->shape.flat ? 0 : MOST_SKETCHED};
    if (examples->shape.flat)
        choose_features(sketcher);
    size_t count = examples->count < SAMPLED ? examples->count : SAMPLED;
    for (size_t index = 0; count && index < sketcher->size; index++) {
        double sample[SAMPLED];
        for (size_t i = 0; i < count; i++)
            sample[i] = number_of(sketcher, i * examples->count / count, index);
        numbers_sort(sample, count);
        size_t distinct = 1;
        for (size_t i = 1; i < count; i++)
            distinct += sample[i] != sample[i - 1];
        double spread = sample[count * 9 / 10] / 2 - sample[count / 10] / 2,
               range = sample[count - 1] / 2 - *sample / 2;
        sketcher->origins[index] = sample[count / 2];
        sketcher->units[index] = spread > 0 ? spread : range > 0 ? range : 1;
        sketcher->continuous += 8 * distinct > count;
    }
}

void sketch_of(const Sketcher *sketcher, size_t row, float *sketch) {
    for (size_t i = 0; i < MOST_SKETCHED; i++) {
        double value =
            i < sketcher->size ? (number_of(sketcher, row, i) - sketcher->origins[i]) / sketcher->units[i] : 0;
        sketch[i] = (float)fmin(fmax(value, -FARTHEST), FARTHEST);
    }
}

float sketcher_squared_distance(const Sketcher *sketcher, size_t a, size_t b) {
    float first[MOST_SKETCHED], second[MOST_SKETCHED];
    sketch_of(sketcher, a, first);
    sketch_of(sketcher, b, second);
    return sketch_squared_distance(first, second);
}

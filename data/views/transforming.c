#include "data/views/transforming.h"

#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/views/centre.h"
#include "data/views/ramps.h"
#include "data/views/spectrum.h"

const float transformer_spectrum_floor = SPECTRUM_FLOOR;

static bool read_knots(const json_t *lists, Transformer *transformer, int *numbers) {
    size_t count = (size_t)transformer->kind.bins + 1, channels = (size_t)transformer->features.channels;
    bool ok = transformer->features.flat && json_array_size(lists) == channels &&
              (transformer->knots = calloc(channels, count * sizeof(float)));
    for (size_t c = 0; ok && c < channels; c++) {
        if (!(transformer->is_binned[c] = !json_is_null(json_array_get(lists, c))))
            continue;
        float *knots = numbers_floats_of(json_array_get(lists, c), count);
        ok = knots != NULL;
        for (size_t i = 1; ok && i < count; i++)
            ok = knots[i] > knots[i - 1];
        if (ok)
            memcpy(transformer->knots + (size_t)(*numbers)++ * count, knots, count * sizeof *knots);
        free(knots);
    }
    return ok && *numbers;
}

static bool make_tables(Transformer *transformer) {
    int rows = transformer->features.width, length = spectrum_length(rows);
    if (rows > length || !(transformer->taper = calloc((size_t)rows, sizeof(float))) ||
        !(transformer->cosines = calloc((size_t)length / 4 + 1, sizeof(float))))
        return false;
    for (int i = 0; i < rows; i++)
        transformer->taper[i] = (float)(pow(sin(M_PI * (i + 0.5) / rows), 2) / sqrt(rows));
    for (int i = 0; i <= length / 4; i++)
        transformer->cosines[i] = (float)cos(2 * M_PI * i / length);
    return true;
}

bool transformer_read(const json_t *description, View view, Transformer *transformer, Error *error) {
    Transform kind = view.transform;
    size_t channels = (size_t)view.shape.channels;
    *transformer = (Transformer){.kind = kind,
                                 .features = view.shape,
                                 .mean = numbers_floats_of(json_object_get(description, "mean"), channels),
                                 .scale = numbers_floats_of(json_object_get(description, "scale"), channels)};
    int numbers = 0;
    bool ok = transformer->mean && transformer->scale && (transformer->is_binned = calloc(channels, sizeof(bool))) &&
              (kind.bins ? !kind.centre && !kind.spectrum &&
                               read_knots(json_object_get(description, "knots"), transformer, &numbers)
                         : view.shape.height == 1 && !view.shape.flat && (!kind.spectrum || make_tables(transformer)));
    transformer->input = transform_shape(kind, view.shape, numbers);
    return ok || fail(error, ERROR_INPUT, "the preprocessing's transform does not fit its view");
}

void transformer_free(Transformer *transformer) {
    free(transformer->mean);
    free(transformer->scale);
    free(transformer->is_binned);
    free(transformer->knots);
    free(transformer->taper);
    free(transformer->cosines);
    *transformer = (Transformer){0};
}

size_t transformer_room(const Transformer *transformer) {
    int rows = transformer->features.width;
    return (size_t)(transformer->kind.spectrum ? spectrum_length(rows) : rows);
}

static void make_ramps(const Transformer *transformer, const float *features, float *input) {
    const float *knots = transformer->knots;
    int bins = transformer->kind.bins;
    for (int c = 0; c < transformer->features.channels; c++) {
        if (!transformer->is_binned[c]) {
            *input++ = features[c];
            continue;
        }
        for (int bin = 0; bin < bins; bin++)
            *input++ = ramp_of(knots, bins, bin, features[c]);
        knots += bins + 1;
    }
}

/* As `transform_channel` in export/templates/transformed_rows.in. */
static void transform_channel(const Transformer *transformer, size_t c, float *room, float *input) {
    int rows = transformer->features.width;
    float mean = centre_channel(room, rows);
    if (transformer->kind.spectrum) {
        Spectrum spectrum = {.rows = rows,
                             .length = spectrum_length(rows),
                             .taper = transformer->taper,
                             .cosines = transformer->cosines};
        spectrum_take(&spectrum, transformer->scale[c], room);
        *room = (mean - transformer->mean[c]) * transformer->scale[c];
        room += transformer->kind.centre;
    }
    for (size_t i = 0; i < (size_t)transformer->input.width; i++)
        input[i * (size_t)transformer->input.channels + c] = room[i];
}

void transformer_apply(const Transformer *transformer, const float *features, float *room, float *input) {
    if (transformer->kind.bins) {
        make_ramps(transformer, features, input);
        return;
    }
    size_t channels = (size_t)transformer->features.channels;
    for (size_t c = 0; c < channels; c++) {
        for (size_t i = 0; i < (size_t)transformer->features.width; i++)
            room[i] = features[i * channels + c];
        transform_channel(transformer, c, room, input);
    }
}

#include "model/int8/transformed.h"

#include <stdlib.h>

/* The bound of a channel that has none. Sums of its squares stay finite. */
#define LARGEST_FEATURE 1e15

static float bound_in_units(const Scaling *scaling, double bound) {
    return (float)fmin(fmax((bound - scaling->origin) / scaling->unit, -LARGEST_FEATURE), LARGEST_FEATURE);
}

Feature feature_of(const FrontEnd *front_end, int channel) {
    const Scaling *scaling = &front_end->scalings[channel];
    const Transformer *transformer = &front_end->transformer;
    return (Feature){.least = bound_in_units(scaling, scaling->least),
                     .most = bound_in_units(scaling, scaling->most),
                     .mean = transformer->mean[channel],
                     .scale = transformer->scale[channel],
                     .compressed = (int8_t)scaling->compressed,
                     .is_binned = (int8_t)transformer->is_binned[channel]};
}

bool int8_read_transformed(const Int8Model *int8, const double *features, int8_t *out) {
    const FrontEnd *front_end = &int8->model->front_end;
    float *input = calloc(front_end_room(front_end), sizeof *input);
    if (!input)
        return false;
    int64_t input_size = shape_size(front_end->input), size = shape_size(front_end->shape);
    float *scaled = input + input_size;
    bool doubles = front_end_needs_doubles(front_end);
    for (int c = 0; c < front_end->shape.channels; c++) {
        Feature feature = feature_of(front_end, c);
        for (int64_t i = c; i < size; i += front_end->shape.channels)
            scaled[i] = read_feature(&feature, feature_in_units(&front_end->scalings[c], features[i], doubles));
    }
    transformer_apply(&front_end->transformer, scaled, scaled + size, input);
    for (int64_t i = 0; i < input_size; i++)
        out[i] = read_float(&int8->channels[i % front_end->input.channels], input[i], int8->chip.input.zero);
    free(input);
    return true;
}

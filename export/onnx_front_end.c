#include "export/onnx_front_end.h"

#include "encoding/graph.h"
#include "export/onnx_transform.h"

#include <stdlib.h>

/* The squares of each frame's Fourier transform, as [batch, 1, frames, frame]: the real parts of frame / 2 frequencies,
 * and then the imaginary ones. It is a convolution, which every runtime has. `room` holds frame x frame numbers. */
static const char *squared_transforms(OnnxGraph *graph, const SoundFormat *sound, double *room, const char *x) {
    int64_t frame = sound->frame, half = frame / 2;
    for (int64_t filter = 0; filter < frame; filter++)
        for (int64_t i = 0; i < frame; i++) {
            double hann = (1 - cos(2 * M_PI * (double)i / (double)frame)) / 2,
                   angle = 2 * M_PI * (double)(filter % half * i % frame) / (double)frame;
            room[filter * frame + i] = hann * (filter < half ? cos(angle) : sin(angle)) / sqrt((double)frame);
        }
    x = onnx_node(graph, "Reshape", INPUTS(x, onnx_sizes(graph, (int64_t[]){-1, 1, 1, sound->window}, 4)));
    x = onnx_node(graph, "Conv", INPUTS(x, onnx_numbers(graph, room, (int64_t[]){frame, 1, 1, frame}, 4, false)));
    onnx_integers(graph, "strides", (int64_t[]){1, sound->step}, 2);
    x = onnx_node(graph, "Transpose", INPUTS(onnx_node(graph, "Mul", INPUTS(x, x))));
    onnx_integers(graph, "perm", (int64_t[]){0, 2, 3, 1}, 4);
    return x;
}

/* As docs/sound.md defines it. */
static const char *spectrogram(OnnxGraph *graph, const SoundFormat *sound, const char *x) {
    SoundTables tables = {0};
    size_t frame = (size_t)sound->frame, bands = (size_t)sound->bands;
    double *room = calloc(frame, (frame > bands ? frame : bands) * sizeof *room);
    if (room && sound_tables_create(sound, &tables, &(Error){0})) {
        x = squared_transforms(graph, sound, room, x);
        for (size_t i = 0; i < frame * bands; i++)
            room[i] = sound_mel_weight(&tables, (int)(i / bands % (frame / 2)), (int)(i % bands));
        const char *weights = onnx_numbers(graph, room, (int64_t[]){sound->frame, sound->bands}, 2, false),
                   *energy = onnx_node(graph, "MatMul", INPUTS(x, weights));
        x = onnx_node(graph, "Log", INPUTS(onnx_with_number(graph, "Add", energy, 1)));
        x = onnx_with_number(graph, "Add", onnx_with_number(graph, "Mul", x, 20 / M_LN10), 0.5);
        x = onnx_with_number(graph, "Min", onnx_node(graph, "Floor", INPUTS(x)), UINT8_MAX);
    } else {
        graph->failed = true;
    }
    sound_tables_free(&tables);
    free(room);
    return x;
}

static const char *features(OnnxGraph *graph, const FrontEnd *front_end, const char *input, Shape *shape) {
    *shape = front_end->shape;
    switch (front_end->kind) {
    case FRONT_END_VALUES:
    case FRONT_END_TABLE:
    case FRONT_END_LOGS:
        break;
    case FRONT_END_SOUND:
        *shape = flat_shape(front_end->sound.window);
        return spectrogram(graph, &front_end->sound, input);
    }
    return input;
}

enum { LEAST, MOST, ORIGIN, UNIT, COMPRESSED, SCALING_FIELDS };

/* As scaling_apply. */
static const char *scale_robustly(OnnxGraph *graph, const FrontEnd *front_end, const char *x) {
    int64_t channels = front_end->shape.channels;
    double *table = calloc((size_t)channels, SCALING_FIELDS * sizeof *table);
    if (!table) {
        graph->failed = true;
        return x;
    }
    bool doubles = front_end_needs_doubles(front_end), compressed = false;
    for (int64_t c = 0; c < channels; c++) {
        const Scaling *scaling = &front_end->scalings[c];
        table[LEAST * channels + c] = scaling->least;
        table[MOST * channels + c] = scaling->most;
        table[ORIGIN * channels + c] = scaling->origin;
        table[UNIT * channels + c] = scaling->unit;
        table[COMPRESSED * channels + c] = scaling->compressed;
        compressed |= scaling->compressed;
    }
    static const char *const steps[] = {[LEAST] = "Max", [MOST] = "Min", [ORIGIN] = "Sub", [UNIT] = "Div"};
    for (int64_t i = LEAST; i <= UNIT; i++)
        x = onnx_node(graph, steps[i], INPUTS(x, onnx_numbers(graph, table + i * channels, &channels, 1, doubles)));
    if (doubles) {
        x = onnx_node(graph, "Cast", INPUTS(x));
        onnx_integer(graph, "to", ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT);
    }
    if (compressed) {
        const char *which = onnx_numbers(graph, table + COMPRESSED * channels, &channels, 1, false),
                   *size = onnx_node(graph, "Mul", INPUTS(onnx_node(graph, "Abs", INPUTS(x)), which));
        x = onnx_node(graph, "Div", INPUTS(x, onnx_with_number(graph, "Add", size, 1)));
    }
    free(table);
    return x;
}

static bool has_scalings(const FrontEnd *front_end) {
    for (int c = 0; c < front_end->shape.channels; c++)
        if (isfinite(front_end->scalings[c].most))
            return true;
    return false;
}

const char *onnx_front_end(OnnxGraph *graph, const FrontEnd *front_end, const char *input, Shape *shape) {
    int64_t channels = front_end->input.channels;
    const char *x = features(graph, front_end, input, shape);
    x = has_scalings(front_end) ? scale_robustly(graph, front_end, x) : x;
    x = transform_changes(front_end->view.transform) ? onnx_transform(graph, &front_end->transformer, x) : x;
    x = onnx_node(graph, "Sub", INPUTS(x, onnx_constant(graph, front_end->mean, &channels, 1)));
    return onnx_node(graph, "Mul", INPUTS(x, onnx_constant(graph, front_end->scale, &channels, 1)));
}

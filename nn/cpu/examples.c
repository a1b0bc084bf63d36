/* The two ends of a forward pass: a tile's examples, and their losses. */
#include "nn/cpu/network.h"

#include "nn/centre_loss.h"
#include "nn/value_loss.h"

#include <math.h>
#include <string.h>

static void fetch(const Tile *tile, int place, float *image) {
    const CpuNetwork *network = tile->network;
    const Batch *batch = tile->batch;
    JitterRange how = network->options.augmentation;
    Gather source = {.data = network->base.device->data,
                     .mean = network->row_mean,
                     .scale = network->row_scale,
                     .row = network->threads[tile->thread].row};
    uint32_t row = batch->rows[place < batch->count ? place : batch->count - 1];
    if (batch->step && strengths_distort(how.strengths)) {
        Distortion distortion = distortion_at(how, batch->step, place, row, source.data->shape);
        network->kernels->distort(&source, row, &distortion, image);
    } else {
        network->kernels->gather(&source, row, batch->step ? jitter_at(how, batch->step, place, row) : (Jitter){0},
                                 image);
    }
}

static Mixing mixing_of(const Tile *tile, int place) {
    const Batch *batch = tile->batch;
    return batch->step ? mixing_at(tile->network->options.augmentation, batch->step, place, batch->count) : (Mixing){0};
}

void tile_gather(const Tile *tile) {
    size_t size = (size_t)shape_size(tile->network->graph->input);
    float *image = tile->buffers[0], *partner = tile->network->threads[tile->thread].partner;
    for (int place = tile->first; place < tile->first + tile->images; place++, image += size) {
        Mixing mixing = mixing_of(tile, place);
        fetch(tile, place, image);
        if (mixing.share > 0) {
            fetch(tile, mixing.place, partner);
            tile->network->kernels->mix(image, partner, mixing.share, size);
        }
    }
}

/* Of an example and of its partner, which has this share. */
typedef struct {
    const float *own, *partner;
    float share;
} Targets;

static double cross_entropy(const CpuNetwork *network, Targets targets, const float *logits, float *gradient) {
    int classes = network->graph->classes, label = (int)*targets.own, other = (int)*targets.partner;
    float own_weight = (1 - targets.share) * network->class_weights[label],
          other_weight = targets.share * network->class_weights[other], weight = own_weight + other_weight;
    float smoothing = network->options.loss.label_smoothing, spread = smoothing / (float)classes;
    float top = logits[0], exponentials = 0, total = 0, mixed = weight > 0 ? other_weight / weight : 0;
    for (int i = 1; i < classes; i++)
        top = logits[i] > top ? logits[i] : top;
    network->kernels->exponentials(logits, top, gradient, (size_t)classes);
    for (int i = 0; i < classes; i++) {
        exponentials += gradient[i];
        total += logits[i] - top;
    }
    float share = weight / (float)network->options.batch;
    for (int i = 0; i < classes; i++) {
        float wanted = (i == label ? 1 - mixed : 0) + (i == other ? mixed : 0);
        gradient[i] = share * (gradient[i] / exponentials - spread - (1 - smoothing) * wanted);
    }
    float chosen = logits[label] + mixed * (logits[other] - logits[label]);
    return weight * (logf(exponentials) - (1 - smoothing) * (chosen - top) - spread * total);
}

static double squared_error(const CpuNetwork *network, Targets targets, const float *outputs, float *gradient) {
    int count = network->graph->classes;
    double loss = 0;
    for (int i = 0; i < count; i++) {
        float difference = outputs[i] - (targets.own[i] + targets.share * (targets.partner[i] - targets.own[i]));
        loss += value_loss(difference, count, network->options.batch, gradient + i);
    }
    return loss;
}

static double centres(const Tile *tile, int place, const float *outputs, float *gradient) {
    const CpuNetwork *network = tile->network;
    const Dataset *data = network->base.device->data;
    Scene scene = {.input = network->graph->input, .map = graph_output(network->graph)};
    scene_fill(&scene, network->options.augmentation, tile->batch->step, place, tile->batch->count, tile->batch->rows,
               data->targets, task_target_size(&data->task));
    double loss = 0;
    for (int cell = 0, at = 0; at < network->graph->classes; cell++, at += scene.map.channels)
        loss += cell_loss(&scene, cell, outputs + at, 1 / (float)network->options.batch, gradient + at);
    return loss;
}

/* The loss at one place of the batch. Writes the gradient of the batch's mean loss. */
static double example_loss(const Tile *tile, int place, const float *outputs, float *gradient) {
    const CpuNetwork *network = tile->network;
    const Dataset *data = network->base.device->data;
    const uint32_t *rows = tile->batch->rows;
    size_t size = task_target_size(&data->task);
    Mixing mixing = mixing_of(tile, place);
    Targets targets = {data->targets + rows[place] * size, data->targets + rows[mixing.place] * size, mixing.share};
    switch (network->options.loss.kind) {
    case LOSS_CROSS_ENTROPY:
        return cross_entropy(network, targets, outputs, gradient);
    case LOSS_SQUARED_ERROR:
        return squared_error(network, targets, outputs, gradient);
    case LOSS_CENTRES:
        return centres(tile, place, outputs, gradient);
    }
    __builtin_unreachable();
}

void tile_finish_forward(const Tile *tile) {
    const Batch *batch = tile->batch;
    size_t classes = (size_t)tile->network->graph->classes;
    for (int i = 0; i < tile->images && tile->first + i < batch->count; i++) {
        size_t at = (size_t)i * classes, place = (size_t)tile->first + (size_t)i;
        if (batch->step)
            tile->network->threads[tile->thread].loss +=
                example_loss(tile, (int)place, tile->buffers[0] + at, tile->buffers[1] + at);
        else
            memcpy(batch->logits + place * classes, tile->buffers[0] + at, classes * sizeof(float));
    }
}

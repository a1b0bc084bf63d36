/* The kernels at the two ends of the forward pass. */
#include "nn/centre_loss.h"
#include "nn/cudnn/sums.cuh"
#include "nn/value_loss.h"

static __global__ void advance(AdvanceArguments a, int count) {
    if (item() >= count)
        return;
    int index = a.cursor->index++;
    a.cursor->offset = index * a.batch;
    if (a.steps)
        a.cursor->step = a.steps[index];
}

static __global__ void gather(GatherArguments a, int count) {
    if (item() >= count)
        return;
    Place at = place_of(item(), a.shape);
    uint32_t row = a.rows[a.cursor->offset + at.image];
    Jitter jitter = jitter_at(a.augmentation, &a.cursor->step, at.image, row);
    Place within = {0, reflect(at.y + jitter.down, a.shape.height), jitter_column(jitter, at.x, a.shape.width),
                    at.channel};
    size_t source = (a.starts ? a.starts[row] : row * (size_t)items_in(a.shape, 1)) + (size_t)index_of(within, a.shape);
    a.y[item()] = ((a.bytes ? (float)a.bytes[source] : a.floats[source]) - a.mean[at.channel]) * a.scale[at.channel];
}

static __device__ float distorted_at(const GatherArguments &a, Place at, int image) {
    uint32_t row = a.rows[a.cursor->offset + image];
    size_t start = a.starts ? a.starts[row] : row * (size_t)items_in(a.shape, 1);
    Distortion distortion = distortion_at(a.augmentation, &a.cursor->step, image, row, a.shape);
    Original from = {a.bytes ? a.bytes + start : nullptr, a.bytes ? nullptr : a.floats + start, a.mean, a.scale,
                     a.shape};
    return distorted_value(&distortion, from, at.y, at.x, at.channel);
}

static __global__ void gather_distorted(GatherArguments a, int count) {
    if (item() >= count)
        return;
    Place at = place_of(item(), a.shape);
    Mixing mixing = mixing_at(a.augmentation, &a.cursor->step, at.image, a.batch);
    float value = distorted_at(a, at, at.image);
    a.y[item()] = mixing.share > 0 ? value + mixing.share * (distorted_at(a, at, mixing.place) - value) : value;
}

static __device__ const float *targets_at(const LossArguments &a, int place) {
    return a.targets + a.rows[a.cursor->offset + place] * a.target_size;
}

static __device__ float weight_of(const LossArguments &a, int label) {
    return a.loss.class_weights ? a.loss.class_weights[label] : 1;
}

static __global__ void keep_logits(LossArguments a, int count) {
    if (item() < count)
        a.results[(size_t)a.cursor->offset * (size_t)a.classes + (size_t)item()] = a.logits[item()];
}

static __global__ void cross_entropy(LossArguments a, int count) {
    if (item() >= count)
        return;
    Mixing mixing = mixing_at(a.augmentation, &a.cursor->step, item(), a.batch);
    int start = item() * a.classes, label = (int)*targets_at(a, item()), other = (int)*targets_at(a, mixing.place);
    const float *logits = a.logits + start;
    float top = logits[0], exponentials = 0, total = 0, spread = a.loss.label_smoothing / (float)a.classes;
    float other_weight = mixing.share * weight_of(a, other),
          weight = (1 - mixing.share) * weight_of(a, label) + other_weight;
    float mixed = weight > 0 ? other_weight / weight : 0, kept = 1 - a.loss.label_smoothing;
    for (int i = 1; i < a.classes; i++)
        top = fmaxf(top, logits[i]);
    for (int i = 0; i < a.classes; i++) {
        exponentials += expf(logits[i] - top);
        total += logits[i] - top;
    }
    for (int i = 0; i < a.classes; i++)
        a.gradient[start + i] = weight / (float)a.batch *
                                (expf(logits[i] - top) / exponentials - spread -
                                 kept * ((i == label ? 1 - mixed : 0) + (i == other ? mixed : 0)));
    float chosen = logits[label] + mixed * (logits[other] - logits[label]);
    a.losses[item()] += weight * (logf(exponentials) - kept * (chosen - top) - spread * total);
}

static __global__ void squared_error(LossArguments a, int count) {
    if (item() >= count)
        return;
    Mixing mixing = mixing_at(a.augmentation, &a.cursor->step, item(), a.batch);
    const float *own = targets_at(a, item()), *other = targets_at(a, mixing.place);
    for (int i = 0, at = item() * a.classes; i < a.classes; i++, at++) {
        float difference = a.logits[at] - (own[i] + mixing.share * (other[i] - own[i]));
        a.losses[item()] += value_loss(difference, a.classes, a.batch, a.gradient + at);
    }
}

/* A block for each picture, whose threads share its cells. */
BLOCK_KERNEL centres(LossArguments a) {
    int place = (int)blockIdx.x;
    Scene scene;
    scene.input = a.input;
    scene.map = a.output;
    scene_fill(&scene, a.augmentation, &a.cursor->step, place, a.batch, a.rows + a.cursor->offset, a.targets,
               a.target_size);
    Sums sums = {0, 0};
    for (int cell = (int)threadIdx.x; cell < a.output.height * a.output.width; cell += BLOCK_THREADS) {
        int at = place * a.classes + cell * a.output.channels;
        sums.first += cell_loss(&scene, cell, a.logits + at, 1 / (float)a.batch, a.gradient + at);
    }
    sums = add_lanes(sums, 1);
    if (!threadIdx.x)
        a.losses[place] += sums.first;
}

cudaError_t launch_advance(AdvanceArguments a, cudaStream_t stream) {
    return launch(advance, a, 1, stream);
}

cudaError_t launch_gather(GatherArguments a, cudaStream_t stream) {
    bool distorts = strengths_distort(a.augmentation.strengths) || a.augmentation.strengths.mix > 0;
    return launch(distorts ? gather_distorted : gather, a, items_in(a.shape, a.batch), stream);
}

cudaError_t launch_loss(LossArguments a, cudaStream_t stream) {
    if (!a.gradient)
        return launch(keep_logits, a, a.batch * a.classes, stream);
    switch (a.loss.kind) {
    case LOSS_CROSS_ENTROPY:
        return launch(cross_entropy, a, a.batch, stream);
    case LOSS_SQUARED_ERROR:
        return launch(squared_error, a, a.batch, stream);
    case LOSS_CENTRES:
        return launch_blocks(centres, a, a.batch, stream);
    }
    __builtin_unreachable();
}

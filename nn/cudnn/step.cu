/* The kernels at the two ends of the forward pass. */
#include "nn/cudnn/launch.cuh"
#include "nn/distortion.h"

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

static __device__ float target_at(const LossArguments &a, int place) {
    return a.targets[a.rows[a.cursor->offset + place]];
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
    int start = item() * a.classes, label = (int)target_at(a, item()), other = (int)target_at(a, mixing.place);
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
    float own = target_at(a, item());
    float difference = a.logits[item()] - (own + mixing.share * (target_at(a, mixing.place) - own));
    a.gradient[item()] = 2 * difference / (float)a.batch;
    a.losses[item()] += difference * difference;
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
    }
    __builtin_unreachable();
}

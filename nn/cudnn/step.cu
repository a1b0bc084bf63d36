/* The kernels at the two ends of the forward pass. */
#include "nn/cudnn/launch.cuh"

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

static __global__ void keep_logits(LossArguments a, int count) {
    if (item() < count)
        a.results[(size_t)a.cursor->offset * (size_t)a.classes + (size_t)item()] = a.logits[item()];
}

static __global__ void cross_entropy(LossArguments a, int count) {
    if (item() >= count)
        return;
    int start = item() * a.classes, label = (int)a.targets[a.rows[a.cursor->offset + item()]];
    const float *logits = a.logits + start;
    float top = logits[0], exponentials = 0, total = 0, spread = a.loss.label_smoothing / (float)a.classes,
          weight = a.loss.class_weights ? a.loss.class_weights[label] : 1;
    for (int i = 1; i < a.classes; i++)
        top = fmaxf(top, logits[i]);
    for (int i = 0; i < a.classes; i++) {
        exponentials += expf(logits[i] - top);
        total += logits[i] - top;
    }
    for (int i = 0; i < a.classes; i++)
        a.gradient[start + i] =
            weight / (float)a.batch *
            (expf(logits[i] - top) / exponentials - spread - (i == label ? 1 - a.loss.label_smoothing : 0));
    a.losses[item()] +=
        weight * (logf(exponentials) - (1 - a.loss.label_smoothing) * (logits[label] - top) - spread * total);
}

static __global__ void squared_error(LossArguments a, int count) {
    if (item() >= count)
        return;
    float difference = a.logits[item()] - a.targets[a.rows[a.cursor->offset + item()]];
    a.gradient[item()] = 2 * difference / (float)a.batch;
    a.losses[item()] += difference * difference;
}

cudaError_t launch_advance(AdvanceArguments a, cudaStream_t stream) {
    return launch(advance, a, 1, stream);
}

cudaError_t launch_gather(GatherArguments a, cudaStream_t stream) {
    return launch(gather, a, items_in(a.shape, a.batch), stream);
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

#include "tests/nn/reference.h"

#include "nn/centre_loss.h"
#include "nn/value_loss.h"
#include "tests/support/check.h"

static size_t tensor_size(const Reference *net, int tensor) {
    return (size_t)shape_size(tensor ? net->graph->ops[tensor - 1].out : net->graph->input) *
           (size_t)net->options.batch;
}

static double fetched(const Reference *net, const uint32_t *rows, int image, const Step *step, int index) {
    const Dataset *data = net->base.device->data;
    Shape s = data->shape;
    JitterRange how = step ? net->options.augmentation : (JitterRange){0};
    Distortion distortion = distortion_at(how, step ? step : &(Step){0}, image, rows[image], s);
    const void *example = dataset_example(data, rows[image]);
    Original from = {data->type == VALUES_BYTE ? example : NULL, example, data->mean, data->scale, s};
    int c = index % s.channels, x = index / s.channels % s.width, y = index / s.channels / s.width;
    return strengths_distort(how.strengths)
               ? distorted_value(&distortion, from, y, x, c)
               : ((double)distortion_read(&distortion, from, y, x, c) - data->mean[c]) * data->scale[c];
}

static void gather(Reference *net, const uint32_t *rows, int images, const Step *step) {
    double *out = net->tensors[0];
    for (int image = 0; image < images; image++) {
        Mixing mixing = step ? mixing_at(net->options.augmentation, step, image, images) : (Mixing){0};
        for (int i = 0; i < shape_size(net->graph->input); i++)
            *out++ = (1 - (double)mixing.share) * fetched(net, rows, image, step, i) +
                     (mixing.share > 0 ? mixing.share * fetched(net, rows, mixing.place, step, i) : 0);
    }
}

static const double *forward(Reference *net, const uint32_t *rows, int images, const Step *step) {
    net->margin = INFINITY;
    gather(net, rows, images, step);
    for (int i = 0; i < net->graph->op_count; i++)
        reference_forward(net, i, images, step ? &step->key : NULL);
    return net->tensors[net->graph->op_count];
}

/* One label's share of the batch's mean, where it has this `part` in its example. Adds to the gradient. */
static double cross_entropy(const Reference *net, int label, double part, const double *logits, double *gradient) {
    int classes = net->graph->classes;
    double loss = 0, sum = 0, smoothing = net->options.loss.label_smoothing,
           share = part * net->class_weights[label] / net->options.batch;
    for (int c = 0; c < classes; c++)
        sum += exp(logits[c]);
    for (int c = 0; c < classes; c++) {
        double target = smoothing / classes + (c == label ? 1 - smoothing : 0);
        loss -= share * target * (logits[c] - log(sum));
        gradient[c] += share * (exp(logits[c]) / sum - target);
    }
    return loss;
}

static double squared_error(const Reference *net, double target, double output, double *gradient) {
    double share = 1.0 / net->options.batch / net->graph->classes;
    double off = output - target, size = hypot(off, ABSOLUTE_ROUNDING),
           weight = net->graph->classes > 1 ? ABSOLUTE_WEIGHT : 0;
    *gradient = (2 * off + weight * off / size) * share;
    return (off * off + weight * size) * share;
}

/* The cells' targets are the description's, which test_centres.c holds against the changed pictures. */
static double centres(const Reference *net, const Scene *scene, const double *outputs, double *gradient) {
    int size = scene->map.channels, classes = size / OUTPUTS_OF_A_CENTRE;
    float *targets = zeroed((size_t)size, sizeof(float));
    double loss = 0, share = 1.0 / net->options.batch;
    for (int cell = 0; cell < scene->map.height * scene->map.width; cell++, outputs += size, gradient += size) {
        if (!cell_targets(scene, cell / scene->map.width, cell % scene->map.width, targets))
            continue;
        for (int i = 0; i < classes; i++) {
            double chance = 1 / (1 + exp(-outputs[i]));
            loss += share * (targets[i] * log1p(exp(-outputs[i])) + (1.0 - targets[i]) * log1p(exp(outputs[i])));
            gradient[i] = share * (chance - targets[i]);
        }
        for (int i = classes; i < size; i++) {
            double weight = share * WAY_WEIGHT * targets[(i - classes) / 2], off = outputs[i] - targets[i];
            loss += weight * (hypot(off, 0.5) - 0.5);
            gradient[i] = weight * off / hypot(off, 0.5);
        }
    }
    free(targets);
    return loss;
}

double reference_loss(Reference *net, const uint32_t *rows, Step step) {
    int batch = net->options.batch, classes = net->graph->classes, last = net->graph->op_count;
    const double *outputs = forward(net, rows, batch, &step);
    memset(net->gradients, 0, (size_t)net->graph->parameters * sizeof(double));
    for (int i = 0; i <= last; i++)
        memset(net->tensor_gradients[i], 0, tensor_size(net, i) * sizeof(double));
    double loss = 0, *gradient = net->tensor_gradients[last];
    const float *targets = net->base.device->data->targets;
    size_t size = task_target_size(&net->base.device->data->task);
    Scene scene = {.input = net->graph->input, .map = graph_output(net->graph)};
    for (int image = 0; image < batch; image++, outputs += classes, gradient += classes) {
        Mixing mixing = mixing_at(net->options.augmentation, &step, image, batch);
        const float *own = targets + rows[image] * size, *other = targets + rows[mixing.place] * size;
        double share = mixing.share;
        switch (net->options.loss.kind) {
        case LOSS_CROSS_ENTROPY:
            loss += cross_entropy(net, (int)*own, 1 - share, outputs, gradient) +
                    cross_entropy(net, (int)*other, share, outputs, gradient);
            break;
        case LOSS_SQUARED_ERROR:
            for (int i = 0; i < classes; i++)
                loss += squared_error(net, (1 - share) * own[i] + share * other[i], outputs[i], gradient + i);
            break;
        case LOSS_CENTRES:
            scene_fill(&scene, net->options.augmentation, &step, image, batch, rows, targets, size);
            loss += centres(net, &scene, outputs, gradient);
            break;
        }
    }
    for (int i = last - 1; i >= 0; i--)
        reference_backward(net, i, batch, step.key);
    return loss;
}

static void adam(Reference *net, Span span, Step step, double decay) {
    for (int64_t i = span.offset; i < span.offset + span.count; i++) {
        double g = net->gradients[i];
        double m = net->first_moments[i] = ADAM_BETA1 * net->first_moments[i] + (1 - ADAM_BETA1) * g;
        double v = net->second_moments[i] = ADAM_BETA2 * net->second_moments[i] + (1 - ADAM_BETA2) * g * g;
        net->values[i] = net->values[i] * decay - step.size * m / (sqrt(v) * step.correction + ADAM_EPSILON);
    }
}

/* A new matrix: the square `left` times `right`. */
static double *product(const double *left, const double *right, size_t rows, size_t columns) {
    double *result = zeroed(rows * columns, sizeof(double));
    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < rows; k++)
            for (size_t j = 0; j < columns; j++)
                result[i * columns + j] += left[i * rows + k] * right[k * columns + j];
    return result;
}

static void newton_schulz_step(double *x, size_t rows, size_t columns) {
    double *gram = zeroed(rows * rows, sizeof(double));
    for (size_t i = 0; i < rows * rows; i++)
        for (size_t k = 0; k < columns; k++)
            gram[i] += x[i / rows * columns + k] * x[i % rows * columns + k];
    double *cubic = product(gram, x, rows, columns), *quintic = product(gram, cubic, rows, columns);
    for (size_t i = 0; i < rows * columns; i++)
        x[i] = NEWTON_SCHULZ_A * x[i] + NEWTON_SCHULZ_B * cubic[i] + NEWTON_SCHULZ_C * quintic[i];
    free(gram);
    free(cubic);
    free(quintic);
}

/* On the matrix itself, as the authors state it. */
static void muon(Reference *net, const Op *op, Step step) {
    MuonMatrix matrix = muon_matrix(op);
    size_t count = (size_t)op->weights.count;
    const double *g = net->gradients + op->weights.offset;
    double *m = net->first_moments + op->weights.offset, *w = net->values + op->weights.offset;
    double *x = zeroed(count, sizeof(double)), squares = 0;
    for (size_t i = 0; i < count; i++) {
        m[i] = MUON_MOMENTUM * m[i] + (1 - MUON_MOMENTUM) * g[i];
        x[i] = MUON_MOMENTUM * m[i] + (1 - MUON_MOMENTUM) * g[i];
        squares += x[i] * x[i];
    }
    for (size_t i = 0; i < count; i++)
        x[i] /= sqrt(squares) + MUON_EPSILON;
    for (int i = 0; i < NEWTON_SCHULZ_STEPS; i++)
        newton_schulz_step(x, (size_t)matrix.outputs, (size_t)matrix.inputs);
    for (size_t i = 0; i < count; i++)
        w[i] = w[i] * step.decay - step.rate * matrix.gain * x[i];
    free(x);
}

static void update_tensor(Reference *net, const Op *op, Span span, ValueRole role, Step step) {
    switch (update_rule(net->options.optimizer, op, role)) {
    case UPDATE_ADAMW:
        adam(net, span, step, step.decay);
        break;
    case UPDATE_ADAM:
        adam(net, span, step, 1);
        break;
    case UPDATE_MUON:
        muon(net, op, step);
        break;
    case UPDATE_NONE:
        break;
    }
}

void reference_update(Reference *net, Step step) {
    for (const Op *op = net->graph->ops; op < net->graph->ops + net->graph->op_count; op++) {
        update_tensor(net, op, op->weights, op_type(op)->weights, step);
        update_tensor(net, op, op->bias, op_type(op)->bias, step);
    }
}

static bool train(Network *network, const uint32_t *rows, const Step *steps, size_t count, double *loss, Error *error) {
    (void)error;
    Reference *net = (Reference *)network;
    *loss = 0;
    for (const Step *step = steps; step < steps + count; step++, rows += net->options.batch) {
        *loss += reference_loss(net, rows, *step) / (double)count;
        reference_update(net, *step);
    }
    return true;
}

static bool narrow(const double *from, float *to, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = (float)from[i];
    return true;
}

static bool infer(Network *network, const uint32_t *rows, size_t count, float *logits, Error *error) {
    (void)error;
    Reference *net = (Reference *)network;
    size_t classes = (size_t)net->graph->classes;
    for (size_t i = 0; i < count; i++)
        narrow(forward(net, rows + i, 1, NULL), logits + i * classes, classes);
    return true;
}

static bool widen(const float *from, double *to, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
    return true;
}

static bool write_values(Network *network, const float *values, Error *error) {
    (void)error;
    return widen(values, ((Reference *)network)->values, graph_value_count(((Reference *)network)->graph));
}

static bool write_state(Network *network, const float *state, Error *error) {
    (void)error;
    return widen(state, ((Reference *)network)->values, network_state_count(((Reference *)network)->graph));
}

static bool read_state(Network *network, float *state, Error *error) {
    (void)error;
    return narrow(((Reference *)network)->values, state, network_state_count(((Reference *)network)->graph));
}

static bool read_values(Network *network, float *values, Error *error) {
    (void)error;
    return narrow(((Reference *)network)->values, values, graph_value_count(((Reference *)network)->graph));
}

static bool read_gradients(Network *network, float *gradients, Error *error) {
    (void)error;
    return narrow(((Reference *)network)->gradients, gradients, (size_t)((Reference *)network)->graph->parameters);
}

static Network *create(Device *device, const Graph *graph, const NetworkOptions *options, Error *error) {
    (void)error;
    Reference *net = zeroed(1, sizeof *net);
    size_t tensors = (size_t)graph->op_count + 1;
    double *state = zeroed(network_state_count(graph), sizeof(double)), **lists = zeroed(2 * tensors, sizeof(double *));
    *net = (Reference){.base = {.device = device},
                       .graph = graph,
                       .options = *options,
                       .values = state,
                       .first_moments = state + graph_value_count(graph),
                       .second_moments = state + graph_value_count(graph) + graph->parameters,
                       .gradients = zeroed((size_t)graph->parameters, sizeof(double)),
                       .class_weights = zeroed((size_t)graph->classes, sizeof(double)),
                       .tensors = lists,
                       .tensor_gradients = lists + tensors};
    for (int i = 0; i < graph->classes; i++)
        net->class_weights[i] = options->loss.class_weights ? options->loss.class_weights[i] : 1;
    for (size_t i = 0; i < 2 * tensors; i++)
        lists[i] = zeroed(tensor_size(net, (int)(i % tensors)), sizeof(double));
    return &net->base;
}

static void destroy(Network *network) {
    Reference *net = (Reference *)network;
    for (int i = 0; i < 2 * (net->graph->op_count + 1); i++)
        free(net->tensors[i]);
    free(net->tensors);
    free(net->values);
    free(net->gradients);
    free(net->class_weights);
    free(net);
}

static Device *open_device(int index, const Dataset *data, Error *error) {
    (void)index, (void)error;
    Device *device = zeroed(1, sizeof *device);
    *device = (Device){.backend = &reference_backend, .data = data};
    return device;
}

static void close_device(Device *device) {
    free(device);
}

const Backend reference_backend = {.name = "reference",
                                   .macs_per_call = 1e7,
                                   .open = open_device,
                                   .close = close_device,
                                   .create = create,
                                   .destroy = destroy,
                                   .write_values = write_values,
                                   .read_values = read_values,
                                   .write_state = write_state,
                                   .read_state = read_state,
                                   .read_gradients = read_gradients,
                                   .train = train,
                                   .infer = infer};

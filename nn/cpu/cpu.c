/* The back end's table, and the translation between the graph's layout of values and ours. */
#include "nn/cpu/cpu.h"

#include "nn/cpu/network.h"

#include <stdlib.h>
#include <string.h>

static json_t *list_devices(Error *error) {
    Isa isa;
    if (!isa_choose(&isa, error))
        return NULL;
    return json_pack("[{ss sb ss}]", "name", isa.kernels->name, "bf16", isa.bf16, "onednn",
                     onednn_start(isa.level).text);
}

static Device *open_device(int index, const Dataset *data, Error *error) {
    (void)index;
    Isa isa;
    if (!isa_choose(&isa, error))
        return NULL;
    onednn_start(isa.level);
    CpuDevice *device = malloc(sizeof *device);
    if (!device) {
        (void)fail_memory(error);
        return NULL;
    }
    *device = (CpuDevice){{.backend = &cpu_backend, .data = data}, isa};
    return &device->base;
}

static void close_device(Device *device) {
    free(device);
}

/* Copies the parameters, `inward` from the graph's layout to ours, or the other way. */
static void translate(const CpuNetwork *network, const float *from, float *to, bool inward) {
    for (const Op *op = network->graph->ops; op < network->graph->ops + network->graph->op_count; op++) {
        if (!op->weights.count)
            continue;
        Offsets ours = offsets_of(network, op), theirs = {(size_t)op->weights.offset, (size_t)op->bias.offset};
        Offsets source = inward ? theirs : ours, target = inward ? ours : theirs;
        size_t outputs = (size_t)op->out.channels, fan_in = (size_t)op->weights.count / outputs;
        size_t stride = (size_t)convolution_of(op).stride;
        if (inward)
            network->kernels->transpose(from + source.weights, fan_in, to + target.weights, stride, outputs, fan_in);
        else
            network->kernels->transpose(from + source.weights, stride, to + target.weights, fan_in, fan_in, outputs);
        memcpy(to + target.bias, from + source.bias, (size_t)op->bias.count * sizeof(float));
    }
}

static bool write_values(Network *base, const float *values, Error *error) {
    (void)error;
    CpuNetwork *network = (CpuNetwork *)base;
    network->ready_to_infer = false;
    translate(network, values, network->weights, true);
    memcpy(network->statistics, values + network->graph->parameters,
           (size_t)network->graph->statistics * sizeof(float));
    return true;
}

static bool read_values(Network *base, float *values, Error *error) {
    (void)error;
    CpuNetwork *network = (CpuNetwork *)base;
    translate(network, network->weights, values, false);
    memcpy(values + network->graph->parameters, network->statistics,
           (size_t)network->graph->statistics * sizeof(float));
    return true;
}

static bool write_state(Network *base, const float *state, Error *error) {
    CpuNetwork *network = (CpuNetwork *)base;
    const float *moments = state + graph_value_count(network->graph);
    translate(network, moments, network->first_moments, true);
    translate(network, moments + network->graph->parameters, network->second_moments, true);
    return write_values(base, state, error);
}

static bool read_state(Network *base, float *state, Error *error) {
    CpuNetwork *network = (CpuNetwork *)base;
    float *moments = state + graph_value_count(network->graph);
    translate(network, network->first_moments, moments, false);
    translate(network, network->second_moments, moments + network->graph->parameters, false);
    return read_values(base, state, error);
}

static bool read_gradients(Network *base, float *gradients, Error *error) {
    (void)error;
    CpuNetwork *network = (CpuNetwork *)base;
    translate(network, network->threads[0].gradients, gradients, false);
    return true;
}

const Backend cpu_backend = {
    .name = "cpu",
    .macs_per_call = 1e9,
    .list_devices = list_devices,
    .open = open_device,
    .close = close_device,
    .create = cpu_network_create,
    .destroy = cpu_network_destroy,
    .write_values = write_values,
    .read_values = read_values,
    .write_state = write_state,
    .read_state = read_state,
    .read_gradients = read_gradients,
    .train = cpu_train,
    .infer = cpu_infer,
};

/* ten_steps ARCHITECTURE FOLDER adamw|muon: trains ten steps on the reference and on the CPU, and leaves in the folder
 * what PyTorch needs to do the same: the first values, and steps.json with the inputs, labels, masks and losses. */
#include "nn/cpu/cpu.h"
#include "nn/model.h"
#include "nn/noise.h"
#include "tests/nn/cases.h"
#include "tests/nn/reference.h"
#include "tests/support/check.h"

enum { STEPS = 10, BATCH = 4 };

static const Training recipe = {.learning_rate = 1e-3, .weight_decay = 0.05, .schedule = SCHEDULE_ONE_CYCLE};

static json_t *masks_of(const Graph *graph, Step step) {
    json_t *masks = json_array();
    for (int i = 0; i < graph->op_count; i++) {
        if (graph->ops[i].kind != OP_DROPOUT)
            continue;
        json_t *mask = json_array();
        for (uint32_t at = 0; at < BATCH * shape_size(graph->ops[i].out); at++)
            json_array_append_new(
                mask, json_integer(noise_at(dropout_key(step.key, i), at) >= dropout_threshold(graph->ops[i].rate)));
        json_array_append_new(masks, mask);
    }
    return masks;
}

static json_t *take_step(const Case *drawn, Network *reference, Network *cpu, int index) {
    Error error;
    const uint32_t *rows = drawn->rows + (size_t)index * BATCH;
    Step step = recipe_step(&recipe, recipe_rate(&recipe, index, STEPS), index, 1);
    double reference_loss, cpu_loss;
    assert_ok(reference_backend.train(reference, rows, &step, 1, &reference_loss, &error) &&
              cpu_backend.train(cpu, rows, &step, 1, &cpu_loss, &error));
    json_t *labels = json_array();
    for (int i = 0; i < BATCH; i++)
        json_array_append_new(labels, json_integer(drawn->data.strata[rows[i]]));
    return json_pack(
        "{so so so sf sf}", "inputs",
        json_from_numbers(((Reference *)reference)->tensors[0], BATCH * (size_t)shape_size(drawn->graph->input)),
        "labels", labels, "masks", masks_of(drawn->graph, step), "reference", reference_loss, "cpu", cpu_loss);
}

int main(int count, char **words) {
    Error error = {ERROR_INPUT, "usage: ten_steps ARCHITECTURE FOLDER adamw|muon"};
    Architecture architecture;
    json_auto_t *document = count == 4 ? architecture_read_file(words[1], &architecture, &error) : NULL;
    Graph *graph = document ? architecture_lower(&architecture, &error) : NULL;
    assert_ok(graph);
    Case drawn;
    Random random = random_start(1, "ten steps");
    case_of_graph(&drawn, graph, BATCH, &random);
    drawn.options.optimizer = strcmp(words[3], "muon") == 0 ? TRAINING_MUON : TRAINING_ADAMW;
    drawn.options.loss = (Loss){.kind = LOSS_CROSS_ENTROPY, .label_smoothing = 0.1f};
    Buffer bytes = {0};
    assert_ok(model_encode(&architecture, graph, drawn.values, &drawn.data, &bytes, &error));
    write_bytes(words[2], "model.safetensors", bytes.bytes, bytes.size);
    buffer_free(&bytes);

    Network *reference = case_open(&drawn, &reference_backend), *cpu = case_open(&drawn, &cpu_backend);
    json_auto_t *steps = json_array();
    for (int i = 0; i < STEPS; i++)
        json_array_append_new(steps, take_step(&drawn, reference, cpu, i));
    json_write(&bytes, steps);
    write_bytes(words[2], "steps.json", bytes.bytes, bytes.size);
    buffer_free(&bytes);
    case_close(reference);
    case_close(cpu);
    case_free(&drawn);
    return 0;
}

#include "base/files.h"
#include "cli/program.h"
#include "data/inputs.h"
#include "heads/head.h"
#include "nn/predictor.h"

#include <stdio.h>
#include <string.h>

static const Command command = {
    .name = "nas-predict",
    .summary = "predict from pictures, sounds, arrays or table rows",
    .usages = {"MODEL FILE... [--json]"},
    .description =
        "Reads each file as the model's training data was read, and prints a line per input with its class or value.\n"
        "MODEL is a model.safetensors or its folder. A FILE may be a folder or an archive.",
    .options = {OPTION_JSON, OPTION_HELP, OPTION_VERSION},
    .most_operands = INT32_MAX,
};

typedef struct {
    Predictor predictor;
    bool json;
    Path files[PREDICTOR_BATCH];
    int64_t rows[PREDICTOR_BATCH], starts[PREDICTOR_BATCH];
    size_t waiting;
} Batch;

static void print_answer(const Batch *batch, size_t index) {
    const Model *model = batch->predictor.model;
    int64_t row = batch->rows[index], start = batch->starts[index], at = start < 0 ? row : start;
    Buffer text = {0};
    text_add_on_one_line(&text, batch->files[index].text);
    if (at >= 0)
        buffer_printf(&text, "[%lld]", (long long)at);
    buffer_add_text(&text, ": ");
    json_auto_t *line = json_pack("{so so* so*}", "file", json_from_text(batch->files[index].text), "row",
                                  row < 0 ? NULL : json_integer(row), "start", start < 0 ? NULL : json_integer(start));
    json_object_update_new(
        line, model_head(model)->decode(&model->task.task,
                                        batch->predictor.probabilities + index * (size_t)model->graph->classes, &text));
    if (batch->json)
        print_json(line);
    else
        print_text(buffer_text(&text));
    buffer_free(&text);
}

static bool flush(Batch *batch, Error *error) {
    size_t count = batch->waiting;
    batch->waiting = 0;
    if (count && !predictor_run(&batch->predictor, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        print_answer(batch, i);
    return true;
}

static bool take(void *context, const float *values, Origin origin, Error *error) {
    Batch *batch = context;
    size_t size = (size_t)shape_size(batch->predictor.data.shape);
    memcpy(batch->predictor.inputs + batch->waiting * size, values, size * sizeof *values);
    batch->files[batch->waiting] = path_format("%s", origin.file);
    batch->starts[batch->waiting] = origin.start;
    batch->rows[batch->waiting++] = origin.row;
    return batch->waiting < PREDICTOR_BATCH || flush(batch, error);
}

static bool predict(const Arguments *arguments, const Model *model, const Notifier *notifier, Error *error) {
    Batch batch = {.json = arguments->given[OPTION_JSON]};
    InputReader reader = {.front_end = &model->front_end, .take = take, .context = &batch, .notifier = notifier};
    bool ok = predictor_open(&batch.predictor, model, error);
    for (int i = 1; ok && i < arguments->operand_count; i++)
        ok = inputs_read(&reader, arguments->operands[i], error);
    ok = flush(&batch, error) && ok;
    predictor_close(&batch.predictor);
    return ok && (!reader.broken || fail(error, ERROR_INPUT, "files that could not be read: %zu", reader.broken));
}

static bool run(const Arguments *arguments, Console *console, Error *error) {
    if (arguments->operand_count < 2)
        return fail(error, ERROR_INPUT, "a model and at least one file are needed; see --help");
    Notifier notifier = console_notifier(console);
    Model model;
    bool ok = model_load(arguments->operands[0], &model, error) && predict(arguments, &model, &notifier, error);
    model_free(&model);
    return ok;
}

int main(int count, char **words) {
    return program_main(&command, count, words, run);
}

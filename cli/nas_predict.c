#include "cli/program.h"

#include <stdio.h>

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

static void print_answer(void *context, const char *text, const char *json) {
    (void)context;
    if (*json)
        puts(json);
    else
        print_text(text);
}

static bool run(const Arguments *arguments, Console *console, Error *error) {
    if (arguments->operand_count < 2)
        return fail(error, ERROR_INPUT, "a model and at least one file are needed; see --help");
    nas_error failure;
    nas_model *model =
        nas_model_open(arguments->operands[0], &(nas_listener){.hear = console_hear, .context = console}, &failure);
    bool ok = model && (arguments->given[OPTION_JSON] ? nas_predict_files : nas_predict_texts)(
                           model, arguments->operands + 1, print_answer, NULL, &failure) == 0;
    nas_model_close(model);
    return ok || program_fail(&failure, error);
}

int main(int count, char **words) {
    return program_main(&command, count, words, run);
}

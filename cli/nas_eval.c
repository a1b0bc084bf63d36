#include "cli/program.h"

#include <stdio.h>
#include <stdlib.h>

static const Command command = {
    .name = "nas-eval",
    .summary = "score a model on labelled data",
    .usages = {"MODEL --data PATH [--int8] [--json] [--csv FILE] [--html FILE]"},
    .description = "Prints the scores with their intervals, by class and by group, and the worst mistakes.\n"
                   "MODEL is a model.safetensors or its folder. Of data that has a test split, or that the model\n"
                   "was trained on, only the test is scored.",
    .options = {OPTION_DATA, OPTION_INT8, OPTION_JSON, OPTION_CSV_FILE, OPTION_HTML, OPTION_HELP, OPTION_VERSION},
    .most_operands = 1,
};

static void hear_all_but_results(void *console, nas_message kind, const char *text) {
    if (kind != NAS_RESULT)
        console_hear(console, kind, text);
}

static bool run(const Arguments *arguments, Console *console, Error *error) {
    if (!arguments->operand_count)
        return fail(error, ERROR_INPUT, "a model is needed; see --help");
    if (!arguments_need(arguments, OPTION_DATA, error))
        return false;
    bool wants_json = arguments->given[OPTION_JSON];
    nas_listener listener = {.hear = wants_json ? hear_all_but_results : console_hear, .context = console};
    nas_evaluate_options options = {.int8 = arguments->given[OPTION_INT8] != NULL,
                                    .csv = arguments->given[OPTION_CSV_FILE],
                                    .html = arguments->given[OPTION_HTML]};
    nas_error failure;
    nas_model *model = nas_model_open(arguments->operands[0], &listener, &failure);
    char *json = model ? nas_evaluate(model, arguments_data(arguments), &options, &failure) : NULL;
    bool ok = json != NULL;
    if (ok && wants_json)
        puts(json);
    free(json);
    nas_model_close(model);
    return ok || program_fail(&failure, error);
}

int main(int count, char **words) {
    return program_main(&command, count, words, run);
}

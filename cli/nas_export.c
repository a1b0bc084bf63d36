#include "cli/program.h"

static const Command command = {
    .name = "nas-export",
    .summary = "write a model as ONNX, or in int8 as C or TFLite for a microcontroller",
    .usages = {"MODEL --onnx FILE", "MODEL --c DIR [--data PATH] [--prefix NAME]",
               "MODEL --library DIR [--data PATH] [--prefix NAME]",
               "MODEL --tflite FILE [--data PATH] [--prefix NAME]"},
    .description =
        "MODEL is a model.safetensors or its folder. An int8 model is calibrated on the ranges that the model holds.\n"
        "With --data it is calibrated on that, and the test score is printed before and after.",
    .options = {OPTION_ONNX, OPTION_C, OPTION_LIBRARY, OPTION_TFLITE, OPTION_DATA, OPTION_PREFIX, OPTION_HELP,
                OPTION_VERSION},
    .most_operands = 1,
};

static bool run(const Arguments *arguments, Console *console, Error *error) {
    nas_export_options options = {.onnx = arguments->given[OPTION_ONNX],
                                  .c = arguments->given[OPTION_C],
                                  .library = arguments->given[OPTION_LIBRARY],
                                  .tflite = arguments->given[OPTION_TFLITE],
                                  .prefix = arguments->given[OPTION_PREFIX],
                                  .data = arguments_data(arguments)};
    if (!arguments->operand_count || (!options.onnx && !options.c && !options.library && !options.tflite))
        return fail(error, ERROR_INPUT,
                    "a model and --onnx FILE, --c DIR, --library DIR or --tflite FILE are needed; see --help");
    nas_error failure;
    nas_model *model =
        nas_model_open(arguments->operands[0], &(nas_listener){.hear = console_hear, .context = console}, &failure);
    bool ok = model && nas_export(model, &options, &failure) == 0;
    nas_model_close(model);
    return ok || program_fail(&failure, error);
}

int main(int count, char **words) {
    return program_main(&command, count, words, run);
}

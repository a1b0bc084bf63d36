#include "cli/program.h"

enum { MOST_RANGE_NUMBERS = 6 };

static const Command command = {
    .name = "nas-import",
    .summary = "read a TFLite or an ONNX file as a model",
    .usages = {"FILE --out DIR [--range LOW,HIGH] [--classes FILE] [--data PATH]"},
    .description = "Writes DIR/model.safetensors, which predicts and exports as a run's does, and which nas-run --from "
                   "can start from.\n"
                   "Without --range it takes floats, as the file does. It gives classes if it ends in a softmax or has "
                   "--classes.\n"
                   "An int8 file keeps its scales. --data calibrates one in floats, and needs no labels.",
    .options = {OPTION_OUT, OPTION_RANGE, OPTION_CLASSES, OPTION_DATA, OPTION_HELP, OPTION_VERSION},
    .most_operands = 1,
};

static bool read_range(const char *text, double numbers[MOST_RANGE_NUMBERS], size_t *count, Error *error) {
    for (const char *at = text; *count < MOST_RANGE_NUMBERS;) {
        char *end;
        numbers[(*count)++] = text_to_number(at, &end);
        if (end != at && !*end && *count % 2 == 0)
            return true;
        if (end == at || *end != ',')
            break;
        at = end + 1;
    }
    return fail(error, ERROR_INPUT, "--range: expected LOW,HIGH, such as 0,255 or -1,1, got \"%s\"", text);
}

static bool run(const Arguments *arguments, Console *console, Error *error) {
    double range[MOST_RANGE_NUMBERS];
    const char *range_text = arguments->given[OPTION_RANGE];
    nas_import_options options = {.range = range_text ? range : NULL,
                                  .classes = arguments->given[OPTION_CLASSES],
                                  .data = arguments_data(arguments),
                                  .listener = {.hear = console_hear, .context = console}};
    nas_error failure;
    return (arguments->operand_count || fail(error, ERROR_INPUT, "a .tflite or an .onnx file is needed; see --help")) &&
           arguments_need(arguments, OPTION_OUT, error) &&
           (!range_text || read_range(range_text, range, &options.range_count, error)) &&
           (nas_import(arguments->operands[0], arguments->given[OPTION_OUT], &options, &failure) == 0 ||
            program_fail(&failure, error));
}

int main(int count, char **words) {
    return program_main(&command, count, words, run);
}

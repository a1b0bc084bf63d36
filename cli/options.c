#include "cli/options.h"

#include "base/files.h"
#include "cli/console.h"

#include <stdlib.h>
#include <string.h>

const Option option_table[OPTION_COUNT] = {
    [OPTION_DATA] = {.name = "data",
                     .value = "PATH",
                     .repeat = REPEAT_REFUSED,
                     .help =
                         "the data set: pictures, sounds, sensor logs, NumPy arrays, a table, or an archive of one"},
    [OPTION_OUT] = {.name = "out", .value = "DIR", .help = "the folder for the results"},
    [OPTION_FROM] = {.name = "from",
                     .value = "MODEL_OR_RUN",
                     .help = "start from a model's weights, or from a finished run, whose splits it keeps"},
    [OPTION_TIME] = {.name = "time",
                     .value = "DURATION",
                     .setting = "search.time",
                     .help = "the budget, final training included, such as 90s, 10m or 2h"},
    [OPTION_TRIALS] = {.name = "trials",
                       .value = "N",
                       .setting = "search.trials",
                       .help = "the most architectures to train"},
    [OPTION_WORKERS] = {.name = "workers",
                        .value = "N",
                        .setting = "oracle.workers",
                        .help = "workers per MPI rank; by default one per GPU, else per core"},
    [OPTION_DRY_RUN] = {.name = "dry-run", .help = "print the settings and what they will cost, and write nothing"},
    [OPTION_RETRY_FAILED] = {.name = "retry-failed", .help = "run the folder's failed trials again"},
    [OPTION_FILES] = {.name = "files", .value = "DIR", .help = "serve the file protocol in this folder"},
    [OPTION_ONCE] = {.name = "once", .help = "exit after one request by files"},
    [OPTION_STDIO] = {.name = "stdio", .help = "serve JSON Lines on stdin and stdout"},
    [OPTION_JSON] = {.name = "json", .help = "print JSON"},
    [OPTION_ARCHITECTURE] = {.name = "architecture",
                             .value = "FILE",
                             .help = "check an architecture file, and find its genes"},
    [OPTION_START] = {.name = "start", .value = "N", .help = "print TLBO's start population of N, a vector per line"},
    [OPTION_BENCH] = {.name = "bench", .help = "time training steps on random data"},
    [OPTION_FINAL] = {.name = "final", .help = "train as a finalist: with final.* and without data.limit"},
    [OPTION_THREADS] = {.name = "threads",
                        .value = "N",
                        .help = "CPU threads; 1 by default, which repeats a search's trial exactly, or a rank's cores"},
    [OPTION_ONNX] = {.name = "onnx", .value = "FILE", .help = "write an ONNX model"},
    [OPTION_C] = {.name = "c", .value = "DIR", .help = "write an int8 model in C99"},
    [OPTION_LIBRARY] = {.name = "library",
                        .value = "DIR",
                        .help = "write that C as a library for Arduino, CMake and others"},
    [OPTION_TFLITE] = {.name = "tflite", .value = "FILE", .help = "write an int8 model for TFLite and TFLite Micro"},
    [OPTION_PREFIX] = {.name = "prefix",
                       .value = "NAME",
                       .help = "the name of the C model's files and symbols; model by default"},
    [OPTION_RANGE] = {.name = "range",
                      .value = "LOW,HIGH",
                      .help = "take pictures, whose pixels 0 and 255 become these; or a pair for each channel"},
    [OPTION_CLASSES] = {.name = "classes", .value = "FILE", .help = "the names of the classes, one on each line"},
    [OPTION_CSV] = {.name = "csv", .help = "print a row per trial"},
    [OPTION_CSV_FILE] = {.name = "csv", .value = "FILE", .help = "write a row for each answer"},
    [OPTION_INT8] = {.name = "int8", .help = "score the int8 model, as it runs on a chip"},
    [OPTION_HTML] = {.name = "html", .value = "FILE", .help = "write the report as a web page"},
    [OPTION_WATCH] = {.name = "watch", .help = "refresh until the run ends"},
    [OPTION_TRIAL] = {.name = "trial", .value = "N", .help = "print that trial's architecture file"},
    [OPTION_CONFIG] = {.name = "config",
                       .value = "PRESET_OR_FILE",
                       .help = "default, mcu, modern, paper, or a JSON file of settings"},
    [OPTION_SET] = {.name = "set",
                    .value = "KEY=VALUE",
                    .repeat = REPEAT_ADDS,
                    .help = "change a setting; repeatable; VALUE is JSON, else text"},
    [OPTION_SEED] = {.name = "seed", .value = "N", .setting = "seed", .help = "fix every random choice; 1 by default"},
    [OPTION_BACKEND] = {.name = "backend",
                        .value = "auto|cpu|cudnn",
                        .setting = "oracle.backend",
                        .help = "where to train; auto takes the GPUs if they work"},
    [OPTION_HELP] = {.name = "help", .help = "print this help"},
    [OPTION_VERSION] = {.name = "version", .help = "print the version"},
};

static OptionId find_option(const Command *command, const char *word, Error *error) {
    const char *start = word + strspn(word, "-");
    Path name = path_format("%.*s", (int)strcspn(start, "="), strcmp(word, "-h") == 0 ? "h" : start);
    Suggestion nearest = {.word = name.text};
    for (const OptionId *id = command->options; *id; id++) {
        if ((start == word + 2 && strcmp(option_table[*id].name, name.text) == 0) ||
            (*id == OPTION_HELP && strcmp(word, "-h") == 0))
            return *id;
        suggestion_offer(&nearest, option_table[*id].name);
    }
    error_set(error, ERROR_INPUT, "unknown option %s; did you mean --%s?", word, nearest.best);
    return OPTION_END;
}

static bool add_assignment(Arguments *arguments, const char *key, const char *value, Error *error) {
    Buffer text = {0};
    buffer_printf(&text, "%s%s%s", key ? key : "", key ? "=" : "", value);
    arguments->assignments[arguments->assignment_count++] = text.bytes;
    return !text.failed || fail_memory(error);
}

static bool is_operand(const char *word) {
    char *end;
    text_to_number(word, &end); /* a gene may be negative */
    return word[0] != '-' || !word[1] || end != word;
}

static bool take_value(Arguments *arguments, OptionId id, const char *value, Error *error) {
    const char *name = option_table[id].name, *earlier = arguments->given[id];
    bool differs = earlier && strcmp(earlier, value) != 0;
    arguments->given[id] = value;
    switch (option_table[id].repeat) {
    case REPEAT_REPLACES:
        if (differs)
            console_hear(&(Console){0}, NAS_WARNING,
                         path_format("--%s is given twice; \"%s\" replaces \"%s\"", name, value, earlier).text);
        break;
    case REPEAT_REFUSED:
        return !differs || fail(error, ERROR_INPUT,
                                "--%s is given twice, as \"%s\" and \"%s\"; put the files in one folder and give that",
                                name, earlier, value);
    case REPEAT_ADDS:
        return add_assignment(arguments, NULL, value, error);
    }
    return true;
}

/* Reads the option at `*at`, and moves past its value if that is a word of its own. */
static bool read_option(const Command *command, int count, char **words, int *at, Arguments *arguments, Error *error) {
    OptionId id = find_option(command, words[*at], error);
    if (!id)
        return false;
    const char *equals = strchr(words[*at], '='), *value = equals ? equals + 1 : "";
    if (!option_table[id].value && equals)
        return fail(error, ERROR_INPUT, "--%s takes no value", option_table[id].name);
    if (option_table[id].value && !equals && *at + 1 < count && strncmp(words[*at + 1], "--", 2) != 0)
        value = words[++*at];
    if (option_table[id].value && !*value)
        return fail(error, ERROR_INPUT, "--%s needs a value: %s", option_table[id].name, option_table[id].value);
    return take_value(arguments, id, value, error);
}

bool arguments_parse(const Command *command, int count, char **words, Arguments *arguments, Error *error) {
    *arguments = (Arguments){.operands = calloc((size_t)count, sizeof(char *)),
                             .assignments = calloc((size_t)count, sizeof(char *))};
    if (!arguments->operands || !arguments->assignments)
        return fail_memory(error);
    bool only_operands = false;
    for (int at = 1; at < count; at++) {
        if (only_operands || is_operand(words[at]))
            arguments->operands[arguments->operand_count++] = words[at];
        else if (strcmp(words[at], "--") == 0)
            only_operands = true;
        else if (!read_option(command, count, words, &at, arguments, error))
            return false;
    }
    arguments->data.path = arguments->given[OPTION_DATA];
    if (arguments->operand_count > command->most_operands)
        return fail(error, ERROR_INPUT, "unexpected argument \"%s\"; see --help",
                    arguments->operands[command->most_operands]);
    for (int id = 0; id < OPTION_COUNT; id++)
        if (arguments->given[id] && option_table[id].setting &&
            !add_assignment(arguments, option_table[id].setting, arguments->given[id], error))
            return false;
    return true;
}

void arguments_free(Arguments *arguments) {
    for (size_t i = 0; i < arguments->assignment_count; i++)
        free(arguments->assignments[i]);
    free(arguments->assignments);
    free(arguments->operands);
}

bool arguments_need(const Arguments *arguments, OptionId option, Error *error) {
    return arguments->given[option] || fail(error, ERROR_INPUT, "--%s %s is needed; see --help",
                                            option_table[option].name, option_table[option].value);
}

bool arguments_whole(const Arguments *arguments, OptionId option, int64_t least, int64_t most, int64_t *value,
                     Error *error) {
    const char *text = arguments->given[option];
    json_auto_t *number = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    return !text || json_whole(number, least, most, value) ||
           fail(error, ERROR_INPUT, "--%s: expected a whole number from %lld to %lld, got \"%s\"",
                option_table[option].name, (long long)least, (long long)most, text);
}

const nas_data *arguments_data(const Arguments *arguments) {
    return arguments->data.path ? &arguments->data : NULL;
}

ConfigRequest arguments_config(const Arguments *arguments) {
    return api_config(arguments->given[OPTION_CONFIG], (const char *const *)arguments->assignments);
}

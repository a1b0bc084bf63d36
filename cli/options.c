#include "cli/options.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>

const Option option_table[OPTION_COUNT] = {
    [OPTION_DATA] = {"data", "PATH", NULL,
                     "the data set: picture folders, NumPy arrays, a table, IDX or CIFAR files, or an archive"},
    [OPTION_OUT] = {"out", "DIR", NULL, "the folder for the results"},
    [OPTION_TIME] = {"time", "DURATION", "search.time", "the budget, final training included, such as 90s, 10m or 2h"},
    [OPTION_TRIALS] = {"trials", "N", "search.trials", "the most architectures to train"},
    [OPTION_WORKERS] = {"workers", "N", "oracle.workers",
                        "workers per MPI rank; by default one per GPU, else per core"},
    [OPTION_DRY_RUN] = {"dry-run", NULL, NULL, "print the settings and what they will cost, and write nothing"},
    [OPTION_RETRY_FAILED] = {"retry-failed", NULL, NULL, "run the folder's failed trials again"},
    [OPTION_FILES] = {"files", "DIR", NULL, "serve the file protocol in this folder"},
    [OPTION_ONCE] = {"once", NULL, NULL, "exit after one request by files"},
    [OPTION_STDIO] = {"stdio", NULL, NULL, "serve JSON Lines on stdin and stdout"},
    [OPTION_JSON] = {"json", NULL, NULL, "print JSON"},
    [OPTION_ARCHITECTURE] = {"architecture", "FILE", NULL, "check an architecture file, and find its genes"},
    [OPTION_START] = {"start", "N", NULL, "print TLBO's start population of N, a vector per line"},
    [OPTION_BENCH] = {"bench", NULL, NULL, "time training steps on random data"},
    [OPTION_FINAL] = {"final", NULL, NULL, "train as a finalist: with final.* and without data.limit"},
    [OPTION_THREADS] = {"threads", "N", NULL, "CPU threads; 1 by default, which repeats a search's trial exactly"},
    [OPTION_ONNX] = {"onnx", "FILE", NULL, "write an ONNX model"},
    [OPTION_C] = {"c", "DIR", NULL, "write an int8 model in C99"},
    [OPTION_PREFIX] = {"prefix", "NAME", NULL, "the name of the C model's files and symbols; model by default"},
    [OPTION_CSV] = {"csv", NULL, NULL, "print a row per trial"},
    [OPTION_HTML] = {"html", "FILE", NULL, "write the report as a web page"},
    [OPTION_WATCH] = {"watch", NULL, NULL, "refresh until the run ends"},
    [OPTION_TRIAL] = {"trial", "N", NULL, "print that trial's architecture file"},
    [OPTION_CONFIG] = {"config", "PRESET_OR_FILE", NULL, "default, mcu, modern, paper, or a JSON file of settings"},
    [OPTION_SET] = {"set", "KEY=VALUE", NULL, "change a setting; repeatable; VALUE is JSON, else text"},
    [OPTION_SEED] = {"seed", "N", "seed", "fix every random choice; 1 by default"},
    [OPTION_BACKEND] = {"backend", "auto|cpu|cudnn", "oracle.backend",
                        "where to train; auto takes the GPUs if they work"},
    [OPTION_HELP] = {"help", NULL, NULL, "print this help"},
    [OPTION_VERSION] = {"version", NULL, NULL, "print the version"},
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
    arguments->given[id] = value;
    return id != OPTION_SET || add_assignment(arguments, NULL, value, error);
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

ConfigRequest arguments_config(const Arguments *arguments, const char *folder) {
    return (ConfigRequest){arguments->given[OPTION_CONFIG], (const char *const *)arguments->assignments,
                           arguments->assignment_count, folder};
}

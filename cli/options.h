/* The commands' options. The same tables give the parser, --help, the man pages and the completion. */
#pragma once

#include "api/handles.h"

typedef enum {
    OPTION_END,
    OPTION_DATA,
    OPTION_OUT,
    OPTION_FROM,
    OPTION_TIME,
    OPTION_TRIALS,
    OPTION_WORKERS,
    OPTION_DRY_RUN,
    OPTION_RETRY_FAILED,
    OPTION_FILES,
    OPTION_ONCE,
    OPTION_STDIO,
    OPTION_JSON,
    OPTION_ARCHITECTURE,
    OPTION_START,
    OPTION_BENCH,
    OPTION_FINAL,
    OPTION_THREADS,
    OPTION_ONNX,
    OPTION_C,
    OPTION_LIBRARY,
    OPTION_TFLITE,
    OPTION_PREFIX,
    OPTION_RANGE,
    OPTION_CLASSES,
    OPTION_CSV,
    OPTION_CSV_FILE,
    OPTION_INT8,
    OPTION_HTML,
    OPTION_WATCH,
    OPTION_TRIAL,
    OPTION_CONFIG,
    OPTION_SET,
    OPTION_SEED,
    OPTION_BACKEND,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
} OptionId;

/* What a second, different value of an option does. */
typedef enum {
    REPEAT_REPLACES, /* with a warning; scripts override their own defaults in this way */
    REPEAT_REFUSED,  /* the user meant both, and half of it would give a wrong result */
    REPEAT_ADDS
} Repeat;

typedef struct {
    const char *name;
    const char *value;   /* its name in the help; NULL for a flag */
    const char *setting; /* the key that it sets, or NULL */
    const char *help;
    Repeat repeat;
} Option;

extern const Option option_table[OPTION_COUNT];

#define COMMON_OPTIONS OPTION_CONFIG, OPTION_SET, OPTION_SEED, OPTION_BACKEND, OPTION_HELP, OPTION_VERSION

typedef struct {
    const char *name, *summary;
    const char *usages[5]; /* each list ends with a zero */
    const char *description;
    OptionId options[OPTION_COUNT];
    int most_operands;
} Command;

typedef struct {
    const char *given[OPTION_COUNT]; /* the value, "" for a flag, or NULL */
    const char **operands;           /* both lists end with NULL */
    int operand_count;
    char **assignments; /* of --set, then of the options that are settings */
    size_t assignment_count;
    nas_data data;
} Arguments;

/* Free the arguments whatever this returns. */
bool arguments_parse(const Command *command, int count, char **words, Arguments *arguments, Error *error);
void arguments_free(Arguments *arguments);
/* Fails unless the option was given. */
bool arguments_need(const Arguments *arguments, OptionId option, Error *error);
/* Leaves `*value` alone if the option was not given. */
bool arguments_whole(const Arguments *arguments, OptionId option, int64_t least, int64_t most, int64_t *value,
                     Error *error);
/* NULL without --data. */
const nas_data *arguments_data(const Arguments *arguments);
ConfigRequest arguments_config(const Arguments *arguments);

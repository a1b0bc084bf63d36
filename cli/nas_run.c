#include "cli/program.h"

static const Command command = {
    .name = "nas-run",
    .summary = "search a data set for a small network, and train it",
    .usages = {"--data PATH --out DIR [--time DURATION] [--trials N] [OPTION...]"},
    .description =
        "Searches architectures within the limits, trains the best of a few sizes in full, and tests each once.\n"
        "On a folder that holds a run, it resumes that run. It uses every GPU or core, alone or under mpirun or srun.",
    .options = {OPTION_DATA, OPTION_OUT, OPTION_FROM, OPTION_TIME, OPTION_TRIALS, OPTION_WORKERS, OPTION_DRY_RUN,
                OPTION_RETRY_FAILED, COMMON_OPTIONS},
};

static bool run(const Arguments *arguments, Console *console, Error *error) {
    nas_search_options options = program_search_options(arguments, console);
    nas_error failure;
    return (options.dry_run || arguments_need(arguments, OPTION_OUT, error)) &&
           (nas_search(arguments_data(arguments), arguments->given[OPTION_OUT], &options, &failure) == 0 ||
            program_fail(&failure, error));
}

int main(int count, char **words) {
    return program_main(&command, count, words, run);
}

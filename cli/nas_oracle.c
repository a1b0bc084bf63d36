#include "api/master.h"
#include "cli/program.h"
#include "oracle/protocols/serve.h"

#include <unistd.h>

static const Command command = {
    .name = "nas-oracle",
    .summary = "screen and train the candidates of any optimizer",
    .usages = {"--data PATH --out DIR --files DIR [--once] [OPTION...]", "--data PATH --out DIR --stdio [OPTION...]"},
    .description = "Answers each candidate with its cost, by files in a folder or by JSON Lines on stdin and stdout.\n"
                   "Restarted on its folder, it answers from the journal what it has already trained.",
    .options = {OPTION_DATA, OPTION_OUT, OPTION_FILES, OPTION_ONCE, OPTION_STDIO, OPTION_WORKERS, OPTION_RETRY_FAILED,
                COMMON_OPTIONS},
};

static void tell_progress(void *master, const Oracle *oracle) {
    (void)oracle;
    master_tell_trials(master);
}

static bool serve(const Arguments *arguments, Master *master, Error *error) {
    Oracle *oracle = master->oracle;
    const char *folder = arguments->given[OPTION_FILES];
    Service service = {.oracle = oracle, .progress = tell_progress, .context = master};
    return (!folder || folder_create(folder, error)) &&
           oracle_start(oracle, arguments->given[OPTION_OUT], master->started_at, error) &&
           (!arguments->given[OPTION_RETRY_FAILED] || oracle_retry_failed(oracle, error)) &&
           (folder ? serve_files(&service, folder, arguments->given[OPTION_ONCE], error)
                   : serve_stream(&service, STDIN_FILENO, STDOUT_FILENO, error));
}

static bool run(const Arguments *arguments, Console *console, Error *error) {
    if (!arguments->given[OPTION_FILES] == !arguments->given[OPTION_STDIO])
        return fail(error, ERROR_INPUT, "give either --files DIR or --stdio; see --help");
    if (arguments->given[OPTION_ONCE] && !arguments->given[OPTION_FILES])
        return fail(error, ERROR_INPUT, "--once goes with --files");
    nas_search_options options = program_search_options(arguments, console);
    Master master = {0};
    bool ok = arguments_need(arguments, OPTION_OUT, error) &&
              master_open(&master, arguments_data(arguments), arguments->given[OPTION_OUT], &options, error) &&
              (!master.oracle || serve(arguments, &master, error));
    return master_close(&master, ok, error);
}

int main(int count, char **words) {
    return program_main(&command, count, words, run);
}

#include "cli/program.h"

#include "base/clock.h"
#include "cli/manual.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t interrupted;

static void note_signal(int number) {
    interrupted = number;
}

const volatile sig_atomic_t *program_catch_signals(void) {
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction before;
        sigaction(numbers[i], NULL, &before);
        if (numbers[i] != SIGHUP || before.sa_handler != SIG_IGN) /* nohup */
            sigaction(numbers[i], &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return &interrupted;
}

nas_search_options program_search_options(const Arguments *arguments, Console *console) {
    return (nas_search_options){
        .config = arguments->given[OPTION_CONFIG],
        .settings = (const char *const *)arguments->assignments,
        .from = arguments->given[OPTION_FROM],
        .retry_failed = arguments->given[OPTION_RETRY_FAILED] != NULL,
        .dry_run = arguments->given[OPTION_DRY_RUN] != NULL,
        .listener = {.hear = console_hear, .context = console, .stop = program_catch_signals()}};
}

bool program_fail(const nas_error *failure, Error *error) {
    ErrorKind kind = failure->status == 1 ? ERROR_FAILED : failure->status == 2 ? ERROR_INPUT : ERROR_INTERRUPTED;
    return fail(error, kind, "%s", failure->message);
}

/* A closed standard descriptor would be the next file's, and get our messages. */
static void fill_standard_descriptors(void) {
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

/* Where the system's LAPACK is OpenBLAS, loading it starts a thread for each core. Our matrices are far too small for
 * them, and they would spin on the workers' cores. Its build for OpenMP starts none, and shares our setting. */
static void stop_openblas_threads(void) {
    enum { OPENBLAS_OWN_THREADS = 1 };
    int (*threading)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "openblas_get_parallel");
    void (*set_threads)(int) = (void (*)(int))dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
    int (*end_threads)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "blas_thread_shutdown_");
    if (!threading || !set_threads || threading() != OPENBLAS_OWN_THREADS)
        return;
    set_threads(1);
    if (end_threads)
        end_threads();
}

static bool run(const Command *command, int count, char **words, Action action, Console *console, Error *error) {
    /* The build calls these two. */
    bool man_page = count == 2 && strcmp(words[1], "--print-man-page") == 0;
    if (man_page || (count == 2 && strcmp(words[1], "--print-completion") == 0)) {
        (man_page ? manual_print_man_page : manual_print_completion)(command);
        return true;
    }
    Arguments arguments;
    bool ok = arguments_parse(command, count, words, &arguments, error);
    if (ok && arguments.given[OPTION_HELP])
        manual_print_help(command);
    else if (ok && arguments.given[OPTION_VERSION])
        printf("%s %s\n", command->name, NAS_VERSION);
    else
        ok = ok && action(&arguments, console, error);
    arguments_free(&arguments);
    return ok;
}

int program_main(const Command *command, int count, char **words, Action action) {
    fill_standard_descriptors();
    stop_openblas_threads();
    Console console = {.shown_at = clock_seconds()};
    Error error = {ERROR_NONE, ""};
    bool ok = run(command, count, words, action, &console, &error) &&
              ((fflush(stdout) == 0 && !ferror(stdout)) || fail(&error, ERROR_FAILED, "cannot write to stdout"));
    console_end_progress(&console);
    json_decref(console.warnings);
    if (ok)
        return 0;
    console_hear(&console, NAS_NOTICE, path_format("%s: %s", command->name, error.message).text);
    return error_exit_status(&error);
}

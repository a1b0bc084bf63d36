/* What every command's main does: options, help, signals, and errors as exit statuses. */
#pragma once

#include "cli/console.h"
#include "cli/options.h"

#include <signal.h>

typedef bool (*Action)(const Arguments *arguments, Console *console, Error *error);

int program_main(const Command *command, int count, char **words, Action action);
/* From now on INT, TERM, HUP and Slurm's USR1 set the flag, and a closed pipe or a full quota is an error to handle. */
const volatile sig_atomic_t *program_catch_signals(void);
/* Catches the signals too, which then stop the search. */
nas_search_options program_search_options(const Arguments *arguments, Console *console);
/* Fails as a call of the library did. */
bool program_fail(const nas_error *failure, Error *error);

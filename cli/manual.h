/* A command's table as help, as a man page, and as bash completion, on stdout. */
#pragma once

#include "cli/options.h"

void manual_print_help(const Command *command);
void manual_print_man_page(const Command *command);
void manual_print_completion(const Command *command);

/* What a command says on stderr: notices, and progress as one live line on a terminal or plain lines in a log. */
#pragma once

#include "base/json.h"

/* Starts zeroed. */
typedef struct {
    bool live; /* a progress line is on the screen */
    double shown_at;
    json_t *warnings; /* those that it has shown */
} Console;

Notifier console_notifier(Console *console);
/* Whether progress would be shown now. A log takes a line every ten seconds, or after one for `news`. */
bool console_wants_progress(const Console *console, bool news);
void console_progress(Console *console, const char *format, ...) PRINTF_LIKE(2);
void console_end_progress(Console *console);

/* Writes a line of JSON to stdout. */
void print_json(const json_t *value);
/* Writes text and a newline to stdout, with nothing that a terminal would obey. */
void print_text(const char *text);

/* What a command says on stderr: notices, and progress as one live line on a terminal or plain lines in a log. */
#pragma once

#include "api/handles.h"

/* Starts zeroed. */
typedef struct {
    bool live;     /* a progress line is on the screen */
    bool has_news; /* that no line has shown yet */
    double shown_at;
    json_t *warnings; /* that its notifier has shown */
} Console;

/* For a nas_listener, with a console as its context. Results go to stdout. */
void console_hear(void *context, nas_message kind, const char *text);
Notifier console_notifier(Console *console);
void console_end_progress(Console *console);

/* Writes a line of JSON to stdout. */
void print_json(const json_t *value);
/* Writes text and a newline to stdout, with nothing that a terminal would obey. */
void print_text(const char *text);

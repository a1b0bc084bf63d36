#include "cli/console.h"

#include "base/clock.h"
#include "base/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool on_terminal(void) {
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

void console_end_progress(Console *console) {
    if (console->live)
        fputs("\r\033[K", stderr);
    console->live = false;
}

static void say(void *context, WarningKind kind, const char *line) {
    Console *console = context;
    warnings_hear(&console->warnings, kind, line);
    Buffer text = {0};
    text_add_printable(&text, line, strlen(line));
    console_end_progress(console);
    fprintf(stderr, "%s%s\n", kind == WARNING_NONE ? "" : "warning: ", buffer_text(&text));
    buffer_free(&text);
}

Notifier console_notifier(Console *console) {
    return (Notifier){.say = say, .context = console};
}

bool console_wants_progress(const Console *console, bool news) {
    double waited = clock_seconds() - console->shown_at;
    return waited >= 0.1 && (waited >= (news ? 1 : 10) || on_terminal());
}

void console_progress(Console *console, const char *format, ...) {
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    console->shown_at = clock_seconds();
    console->live = on_terminal();
    struct winsize size = {0};
    if (console->live)
        fprintf(stderr, "\r%.*s\033[K",
                ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1 : 79, line);
    else
        fprintf(stderr, "%s\n", line);
}

void print_json(const json_t *value) {
    Buffer line = {0};
    json_write(&line, value);
    puts(buffer_text(&line));
    buffer_free(&line);
}

void print_text(const char *text) {
    Buffer line = {0};
    text_add_printable(&line, text, strlen(text));
    puts(buffer_text(&line));
    buffer_free(&line);
}

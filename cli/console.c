#include "cli/console.h"

#include "base/clock.h"
#include "base/warnings.h"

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

/* A log takes a line every ten seconds, or after one for news. */
static void show_progress(Console *console, const char *line) {
    double waited = clock_seconds() - console->shown_at;
    if (waited < 0.1 || (waited < (console->has_news ? 1 : 10) && !on_terminal()))
        return;
    console->shown_at = clock_seconds();
    console->has_news = false;
    console->live = on_terminal();
    struct winsize size = {0};
    if (console->live)
        fprintf(stderr, "\r%.*s\033[K",
                ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col - 1 : 79, line);
    else
        fprintf(stderr, "%s\n", line);
}

static void print_line(FILE *file, const char *start, const char *text) {
    Buffer line = {0};
    text_add_printable(&line, text, strlen(text));
    fprintf(file, "%s%s\n", start, buffer_text(&line));
    buffer_free(&line);
}

void console_hear(void *context, nas_message kind, const char *text) {
    Console *console = context;
    console->has_news |= kind == NAS_NEW_BEST;
    if (kind == NAS_PROGRESS || kind == NAS_NEW_BEST) {
        show_progress(console, text);
        return;
    }
    console_end_progress(console);
    print_line(kind == NAS_RESULT ? stdout : stderr, kind == NAS_WARNING ? "warning: " : "", text);
    if (kind == NAS_RESULT)
        fflush(stdout);
}

static void say(void *context, WarningKind kind, const char *line) {
    Console *console = context;
    warnings_hear(&console->warnings, kind, line);
    console_hear(console, kind == WARNING_NONE ? NAS_NOTICE : NAS_WARNING, line);
}

Notifier console_notifier(Console *console) {
    return (Notifier){.say = say, .context = console};
}

void print_json(const json_t *value) {
    Buffer line = {0};
    json_write(&line, value);
    puts(buffer_text(&line));
    buffer_free(&line);
}

void print_text(const char *text) {
    print_line(stdout, "", text);
}

#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_cause(Error *error, const char *cause) {
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, ": %s", cause);
}

void error_set(Error *error, ErrorKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->kind = kind;
}

void error_set_errno(Error *error, ErrorKind kind, const char *format, ...) {
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    append_cause(error, strerror(number));
    bool disk_full = number == ENOSPC || number == EDQUOT || number == EFBIG;
    error->kind = disk_full ? ERROR_INTERRUPTED : number == ENOMEM ? ERROR_MEMORY : kind;
}

void error_add_place(Error *error, const char *format, ...) {
    Error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    append_cause(error, cause.message);
}

int error_exit_status(const Error *error) {
    return error->kind == ERROR_INPUT ? 2 : error->kind == ERROR_INTERRUPTED ? 75 : 1;
}

static __attribute__((format(printf, 3, 0))) void say(const Notifier *notifier, WarningKind kind, const char *format,
                                                      va_list arguments) {
    if (!notifier->say)
        return;
    char line[4096];
    vsnprintf(line, sizeof line, format, arguments);
    notifier->say(notifier->context, kind, line);
}

void notify(const Notifier *notifier, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(notifier, WARNING_NONE, format, arguments);
    va_end(arguments);
}

void notify_warning(const Notifier *notifier, WarningKind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(notifier, kind, format, arguments);
    va_end(arguments);
}

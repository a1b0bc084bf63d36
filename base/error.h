/* Errors that the caller owns, and notices that the caller prints. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef enum {
    ERROR_NONE,
    ERROR_FAILED,      /* the work could not be done */
    ERROR_INPUT,       /* bad usage, settings or files */
    ERROR_MEMORY,      /* host or device memory ran out, or would */
    ERROR_INTERRUPTED, /* a signal, a full disk or stopped workers; the run can be resumed */
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[2048]; /* "place: cause" */
} Error;

void error_set(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);
/* Appends errno's text. A full disk becomes ERROR_INTERRUPTED and ENOMEM becomes ERROR_MEMORY, whatever `kind` is. */
void error_set_errno(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);
/* Puts a place before the message that is already there. */
void error_add_place(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* 1 for a failure, 2 for bad input, 75 for what can be resumed. */
int error_exit_status(const Error *error);

/* The first three as expressions that are false, for `return fail(...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), false)
#define fail_at(...) (error_add_place(__VA_ARGS__), false)
#define fail_memory(error) fail(error, ERROR_MEMORY, "out of memory")

/* What a warning is about. base/warnings.c has the names that users see. */
typedef enum {
    WARNING_NONE,        /* a plain notice */
    WARNING_LEFT_OUT,    /* some of the data is not used */
    WARNING_READING,     /* the data may not have been read as it was meant */
    WARNING_LABELS,      /* a class or a value cannot be learnt or scored as it is */
    WARNING_LEAK,        /* the scores may be better than those on new data */
    WARNING_PRECISION,   /* an export loses something to int8 or to floats */
    WARNING_CHIP,        /* the model does not suit the chip */
    WARNING_WORKERS,     /* some are idle, slow or faulty */
    WARNING_STORED_WORK, /* a checkpoint or a model is lost, or cannot be saved */
    WARNING_USAGE,       /* an option or a setting does not do what it may seem to */
    WARNING_TRAINING,    /* a model had less training than it should */
} WarningKind;

/* Where a library sends what a user should hear. A zeroed one is silent. */
typedef struct {
    void (*say)(void *context, WarningKind kind, const char *line);
    void *context;
    const volatile sig_atomic_t *interrupted; /* optional: set once the user wants long work to stop */
} Notifier;

void notify(const Notifier *notifier, const char *format, ...) PRINTF_LIKE(2);
void notify_warning(const Notifier *notifier, WarningKind kind, const char *format, ...) PRINTF_LIKE(3);

/* A child process under a keeper, with pipes that never block. */
#pragma once

#include "base/files.h"

#include <sys/types.h>

enum { KEEPER_LIFELINE = 3 };

typedef struct {
    pid_t pid; /* the keeper's; 0 when there is no process */
    int input, output, errors;
    int lifeline;     /* readable once the child and all its descendants are gone */
    int input_reader; /* held, so that writing raises no SIGPIPE and unread input can be seen */
} Process;

/* Both lists end with NULL. `additions` are "NAME=value". `data` is a descriptor to pass on, or -1. */
bool process_start(const char *const *command, const char *const *additions, int data, Process *process, Error *error);
/* Whether some of its input is still in the pipe. */
bool process_left_input(const Process *process);
/* The processor time that the child has used; NaN where the system does not tell. */
double process_work_seconds(const Process *process);
void process_close_input(Process *process);
/* Gives it `patience_seconds` to end, kills it, and returns its wait status. Its output can still be read. */
int process_end(Process *process, double patience_seconds);
void process_release(Process *process);

/* Whether execvp would find a program of this name. */
bool process_can_run(const char *name, Error *error);
/* Runs a command that prints less than a pipe holds, and collects that. */
bool process_run(const char *const *command, double most_seconds, Buffer *output, Buffer *errors, int *status,
                 Error *error);
/* "exited with status 3", "was killed by signal 11 (Segmentation fault)" */
Path process_describe_end(int status);

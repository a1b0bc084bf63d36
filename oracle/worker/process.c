#include "oracle/worker/process.h"

#include "base/clock.h"
#include "base/machine.h"
#include "oracle/worker/environment.h"
#include "run/status.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_DESCRIPTORS = WORKER_DATA_DESCRIPTOR + 1 };

static size_t list_length(const char *const *list) {
    size_t length = 0;
    while (list[length])
        length++;
    return length;
}

/* Returns an errno. The keeper leads its own process group, so that Ctrl-C, or a kill of our group, passes it by. */
static int spawn(const char **arguments, const char **environment, const int sources[CHILD_DESCRIPTORS], pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    int copies[CHILD_DESCRIPTORS], failure = 0;
    for (int i = 0; i < CHILD_DESCRIPTORS; i++) {
        /* Copies lie above all targets, so no move overwrites the source of a later one. */
        copies[i] = sources[i] < 0 ? -1 : fcntl(sources[i], F_DUPFD_CLOEXEC, CHILD_DESCRIPTORS);
        if (sources[i] >= 0 && copies[i] < 0)
            failure = errno;
        if (copies[i] < 0)
            posix_spawn_file_actions_addclose(&actions, i);
        else
            posix_spawn_file_actions_adddup2(&actions, copies[i], i);
    }
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    if (!failure)
        failure =
            posix_spawn(pid, arguments[0], &actions, &attributes, (char *const *)arguments, (char *const *)environment);
    for (int i = 0; i < CHILD_DESCRIPTORS; i++)
        if (copies[i] >= 0)
            close(copies[i]);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static void close_once(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static void close_all(Process *process) {
    int *descriptors[] = {&process->input, &process->output, &process->errors, &process->lifeline,
                          &process->input_reader};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        close_once(descriptors[i]);
    process->pid = 0;
}

static int connect_and_spawn(const char **arguments, const char **environment, int data, Process *process) {
    int in[2] = {-1, -1}, out[2] = {-1, -1}, err[2] = {-1, -1}, life[2] = {-1, -1};
    bool piped = pipe2(in, O_CLOEXEC) == 0 && pipe2(out, O_CLOEXEC) == 0 && pipe2(err, O_CLOEXEC) == 0 &&
                 socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, life) == 0 &&
                 fcntl(in[1], F_SETFL, O_NONBLOCK) == 0 && fcntl(out[0], F_SETFL, O_NONBLOCK) == 0 &&
                 fcntl(err[0], F_SETFL, O_NONBLOCK) == 0;
    *process =
        (Process){.input = in[1], .output = out[0], .errors = err[0], .lifeline = life[0], .input_reader = in[0]};
    int failure =
        piped ? spawn(arguments, environment, (int[]){in[0], out[1], err[1], life[1], data}, &process->pid) : errno;
    close_once(&out[1]);
    close_once(&err[1]);
    close_once(&life[1]);
    if (failure)
        close_all(process);
    return failure;
}

bool process_start(const char *const *command, const char *const *additions, int data, Process *process, Error *error) {
    Path keeper;
    if (!machine_find_helper("nas-keeper", &keeper, error))
        return false;
    size_t count = list_length(command);
    const char **arguments = calloc(count + 2, sizeof *arguments), **environment = environment_for_child(additions);
    int failure = ENOMEM;
    if (arguments && environment) {
        arguments[0] = keeper.text;
        memcpy(arguments + 1, command, count * sizeof *arguments);
        failure = connect_and_spawn(arguments, environment, data, process);
    }
    free(arguments);
    free(environment);
    errno = failure;
    return !failure || fail_errno(error, ERROR_FAILED, "cannot start %s", command[0]);
}

bool process_left_input(const Process *process) {
    int bytes = 0;
    return ioctl(process->input_reader, FIONREAD, &bytes) == 0 && bytes > 0;
}

void process_close_input(Process *process) {
    close_once(&process->input);
}

double process_work_seconds(const Process *process) {
    Buffer children = {0};
    Path path = path_format("/proc/%d/task/%d/children", (int)process->pid, (int)process->pid);
    bool listed = file_read(path.text, 1 << 16, &children, &(Error){0});
    pid_t child = (pid_t)strtol(buffer_text(&children), NULL, 10);
    buffer_free(&children);
    clockid_t clock;
    struct timespec used;
    if (!child || clock_getcpuclockid(child, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return listed ? 0 : NAN;
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

/* Neither a child that somebody has stopped could end, nor its keeper. The keeper is told to go on, and tells the
 * child. */
static bool ends_within(const Process *process, double seconds) {
    const double spell_seconds = 0.05;
    double deadline = clock_seconds() + seconds;
    struct pollfd lifeline = {process->lifeline, POLLIN, 0};
    for (;; kill(process->pid, SIGCONT)) {
        struct timespec span = clock_span(fmin(deadline - clock_seconds(), spell_seconds));
        int ready = ppoll(&lifeline, 1, &span, NULL);
        if (ready > 0 || (!ready && clock_seconds() >= deadline))
            return ready > 0;
    }
}

int process_end(Process *process, double patience_seconds) {
    /* A process stuck in a driver or a dead mount cannot be killed, and must not hold up the rank. */
    const double most_dying_seconds = 5;
    if (!ends_within(process, patience_seconds))
        shutdown(process->lifeline, SHUT_WR);
    int status = W_EXITCODE(0, SIGKILL), reported;
    if (ends_within(process, most_dying_seconds) &&
        read(process->lifeline, &reported, sizeof reported) == sizeof reported)
        status = reported;
    kill(process->pid, SIGKILL);
    while (waitpid(process->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    return status;
}

void process_release(Process *process) {
    if (process->pid)
        close_all(process);
}

bool process_can_run(const char *name, Error *error) {
    if (strchr(name, '/'))
        return (access(name, X_OK) == 0 && !path_is_folder(name)) ||
               fail_errno(error, ERROR_INPUT, "cannot run %s", name);
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        int length = (int)strcspn(at, ":");
        Path path = path_format("%.*s%s%s", length, at, length ? "/" : "", name);
        if (access(path.text, X_OK) == 0 && !path_is_folder(path.text))
            return true;
        at += length;
        if (!*at)
            return fail(error, ERROR_INPUT, "no program \"%s\" on PATH", name);
    }
}

static void drain(int descriptor, Buffer *into) {
    char chunk[4096];
    for (ssize_t got; (got = read(descriptor, chunk, sizeof chunk)) > 0;)
        buffer_add(into, chunk, (size_t)got);
}

bool process_run(const char *const *command, double most_seconds, Buffer *output, Buffer *errors, int *status,
                 Error *error) {
    Process process;
    if (!process_start(command, (const char *const[]){NULL}, -1, &process, error))
        return false;
    process_close_input(&process);
    *status = process_end(&process, most_seconds);
    drain(process.output, output);
    drain(process.errors, errors);
    process_release(&process);
    return true;
}

Path process_describe_end(int status) {
    if (WIFSIGNALED(status))
        return path_format("was killed by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));
    return path_format("exited with status %d", WEXITSTATUS(status));
}

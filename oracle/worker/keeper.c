/* nas-keeper COMMAND...: runs a worker, and sees to it that neither the worker nor any descendant outlives the run.
 *
 * A rank that is killed cannot clean up, and PR_SET_PDEATHSIG reaches only a direct child. So this process stands
 * between them: it adopts all orphans, and kills them when the worker ends or the lifeline to the rank closes.
 * It then writes the worker's wait status to the lifeline. */
#include "oracle/worker/process.h"
#include "run/status.h"

#include <dirent.h>
#include <errno.h>
#include <linux/oom.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static void each_number_in(const char *folder, void (*visit)(int number, int listing)) {
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (struct dirent *entry; (entry = readdir(entries));)
        visit((int)strtol(entry->d_name, NULL, 10), dirfd(entries));
    closedir(entries);
}

static void close_if_stray(int descriptor, int listing) {
    if (descriptor > WORKER_DATA_DESCRIPTOR && descriptor != listing)
        close(descriptor);
}

static void kill_if_child(int pid, int listing) {
    (void)listing;
    char status[512] = "";
    FILE *file = pid > 0 ? fopen(path_format("/proc/%d/stat", pid).text, "re") : NULL;
    if (!file)
        return;
    const char *name_end = fread(status, 1, sizeof status - 1, file) ? strrchr(status, ')') : NULL;
    fclose(file);
    if (name_end && strtol(name_end + strlen(") S"), NULL, 10) == getpid())
        kill(pid, SIGKILL);
}

static void kill_descendants(void) {
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;)
        if (!reaped) {
            each_number_in("/proc", kill_if_child);
            usleep(1000);
        }
}

/* When memory runs out the kernel then kills a worker, which costs a trial, and not a rank, which ends the job. */
static void go_first_for_memory(void) {
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (!score)
        return;
    fprintf(score, "%d", OOM_SCORE_ADJ_MAX);
    fclose(score);
}

static void become_worker(char **command, pid_t keeper) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(KEEPER_LIFELINE);
    go_first_for_memory();
    if (getppid() == keeper)
        execvp(command[0], command);
    fprintf(stderr, "cannot run %s: %s\n", command[0], strerror(errno));
    _exit(127);
}

/* A worker that runs gets no SIGCONT: it would cancel the stop with which a debugger or a leak checker attaches. */
static void wake_if_stopped(pid_t worker) {
    siginfo_t stopped = {0};
    if (waitid(P_PID, (id_t)worker, &stopped, WSTOPPED | WNOHANG) == 0 && stopped.si_pid == worker)
        kill(0, SIGCONT);
}

/* Passes signals on, so that the worker can save its state. However it then ends, the signal counts as the cause. */
static int watch(pid_t worker, int signals) {
    int passed_on = 0;
    struct pollfd watched[] = {{KEEPER_LIFELINE, POLLIN, 0}, {signals, POLLIN, 0}};
    for (;;) {
        struct signalfd_siginfo received;
        poll(watched, 2, -1);
        if (watched[0].revents)
            return W_EXITCODE(0, SIGKILL);
        if (!watched[1].revents || read(signals, &received, sizeof received) != sizeof received)
            continue;
        if (received.ssi_signo == SIGCONT) {
            wake_if_stopped(worker);
        } else if (received.ssi_signo != SIGCHLD) {
            passed_on = (int)received.ssi_signo;
            kill(worker, passed_on);
        }
        int status;
        for (pid_t reaped; (reaped = waitpid(-1, &status, WNOHANG)) > 0;)
            if (reaped == worker)
                return passed_on ? W_EXITCODE(0, passed_on) : status;
    }
}

int main(int count, char **arguments) {
    if (count < 2) {
        fputs("nas-keeper is started by the oracle\n", stderr);
        return 2;
    }
    each_number_in("/proc/self/fd", close_if_stray);
    /* Slurm's warning reaches every process of a job, and is meant for the ranks. */
    signal(SIGUSR1, SIG_IGN);
    sigset_t watched;
    sigemptyset(&watched);
    const int numbers[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGCONT};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&watched, numbers[i]);
    sigprocmask(SIG_BLOCK, &watched, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    pid_t keeper = getpid(), worker = fork();
    if (worker == 0)
        become_worker(arguments + 1, keeper);
    int signals = signalfd(-1, &watched, SFD_CLOEXEC);
    if (worker < 0 || signals < 0)
        perror("cannot start a worker");
    int status = worker < 0 || signals < 0 ? W_EXITCODE(127, 0) : watch(worker, signals);
    kill_descendants();
    return write(KEEPER_LIFELINE, &status, sizeof status) != sizeof status;
}

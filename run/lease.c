#include "run/lease.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/machine.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BEAT_SECONDS = 1, SILENCE_SECONDS = 10, ATTEMPTS = 5 };

struct Lease {
    Path folder, path;
    long generation;
    int descriptor;
    json_t *holder;
    double checked_at;
    pthread_t heart;
    pthread_mutex_t mutex;
    pthread_cond_t woken;
    bool released;
};

static Path lock_path(const char *folder, long generation) {
    return path_format("%s/lock.%ld", folder, generation);
}

static Path read_small(const char *path) {
    Buffer content = {0};
    Error ignored;
    file_read(path, PATH_MAX, &content, &ignored);
    Path text = path_format("%s", buffer_text(&content));
    buffer_free(&content);
    return text;
}

/* Process numbers mean the same to two processes only if this does. */
static Path process_realm(void) {
    struct stat namespace = {0};
    stat("/proc/self/ns/pid", &namespace);
    return path_format("%.36s/%lu", read_small("/proc/sys/kernel/random/boot_id").text,
                       (unsigned long)namespace.st_ino);
}

/* Tells a process from a later one with its number. 0 if it is dead, and -1 if it lives but is hidden from us. */
static long long process_birth(long long pid) {
    Path status = read_small(path_format("/proc/%lld/stat", pid).text);
    const char *field = strrchr(status.text, ')');
    if (!field)
        return kill((pid_t)pid, 0) == 0 || errno == EPERM ? -1 : 0;
    if (field[2] == 'Z' || field[2] == 'X')
        return 0;
    for (int skipped = 0; field && skipped < 20; skipped++)
        field = strchr(field + 1, ' ');
    return field ? strtoll(field, NULL, 10) + 1 : -1;
}

static long newest_generation(const char *folder) {
    long newest = 0;
    DIR *entries = opendir(folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        char *end = entry->d_name;
        long generation = strncmp(entry->d_name, "lock.", 5) == 0 ? strtol(entry->d_name + 5, &end, 10) : 0;
        if (generation > newest && generation < LONG_MAX && !*end)
            newest = generation;
    }
    if (entries)
        closedir(entries);
    return newest;
}

/* Each read opens the file anew, which is what makes NFS fetch it again. */
static bool keeps_beating(const char *path, const char *first_seen) {
    for (double end = clock_seconds() + SILENCE_SECONDS; clock_seconds() < end && path_exists(path); clock_sleep(0.1))
        if (strcmp(read_small(path).text, first_seen) != 0)
            return path_exists(path);
    return false;
}

/* As process_birth, and -1 too if the holder is on another machine. */
static long long holder_birth(const json_t *holder) {
    long long pid = json_get_integer(holder, "pid");
    return pid > 0 && strcmp(json_get_text(holder, "realm"), process_realm().text) == 0 ? process_birth(pid) : -1;
}

bool lease_is_held(const char *folder) {
    Path path = lock_path(folder, newest_generation(folder));
    json_auto_t *holder = json_loads(read_small(path.text).text, 0, NULL);
    long long birth = holder_birth(holder);
    struct stat status;
    if (birth >= 0)
        return birth && birth == json_get_integer(holder, "birth");
    /* File servers cache times, and clocks differ. */
    return stat(path.text, &status) == 0 && difftime(time(NULL), status.st_mtime) < 6 * SILENCE_SECONDS;
}

static bool holder_is_gone(const char *folder, long generation, const Notifier *notifier, Error *error) {
    Path path = lock_path(folder, generation), content = read_small(path.text);
    json_auto_t *holder = json_loads(content.text, 0, NULL);
    long long pid = json_get_integer(holder, "pid"), birth = holder_birth(holder);
    if (birth < 0)
        notify(notifier, "%s is locked; watching up to %d s for a sign of life", folder, SILENCE_SECONDS);
    if (birth < 0 ? !keeps_beating(path.text, content.text) : !birth || birth != json_get_integer(holder, "birth"))
        return true;
    return fail(error, ERROR_INPUT, "%s is in use by another run (process %lld on %s)", folder, pid,
                json_get_text(holder, "host"));
}

static bool beat(Lease *lease) {
    json_t *count = json_object_get(lease->holder, "beat");
    json_integer_set(count, json_integer_value(count) + 1);
    Buffer text = {0};
    json_write(&text, lease->holder);
    bool ok =
        pwrite(lease->descriptor, text.bytes, text.size, 0) == (ssize_t)text.size && fdatasync(lease->descriptor) == 0;
    buffer_free(&text);
    return ok;
}

static void *keep_beating(void *argument) {
    Lease *lease = argument;
    pthread_mutex_lock(&lease->mutex);
    while (!lease->released) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += BEAT_SECONDS;
        if (pthread_cond_timedwait(&lease->woken, &lease->mutex, &until) == ETIMEDOUT)
            beat(lease);
    }
    pthread_mutex_unlock(&lease->mutex);
    return NULL;
}

static bool create_next_lock(Lease *lease, const Notifier *notifier, Error *error) {
    const char *folder = lease->folder.text;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        long newest = newest_generation(folder);
        if (newest && !holder_is_gone(folder, newest, notifier, error))
            return false;
        if (newest_generation(folder) != newest)
            continue;
        lease->generation = newest + 1;
        lease->path = lock_path(folder, lease->generation);
        lease->descriptor = open(lease->path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (lease->descriptor >= 0) {
            unlink(lock_path(folder, newest).text);
            return true;
        }
        if (errno != EEXIST)
            return fail_errno(error, ERROR_INPUT, "cannot write in %s", folder);
    }
    return fail(error, ERROR_INPUT, "%s is in use by another run", folder);
}

static bool start_heart(Lease *lease, Error *error) {
    errno = ENOSPC; /* what a short write means */
    if (!beat(lease))
        return fail_errno(error, ERROR_FAILED, "cannot write %s", lease->path.text);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(&lease->heart, NULL, keep_beating, lease);
    bool started = !errno || fail_errno(error, ERROR_FAILED, "cannot start a thread");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static bool is_ours(const Lease *lease) {
    struct stat ours, named;
    return fstat(lease->descriptor, &ours) == 0 && stat(lease->path.text, &named) == 0 && ours.st_ino == named.st_ino &&
           !path_exists(lock_path(lease->folder.text, lease->generation + 1).text);
}

static void discard(Lease *lease) {
    if (lease->descriptor >= 0) {
        bool ours = is_ours(lease);
        close(lease->descriptor);
        if (ours)
            unlink(lease->path.text);
    }
    json_decref(lease->holder);
    free(lease);
}

Lease *lease_take(const char *folder, const Notifier *notifier, Error *error) {
    Lease *lease = malloc(sizeof *lease);
    if (!lease) {
        (void)fail_memory(error);
        return NULL;
    }
    *lease = (Lease){.folder = path_format("%s", folder),
                     .descriptor = -1,
                     .mutex = PTHREAD_MUTEX_INITIALIZER,
                     .woken = PTHREAD_COND_INITIALIZER};
    lease->holder = json_pack("{so si sI ss si}", "host", json_from_text(machine_name().text), "pid", (int)getpid(),
                              "birth", process_birth(getpid()), "realm", process_realm().text, "beat", 0);
    if (create_next_lock(lease, notifier, error) && start_heart(lease, error))
        return lease;
    discard(lease);
    return NULL;
}

bool lease_check(Lease *lease, Error *error) {
    /* A takeover needs SILENCE_SECONDS without a beat, so a look that is younger than one beat still holds. */
    double now = clock_seconds();
    if (now - lease->checked_at < BEAT_SECONDS)
        return true;
    if (!is_ours(lease))
        return fail(error, ERROR_FAILED, "%s is gone: another run has taken over the folder, or it was removed",
                    lease->path.text);
    lease->checked_at = now;
    return true;
}

void lease_release(Lease *lease) {
    if (!lease)
        return;
    pthread_mutex_lock(&lease->mutex);
    lease->released = true;
    pthread_cond_signal(&lease->woken);
    pthread_mutex_unlock(&lease->mutex);
    pthread_join(lease->heart, NULL);
    discard(lease);
}

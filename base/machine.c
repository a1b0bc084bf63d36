#include "base/machine.h"

#include "base/text.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Buffer read_or_empty(const char *path) {
    Buffer content = {0};
    Error ignored;
    if (!file_read(path, 1 << 20, &content, &ignored))
        buffer_free(&content);
    return content;
}

/* A limit file holds a number, a quota and its period, or "max". */
static double read_limit(const char *folder, const char *name) {
    Buffer content = read_or_empty(path_join(folder, name).text);
    char *end;
    double limit = text_to_number(buffer_text(&content), &end), period = text_to_number(end, NULL);
    buffer_free(&content);
    return limit <= 0 ? INFINITY : period > 0 ? limit / period : limit;
}

/* The lowest limit from our cgroup up to the root. `marker` precedes the group's path in /proc/self/cgroup. */
static double cgroup_limit(const char *marker, const char *mount, const char *name) {
    Buffer groups = read_or_empty("/proc/self/cgroup");
    const char *group = strstr(buffer_text(&groups), marker);
    group = group ? group + strlen(marker) : "";
    Path folder = path_format("%s%.*s", mount, (int)strcspn(group, "\n"), group);
    buffer_free(&groups);
    double lowest = INFINITY;
    for (; strlen(folder.text) >= strlen(mount); *strrchr(folder.text, '/') = '\0')
        lowest = fmin(lowest, read_limit(folder.text, name));
    return lowest;
}

int machine_cores(int cores[MACHINE_MOST_CORES]) {
    cpu_set_t mask;
    int count = 0;
    cores[0] = 0;
    if (sched_getaffinity(0, sizeof mask, &mask) != 0)
        return 1;
    double quota = ceil(cgroup_limit("0::", "/sys/fs/cgroup", "cpu.max"));
    for (int core = 0; core < MACHINE_MOST_CORES && count < quota; core++)
        if (CPU_ISSET(core, &mask))
            cores[count++] = core;
    return count ? count : 1;
}

int machine_core_count(void) {
    int cores[MACHINE_MOST_CORES];
    return machine_cores(cores);
}

int64_t machine_memory_bytes(void) {
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    bytes = fmin(bytes, cgroup_limit("0::", "/sys/fs/cgroup", "memory.max"));
    return (int64_t)fmin(bytes, cgroup_limit(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"));
}

int64_t machine_memory_kills(void) {
    Buffer counters = read_or_empty("/proc/vmstat");
    const char *line = strstr(buffer_text(&counters), "oom_kill ");
    int64_t kills = line ? strtoll(line + strlen("oom_kill "), NULL, 10) : 0;
    buffer_free(&counters);
    return kills;
}

Path machine_name(void) {
    const char *node = getenv("SLURMD_NODENAME");
    Path name = path_format("%s", node ? node : "");
    if (!node)
        gethostname(name.text, PATH_MAX);
    return name;
}

int machine_variable(const char *name) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

bool machine_find_helper(const char *name, Path *path, Error *error) {
    static const char anchor = 0;
    Dl_info ignored;
    struct link_map *object = NULL;
    dladdr1(&anchor, &ignored, (void **)&object, RTLD_DL_LINKMAP);
    Path self;
    if (!realpath(object && object->l_name[0] ? object->l_name : "/proc/self/exe", self.text))
        return fail_errno(error, ERROR_FAILED, "cannot find the running program");
    const char *folder = dirname(self.text);
    *path = path_format("%s/../libexec/%s", folder, name);
    Path multiarch = path_format("%s/../../libexec/%s", folder, name);
    if (!path_exists(path->text) && path_exists(multiarch.text))
        *path = multiarch;
    return path_exists(path->text) || fail(error, ERROR_FAILED, "%s is missing", path->text);
}

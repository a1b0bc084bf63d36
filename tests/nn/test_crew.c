#include "base/files.h"
#include "nn/cpu/crew.h"
#include "tests/support/check.h"

#include <dirent.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MEMBERS = 4, STAGES = 2000 };

typedef struct {
    int stages, runs[MEMBERS], faults;
} Tally;

static void run_piece(void *context, int piece) {
    ((Tally *)context)->runs[piece]++;
}

static bool end_stage(void *context) {
    Tally *tally = context;
    tally->stages++;
    for (int piece = 0; piece < MEMBERS; piece++)
        tally->faults += tally->runs[piece] != tally->stages;
    return tally->stages < STAGES;
}

static void assert_runs_each_piece_once(Crew *crew) {
    Tally tally = {0};
    crew_run(crew, (Stages){.run_piece = run_piece, .end_stage = end_stage, .context = &tally});
    assert_int_equal(tally.stages, STAGES);
    assert_int_equal(tally.faults, 0);
}

TEST(each_piece_runs_once_in_each_stage) {
    Crew *crew = crew_create(MEMBERS);
    for (int call = 0; call < 10; call++)
        assert_runs_each_piece_once(crew);
    crew_destroy(crew);
}

static sem_t held, released;

static void hold(int number) {
    (void)number;
    sem_post(&held);
    sem_wait(&released);
}

static bool is_awake(long thread) {
    char text[256] = "";
    int file = open(path_format("/proc/self/task/%ld/stat", thread).text, O_RDONLY);
    bool asleep = read(file, text, sizeof text - 1) > 0 && strstr(text, ") S ");
    close(file);
    return !asleep;
}

static bool hold_thread(long thread) {
    return syscall(SYS_tgkill, getpid(), thread, SIGUSR1) == 0 && sem_wait(&held) == 0;
}

static int count_other_threads(bool (*counts)(long thread)) {
    int count = 0;
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; threads && (entry = readdir(threads));) {
        long id = strtol(entry->d_name, NULL, 10);
        count += id && id != getpid() && counts(id);
    }
    if (threads)
        closedir(threads);
    return count;
}

/* With a barrier this would never end, hence the alarm. */
TEST(nobody_waits_for_a_thread_that_does_not_get_to_run) {
    sem_init(&held, 0, 0);
    sem_init(&released, 0, 0);
    Crew *crew = crew_create(MEMBERS);
    alarm(120);
    /* A thread that is still starting may have one of the C library's locks. */
    for (int calm = 0; calm < 3; usleep(10000))
        calm = count_other_threads(is_awake) ? 0 : calm + 1;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = hold}, NULL);
    int count = count_other_threads(hold_thread);
    assert_true(count >= MEMBERS - 1);
    assert_runs_each_piece_once(crew);
    while (count--)
        sem_post(&released);
    crew_destroy(crew);
    alarm(0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(nobody_waits_for_a_thread_that_does_not_get_to_run),
                                       cmocka_unit_test(each_piece_runs_once_in_each_stage)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "nn/cpu/crew.h"
#include "tests/support/check.h"

#include <dirent.h>
#include <semaphore.h>
#include <stdlib.h>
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

static int hold_other_threads(void) {
    int count = 0;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = hold}, NULL);
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *entry; threads && (entry = readdir(threads));) {
        long id = strtol(entry->d_name, NULL, 10);
        if (id && id != getpid() && syscall(SYS_tgkill, getpid(), id, SIGUSR1) == 0)
            count += sem_wait(&held) == 0;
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
    int count = hold_other_threads();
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

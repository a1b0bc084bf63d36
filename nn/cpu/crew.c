#include "nn/cpu/crew.h"

#include "base/clock.h"
#include "nn/cpu/isa.h"

#include <limits.h>
#include <linux/futex.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A few times what it takes to wake a thread, and far less than the scheduler lets one run. */
#define SPIN_SECONDS 2e-4
enum { CACHE_LINE_BYTES = 64 };

typedef struct {
    _Alignas(CACHE_LINE_BYTES) atomic_bool open; /* its piece of this stage has not been begun */
    Crew *crew;
    pthread_t thread;
    bool started;
} Member;

struct Crew {
    Stages stages;
    int size;
    pid_t process; /* a forked child has none of its threads */
    atomic_bool working, dismissed;
    atomic_int unfinished, sleepers;
    atomic_uint news; /* counts what a member may be waiting for */
    Member members[];
};

static void announce(Crew *crew) {
    crew->news++;
    if (crew->sleepers)
        syscall(SYS_futex, &crew->news, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static void await_news(Crew *crew, unsigned seen) {
    for (double end = clock_seconds() + SPIN_SECONDS; clock_seconds() < end;)
        if (crew->news != seen)
            return;
    crew->sleepers++;
    syscall(SYS_futex, &crew->news, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
    crew->sleepers--;
}

static void open_stage(Crew *crew) {
    crew->unfinished = crew->size;
    for (int piece = 0; piece < crew->size; piece++)
        crew->members[piece].open = true;
    announce(crew);
}

static void do_piece(Crew *crew, int piece) {
    crew->stages.run_piece(crew->stages.context, piece);
    if (--crew->unfinished)
        return;
    if (crew->stages.end_stage(crew->stages.context)) {
        open_stage(crew);
    } else {
        crew->working = false;
        announce(crew);
    }
}

/* Its own comes first, since that piece's memory is in its cache. */
static bool take_a_piece(Crew *crew, int own) {
    for (int i = 0; i < crew->size; i++) {
        int piece = (own + i) % crew->size;
        if (crew->members[piece].open && atomic_exchange(&crew->members[piece].open, false)) {
            do_piece(crew, piece);
            return true;
        }
    }
    return false;
}

static void work(Crew *crew, int own) {
    int threads = omp_get_max_threads();
    omp_set_num_threads(1); /* for oneDNN */
    unsigned float_mode = denormals_flush();
    for (unsigned seen = crew->news; own ? !crew->dismissed : crew->working; seen = crew->news)
        if (!take_a_piece(crew, own))
            await_news(crew, seen);
    denormals_restore(float_mode);
    omp_set_num_threads(threads);
}

static void *help(void *context) {
    Member *member = context;
    work(member->crew, (int)(member - member->crew->members));
    return NULL;
}

/* The others take the pieces of a thread that could not be started. */
Crew *crew_create(int members) {
    Crew *crew = aligned_alloc(CACHE_LINE_BYTES, sizeof *crew + (size_t)members * sizeof(Member));
    if (!crew)
        return NULL;
    *crew = (Crew){.size = members, .process = getpid()};
    for (int i = 0; i < members; i++)
        crew->members[i] = (Member){.crew = crew};
    for (Member *member = crew->members + 1; member < crew->members + members; member++)
        member->started = pthread_create(&member->thread, NULL, help, member) == 0;
    return crew;
}

void crew_run(Crew *crew, Stages stages) {
    crew->stages = stages;
    crew->working = true;
    open_stage(crew);
    work(crew, 0);
}

void crew_destroy(Crew *crew) {
    if (!crew)
        return;
    crew->dismissed = true;
    announce(crew);
    for (int i = 0; i < crew->size; i++)
        if (crew->members[i].started && crew->process == getpid())
            pthread_join(crew->members[i].thread, NULL);
    free(crew);
}

/* Threads that work through a series of stages, each of which has as many pieces as the crew has members.
 *
 * There is no barrier. A member takes its own piece and then any that nobody has begun, and whoever ends a stage's last
 * piece opens the next stage. So nobody waits for a thread that merely has no core at the moment, and on a busy machine
 * the one that has a core does all the work. What a piece computes must not depend on who takes it. */
#pragma once

#include <stdbool.h>

typedef struct Crew Crew;

typedef struct {
    void (*run_piece)(void *context, int piece);
    /* Runs alone after each stage. Returns whether another follows. */
    bool (*end_stage)(void *context);
    void *context;
} Stages;

/* The caller counts as a member. NULL if memory ran out. */
Crew *crew_create(int members);
/* Returns when the last stage has ended. Both functions see denormal floats as zero, and one thread of OpenMP. */
void crew_run(Crew *crew, Stages stages);
/* Accepts NULL. */
void crew_destroy(Crew *crew);

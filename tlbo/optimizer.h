/* Optimizers on real vectors. The caller owns the loop: it asks for candidates and tells their scores. */
#pragma once

#include "base/error.h"
#include "base/random.h"
#include "tlbo/point.h"

/* Any candidate that was measured beats any that was not; then the higher level wins, and then the lower cost. */
typedef struct {
    double cost;
    bool measured;
    int level; /* 0 for a candidate's first evaluation, and one more for each longer one that it earned */
} Score;

static inline bool score_beats(Score a, Score b) {
    return a.measured != b.measured ? a.measured : a.level != b.level ? a.level > b.level : a.cost < b.cost;
}

typedef struct {
    size_t dimensions;
    size_t pinned;       /* the last so many genes each have a meaning of their own, so no move takes them elsewhere */
    double lower, upper; /* every gene lies in [lower, upper) */
    uint64_t seed;
    size_t population;
    int64_t cycles;      /* negative for no end */
    const double *seeds; /* `seed_count` vectors to start from; copied */
    size_t seed_count;
    /* Draws a feasible vector. NULL if all are feasible. */
    void (*draw_feasible)(void *context, Random *random, double *genes);
    /* For `guided`, which needs all three. */
    void (*split)(void *context, size_t at, double gene, Gene *fields);
    double (*join)(void *context, size_t at, const Gene *fields);
    Inspection (*inspect)(void *context, const double *genes);
    void *context;
} Problem;

typedef enum {
    ASK_READY, /* here is a candidate */
    ASK_WAIT,  /* tell first */
    ASK_DONE
} Ask;

typedef struct Optimizer Optimizer;

/* An optimizer's state starts with this table. */
struct Optimizer {
    /* Whether it hands out stages, to be taken whole, rather than a candidate whenever it is asked. */
    bool staged;
    /* Tickets count up by one. */
    Ask (*ask)(Optimizer *optimizer, double *genes, uint64_t *ticket);
    /* In any order. Returns false, and changes nothing, for a ticket that is not open. */
    bool (*tell)(Optimizer *optimizer, uint64_t ticket, Score score);
    void (*destroy)(Optimizer *optimizer);
    /* Takes in a result that has no ticket: one from an earlier process, or a longer evaluation of a known vector.
     * NULL if the optimizer goes by tickets alone, and resumes by being run again. */
    void (*recall)(Optimizer *optimizer, const double *genes, Score score);
};

/* The paper's method: the start population, then a teacher and a learner stage in each cycle. */
Optimizer *tlbo_create(const Problem *problem, Error *error);
/* The seeds, then feasible vectors at random: as many as TLBO proposes with this population and these cycles. */
Optimizer *random_search_create(const Problem *problem, Error *error);

/* TLBO's moves, screened and then ranked by a model of the results. It never waits, proposes only what is feasible
 * and new, and is done when it finds no more of that. */
Optimizer *guided_create(const Problem *problem, Error *error);

/* For optimizers. */
double problem_clamp(const Problem *problem, double gene);
void problem_draw_any(const Problem *problem, Random *random, double *genes);
void problem_draw_feasible(const Problem *problem, Random *random, double *genes);
/* How many candidates the population and the cycles allow; INT64_MAX for no end. */
int64_t problem_most_proposals(size_t population, int64_t cycles);

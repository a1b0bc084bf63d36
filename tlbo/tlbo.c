#include "tlbo/stages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Optimizer table;
    Problem problem;
    Random random;
    Classroom classroom;
    uint64_t stage; /* 0 is the start; then odd ones are the teacher's */
    size_t asked, told;
    double *moves, *r;
    Score *move_scores;
    bool *scored;
    size_t *partners;
} Tlbo;

static void draw_start(Tlbo *tlbo) {
    const Problem *problem = &tlbo->problem;
    size_t feasible_end = problem->seed_count + problem->population * 9 / 10;
    for (size_t s = 0; s < problem->population; s++) {
        double *genes = tlbo->moves + s * problem->dimensions;
        if (s < problem->seed_count)
            for (size_t g = 0; g < problem->dimensions; g++)
                genes[g] = problem_clamp(problem, problem->seeds[s * problem->dimensions + g]);
        else if (s < feasible_end)
            problem_draw_feasible(problem, &tlbo->random, genes);
        else
            problem_draw_any(problem, &tlbo->random, genes);
    }
}

static void next_stage(Tlbo *tlbo) {
    size_t count = tlbo->problem.population, genes = tlbo->problem.dimensions;
    if (tlbo->stage++ == 0) {
        memcpy(tlbo->classroom.students, tlbo->moves, count * genes * sizeof(double));
        memcpy(tlbo->classroom.scores, tlbo->move_scores, count * sizeof(Score));
    } else {
        accept_moves(&tlbo->classroom, tlbo->moves, tlbo->move_scores);
    }
    tlbo->asked = tlbo->told = 0;
    memset(tlbo->scored, 0, count * sizeof(bool));
    for (size_t g = 0; g < genes; g++)
        tlbo->r[g] = random_uniform(&tlbo->random);
    if (tlbo->stage % 2) {
        teacher_moves(&tlbo->classroom, tlbo->r, 1 + (int)random_below(&tlbo->random, 2), tlbo->moves);
        return;
    }
    for (size_t s = 0; s < count; s++)
        tlbo->partners[s] = (s + 1 + random_below(&tlbo->random, count - 1)) % count;
    learner_moves(&tlbo->classroom, tlbo->r, tlbo->partners, tlbo->moves);
}

static Ask ask(Optimizer *optimizer, double *genes, uint64_t *ticket) {
    Tlbo *tlbo = (Tlbo *)optimizer;
    const Problem *problem = &tlbo->problem;
    if (problem->cycles >= 0 && tlbo->stage > 2 * (uint64_t)problem->cycles)
        return ASK_DONE;
    if (tlbo->asked == problem->population)
        return ASK_WAIT;
    memcpy(genes, tlbo->moves + tlbo->asked * problem->dimensions, problem->dimensions * sizeof *genes);
    *ticket = tlbo->stage * problem->population + tlbo->asked++;
    return ASK_READY;
}

static bool tell(Optimizer *optimizer, uint64_t ticket, Score score) {
    Tlbo *tlbo = (Tlbo *)optimizer;
    uint64_t student = ticket - tlbo->stage * tlbo->problem.population;
    if (student >= tlbo->asked || tlbo->scored[student])
        return false;
    tlbo->scored[student] = true;
    tlbo->move_scores[student] = score;
    if (++tlbo->told == tlbo->problem.population)
        next_stage(tlbo);
    return true;
}

static void destroy(Optimizer *optimizer) {
    Tlbo *tlbo = (Tlbo *)optimizer;
    free(tlbo->classroom.students);
    free(tlbo->classroom.scores);
    free(tlbo->moves);
    free(tlbo->r);
    free(tlbo->move_scores);
    free(tlbo->scored);
    free(tlbo->partners);
    free(tlbo);
}

static bool allocate(Tlbo *tlbo) {
    size_t count = tlbo->problem.population, genes = tlbo->problem.dimensions;
    tlbo->classroom = (Classroom){&tlbo->problem, calloc(count, genes * sizeof(double)), calloc(count, sizeof(Score))};
    tlbo->moves = calloc(count, genes * sizeof(double));
    tlbo->r = calloc(genes, sizeof(double));
    tlbo->move_scores = calloc(count, sizeof(Score));
    tlbo->scored = calloc(count, sizeof(bool));
    tlbo->partners = calloc(count, sizeof(size_t));
    return tlbo->classroom.students && tlbo->classroom.scores && tlbo->moves && tlbo->r && tlbo->move_scores &&
           tlbo->scored && tlbo->partners;
}

Optimizer *tlbo_create(const Problem *problem, Error *error) {
    if (problem->population < 2 || !problem->dimensions || problem->dimensions > INT32_MAX ||
        !(problem->lower < problem->upper) || !isfinite(problem->upper - problem->lower)) {
        error_set(error, ERROR_INPUT,
                  "TLBO needs two students, one dimension, and finite bounds with the lower below the upper");
        return NULL;
    }
    Tlbo *tlbo = malloc(sizeof *tlbo);
    if (tlbo) {
        *tlbo = (Tlbo){.table = {true, ask, tell, destroy, NULL},
                       .problem = *problem,
                       .random = random_start(problem->seed, "tlbo")};
        if (allocate(tlbo)) {
            draw_start(tlbo);
            return &tlbo->table;
        }
        destroy(&tlbo->table);
    }
    (void)fail_memory(error);
    return NULL;
}

#include "tlbo/stages.h"

#include <string.h>

void teacher_moves(const Classroom *classroom, const double *r, int teaching_factor, double *moves) {
    const Problem *problem = classroom->problem;
    size_t genes = problem->dimensions, count = problem->population, teacher = 0;
    for (size_t s = 1; s < count; s++)
        if (score_beats(classroom->scores[s], classroom->scores[teacher]))
            teacher = s;
    for (size_t g = 0; g < genes; g++) {
        const double *column = classroom->students + g;
        double sum = 0;
        for (size_t s = 0; s < count; s++)
            sum += column[s * genes];
        double shift = r[g] * (column[teacher * genes] - teaching_factor * (sum / (double)count));
        for (size_t s = 0; s < count; s++)
            moves[s * genes + g] = problem_clamp(problem, column[s * genes] + shift);
    }
}

void learner_moves(const Classroom *classroom, const double *r, const size_t *partners, double *moves) {
    const Problem *problem = classroom->problem;
    size_t genes = problem->dimensions;
    for (size_t s = 0; s < problem->population; s++) {
        const double *student = classroom->students + s * genes, *partner = classroom->students + partners[s] * genes;
        double away = score_beats(classroom->scores[s], classroom->scores[partners[s]]) ? 1 : -1;
        for (size_t g = 0; g < genes; g++)
            moves[s * genes + g] = problem_clamp(problem, student[g] + r[g] * away * (student[g] - partner[g]));
    }
}

void accept_moves(Classroom *classroom, const double *moves, const Score *scores) {
    size_t genes = classroom->problem->dimensions;
    for (size_t s = 0; s < classroom->problem->population; s++)
        if (score_beats(scores[s], classroom->scores[s])) {
            memcpy(classroom->students + s * genes, moves + s * genes, genes * sizeof *moves);
            classroom->scores[s] = scores[s];
        }
}

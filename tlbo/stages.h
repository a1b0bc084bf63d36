/* The arithmetic of TLBO's two stages, given their random draws. Vectors lie one after another. */
#pragma once

#include "tlbo/optimizer.h"

typedef struct {
    const Problem *problem;
    double *students;
    Score *scores;
} Classroom;

/* S' = S + r * (T - F * M), clamped. The first of equally good students teaches. */
void teacher_moves(const Classroom *classroom, const double *r, int teaching_factor, double *moves);
/* S' = S + r * (S - P) if S beats its partner P, else S + r * (P - S), clamped. */
void learner_moves(const Classroom *classroom, const double *r, const size_t *partners, double *moves);
/* Each move that beats its student replaces it. */
void accept_moves(Classroom *classroom, const double *moves, const Score *scores);

/* TLBO's teacher and learner moves on decoded fields, and small mutations. */
#pragma once

#include "tlbo/optimizer.h"

typedef struct {
    const Problem *problem;
    Random *random;
    const Point *const *students; /* best first */
    size_t count;
} Lesson;

/* A teacher or a learner move of one student, with its own r and F. */
void move_student(const Lesson *lesson, size_t student, Gene *move);
/* Changes a field or a gene, or the order of the genes. */
void move_mutate(const Problem *problem, Random *random, Gene *move);

/* A vector as its genes' fields. A move in a gene's fraction would scramble all but the first of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_PARTS = 8, TRAIT_COUNT = 3 };

/* One field that has a choice. */
typedef struct {
    double index, count;
    bool ordered; /* neighbouring options are alike */
} Part;

/* Genes of one kind have the same parts, but for their indices. */
typedef struct {
    int kind, part_count;
    Part parts[MOST_PARTS];
} Gene;

/* What can be told of a vector without evaluating it. */
typedef struct {
    bool feasible;
    uint64_t identity;          /* equal for vectors that stand for the same thing */
    double traits[TRAIT_COUNT]; /* such as its log size; a difference of 1 is a large one */
    bool wasteful;              /* it does what a simpler one does, so no move should lead to it */
} Inspection;

typedef struct {
    Gene *genes;
    Inspection inspection;
} Point;

/* Seeded random networks with data and options, for testing back ends. */
#pragma once

#include "base/random.h"
#include "nn/recipe.h"

enum { CASE_MOST_BATCH = 64, CASE_MOST_CLASSES = 20, CASE_ROWS = 2 * CASE_MOST_BATCH };

/* Each family's networks turn on one op. */
typedef struct {
    const char *name, *types;
    int genes, most_side;
    HeadKind head; /* unless it is the first, which stands for any that a count of outputs tells */
} Family;

enum { FAMILY_COUNT = 14 };
extern const Family families[FAMILY_COUNT];

typedef struct {
    Buffer description;
    Graph *graph;
    Dataset data;
    NetworkOptions options;
    float class_weights[CASE_MOST_CLASSES], *values;
    uint32_t rows[CASE_ROWS];
    uint64_t starts[CASE_ROWS];
} Case;

/* A case must not move. */
void case_draw(Case *drawn, const Family *family, Random *random, int64_t most_macs);
/* Takes the graph. */
void case_of_graph(Case *drawn, Graph *graph, int batch, Random *random);
void case_free(Case *drawn);

/* The case's network on a back end, with its values written. */
Network *case_open(const Case *drawn, const Backend *backend);
void case_close(Network *network);

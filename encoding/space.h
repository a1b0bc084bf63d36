/* A search space: genes to architecture and back. */
#pragma once

#include "encoding/entry.h"
#include "encoding/feasibility.h"

enum { MOST_ENTRIES = 4096, MOST_GENE_LINE_BYTES = 1 << 16 };

/* Read-only once set up, so threads may share it. The caller sets `input`, `classes` and `limits`. */
typedef struct {
    int genes, entry_count;
    Entry *entries;
    json_t *types;
    Shape input;
    int classes;
    Limits limits;
} Space;

/* `types` is the list `space.types`, of which it keeps a reference. Free the space whatever this returns. */
bool space_from_json(int genes, json_t *types, Space *space, Error *error);
void space_free(Space *space);
bool space_has_custom_layers(const Space *space);

/* Fails unless there is one finite number for each gene. */
bool space_check_genes(const Space *space, const double *genes, size_t count, Error *error);
/* Reads checked genes, separated by blanks, from a line of text or from a JSON list. */
bool space_genes_from_text(const Space *space, const char *line, double genes[MOST_LAYERS], Error *error);
bool space_genes_from_json(const Space *space, const json_t *list, double genes[MOST_LAYERS], Error *error);

/* A finite gene's entry and cell, after clamping, and the gene in the middle of a cell. */
int space_locate(const Space *space, double gene, uint64_t *cell);
double space_gene(const Space *space, int entry, uint64_t cell);

/* Genes must be finite. Custom layers borrow from the space. */
void space_decode(const Space *space, const double *genes, Architecture *architecture);
Verdict space_check(const Space *space, const double *genes);
/* Encodes the layers, with disabled genes last. Fails, saying why, if the space does not hold them. */
bool space_encode(const Space *space, const Architecture *architecture, double *genes, Error *error);

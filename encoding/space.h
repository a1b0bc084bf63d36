/* A search space: genes to candidate and back. A candidate is an architecture and its choices, which are an object with
 * a value for each setting that is searched. The layers have the first genes, and each choice has one after them. */
#pragma once

#include "encoding/entry.h"
#include "encoding/feasibility.h"
#include "encoding/view_choices.h"

enum { MOST_ENTRIES = 4096, MOST_GENE_LINE_BYTES = 1 << 16 };

/* A setting that is searched. The options divide its gene's range evenly. */
typedef struct {
    const char *key;
    const json_t *values;
    size_t usual; /* the option of a candidate that comes as layers alone */
    bool is_of_view;
} Choice;

/* The option that has the value in `wanted`, an object that may be NULL; or else the count of options. */
size_t choice_find(const Choice *choice, const json_t *wanted);

/* Read-only once set up, so threads may share it. The caller sets `input`, `classes` and `limits`. */
typedef struct {
    int genes, layers, entry_count;
    Entry *entries;
    Choice *choices;
    json_t *types, *choice_lists;
    Shape input; /* of the data as it was loaded */
    InputFacts facts;
    View view; /* of the settings that are not searched */
    int classes;
    bool gives_map;
    Limits limits;
} Space;

/* `types` is the list `space.types`, of which it keeps a reference. Free the space whatever this returns. */
bool space_from_json(int layers, json_t *types, Space *space, Error *error);
/* `lists` is the object `space.choices`, with lists that are not empty, or NULL; it keeps a reference. A choice's usual
 * option is its value in `usual`, or else the middle one. */
bool space_add_choices(Space *space, json_t *lists, const json_t *usual, Error *error);
/* After the choices. Sets `input`, and fails unless such data has all the views that the settings, an object with
 * dotted keys, and the choices ask for. Where the settings have none of its values, a view's choice is usually the one
 * that changes nothing. */
bool space_add_views(Space *space, InputFacts facts, const json_t *settings, Error *error);
void space_free(Space *space);
bool space_has_custom_layers(const Space *space);

/* Fails unless there is one finite number for each gene. */
bool space_check_genes(const Space *space, const double *genes, size_t count, Error *error);
/* Reads checked genes, separated by blanks, from a line of text or from a JSON list. Those of the layers alone get the
 * usual choices. */
bool space_genes_from_text(const Space *space, const char *line, double genes[MOST_LAYERS], Error *error);
bool space_genes_from_json(const Space *space, const json_t *list, double genes[MOST_LAYERS], Error *error);

/* A finite gene's entry and cell, after clamping, and the gene in the middle of a cell. */
int space_locate(const Space *space, double gene, uint64_t *cell);
double space_gene(const Space *space, int entry, uint64_t cell);

/* The same for the gene of a choice, at this place in the vector. */
size_t space_option(const Space *space, int at, double gene);
double space_option_gene(const Space *space, int at, size_t option);

/* Without layers, on the data as it was loaded. */
static inline Architecture space_blank(const Space *space) {
    return (Architecture){.input = space->input, .classes = space->classes, .gives_map = space->gives_map};
}

/* Genes must be finite. Custom layers borrow from the space. */
void space_decode(const Space *space, const double *genes, Architecture *architecture);
/* Sets only the input and the view. */
void space_decode_view(const Space *space, const double *genes, Architecture *architecture);
Verdict space_check(const Space *space, const double *genes);
/* NULL if the space has none. */
json_t *space_choices(const Space *space, const double *genes);
/* Equal for equal candidates, in every release. Without choices it is the architecture's hash. */
uint64_t candidate_hash(uint64_t architecture_hash, const json_t *choices);
uint64_t space_hash(const Space *space, const double *genes);

/* Changes a layer's sizes, which may be fractions, to the nearest that the space holds. False if that does not do. */
bool space_round_layer(const Space *space, Layer *layer);
/* Sets the genes of the choices to their values in `wanted`, which may be NULL, or else to the usual ones. */
void space_encode_choices(const Space *space, const json_t *wanted, double *genes);
/* Encodes the layers, with disabled genes last, and the usual choices. Fails, saying why, if the space does not hold
 * the layers. */
bool space_encode(const Space *space, const Architecture *architecture, double *genes, Error *error);

/* Sets the input and the view by `choices`, which is as `wanted` above. */
void space_apply_choices(const Space *space, const json_t *choices, Architecture *architecture);
/* Fails unless `wanted` is an object of choices whose values the space lists. */
bool space_check_choices(const Space *space, json_t *wanted, Error *error);
/* For an architecture from outside: gives it the view of `wanted`, then its own, then that of the settings. Fails
 * unless it suits the data. */
bool space_adopt(const Space *space, json_t *wanted, Architecture *architecture, Error *error);
/* The fields of candidate_to_json, and "choices" if the space has any. They are those of the genes, or without genes as
 * space_adopt takes them. */
json_t *space_describe(const Space *space, const Architecture *architecture, const double *genes, json_t *wanted);
/* Sets the genes of the choices to `wanted`, then to the architecture's view, and else to the usual ones. */
void space_encode_view(const Space *space, const Architecture *architecture, json_t *wanted, double *genes);

/* Finds the groups that nobody named: the takes of one speaker, or the rows of one patient. A model could learn to know
 * the group, and from that the label. */
#pragma once

#include "data/reader.h"
#include "data/splits/links.h"
#include "data/splits/sketch.h"

typedef enum {
    GROUPS_NONE,
    GROUPS_POSSIBLE, /* they are so many that keeping them together costs nothing */
    GROUPS_PLAIN,
} GroupEvidence;

/* Starts zeroed. */
typedef struct {
    GroupEvidence evidence;
    uint64_t *keys; /* by example; the caller frees them */
    size_t count;
    Path source; /* follows "groups that": "column \"patient\" shows" */
    const GroupClue *clue;
} Groups;

/* What a finder works with. */
typedef struct {
    const Sketcher *sketcher;
    const double *label_values; /* of a regression, whose classes are ranges of them; else NULL */
    Groups *best;
} GroupSearch;

/* Judges the examples' `keys`, and makes them the best groups if they are. All three are false if memory runs out. */
bool groups_offer(const GroupSearch *search, const GroupClue *clue, const uint64_t *keys, const char *source);
/* Offers the parts of the files' names, and their folders. */
bool groups_offer_names(const GroupSearch *search);
/* Offers the tight clusters of the examples. */
bool groups_offer_clusters(const GroupSearch *search);

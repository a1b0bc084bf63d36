/* What each column of the training data is for, by the settings and by the names. */
#pragma once

#include "data/options.h"
#include "data/tables/columns.h"

/* Starts zeroed. */
typedef struct {
    json_t *names;
    Column *columns; /* with their names and positions; unjudged unless the settings decide their kind */
    size_t count;
    size_t label, group; /* or NO_COLUMN */
    json_t *labels;      /* the positions of several values, of which `label` is the first; or NULL */
} Roles;

/* Takes the reference to `names`. Sets the group, and applies data.ignore and data.categorical. */
bool roles_start(Roles *roles, json_t *names, const DataOptions *options, Error *error);
/* The first column that is free and is named like a label, or NO_COLUMN. */
size_t roles_named_label(const Roles *roles);
/* The last column that is free, or NO_COLUMN. */
size_t roles_last_free(const Roles *roles);
void roles_set_label(Roles *roles, size_t column);
/* Takes the reference to such a list. */
void roles_set_labels(Roles *roles, json_t *positions);
void roles_free(Roles *roles);

static inline size_t roles_label_count(const Roles *roles) {
    return roles->labels ? json_array_size(roles->labels) : 1;
}

static inline size_t roles_label_at(const Roles *roles, size_t index) {
    return roles->labels ? (size_t)json_integer_value(json_array_get(roles->labels, index)) : roles->label;
}

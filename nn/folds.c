#include "nn/folds.h"

#include "run/training.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t name;
    size_t size, part;
} Group;

static int compare_names(const void *left, const void *right) {
    const Group *a = left, *b = right;
    return (a->name > b->name) - (a->name < b->name);
}

static int compare_sizes(const void *left, const void *right) {
    const Group *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size) : compare_names(left, right);
}

/* Deals out the training split's groups, largest first, each to the part that has the fewest examples so far.
 * `groups` has room for one per example. Returns their count, and leaves them sorted by name. */
static size_t deal_groups(const Dataset *data, size_t parts, Group *groups) {
    Split train = data->splits[SPLIT_TRAIN];
    for (size_t i = 0; i < train.count; i++)
        groups[i] = (Group){.name = data->groups[train.rows[i]], .size = 1};
    qsort(groups, train.count, sizeof *groups, compare_names);
    size_t count = 0, sizes[MOST_FOLDS] = {0};
    for (size_t i = 0; i < train.count; i++)
        if (count && groups[count - 1].name == groups[i].name)
            groups[count - 1].size++;
        else
            groups[count++] = groups[i];
    qsort(groups, count, sizeof *groups, compare_sizes);
    for (Group *group = groups; group < groups + count; group++) {
        for (size_t part = 1; part < parts; part++)
            group->part = sizes[part] < sizes[group->part] ? part : group->part;
        sizes[group->part] += group->size;
    }
    qsort(groups, count, sizeof *groups, compare_names);
    return count;
}

/* Marks the examples of one part, by their place in the training split followed by the validation split. A validation
 * split that the user brought may share groups with the training split, and such examples go with their group. */
static bool mark_groups(const Dataset *data, const uint32_t *rows, size_t count, size_t part, size_t parts,
                        bool *marks) {
    Group *groups = calloc(count, sizeof *groups);
    if (!groups)
        return false;
    size_t group_count = deal_groups(data, parts, groups);
    for (size_t i = 0; i < count; i++) {
        const Group *group =
            bsearch(&(Group){.name = data->groups[rows[i]]}, groups, group_count, sizeof *groups, compare_names);
        marks[i] = group && group->part == part;
    }
    free(groups);
    return true;
}

/* Any stretch of the training split holds the classes in their proportions. */
static void mark_stretch(size_t train_count, size_t part, size_t parts, bool *marks) {
    for (size_t i = train_count * part / parts; i < train_count * (part + 1) / parts; i++)
        marks[i] = true;
}

static Split take_marked(const uint32_t *rows, size_t count, const bool *marks, bool mark, uint32_t *taken) {
    Split split = {.rows = taken};
    for (size_t i = 0; i < count; i++)
        if (marks[i] == mark)
            taken[split.count++] = rows[i];
    return split;
}

static bool join_splits(Fold *fold, Error *error) {
    Split train = fold->train, validation = fold->validation;
    if (!(fold->rows = calloc(train.count + validation.count, sizeof *fold->rows)))
        return fail_memory(error);
    memcpy(fold->rows, train.rows, train.count * sizeof *fold->rows);
    memcpy(fold->rows + train.count, validation.rows, validation.count * sizeof *fold->rows);
    fold->train = (Split){.rows = fold->rows, .count = train.count + validation.count};
    return true;
}

bool fold_of_refit(const Dataset *data, Fold *fold, Error *error) {
    *fold = (Fold){.train = data->splits[SPLIT_TRAIN], .validation = data->splits[SPLIT_VALIDATION]};
    return join_splits(fold, error);
}

bool fold_of(const Dataset *data, int64_t number, int64_t folds, Fold *fold, Error *error) {
    Split train = data->splits[SPLIT_TRAIN], validation = data->splits[SPLIT_VALIDATION];
    *fold = (Fold){.train = train, .validation = validation};
    if (!number)
        return true;
    if (!join_splits(fold, error))
        return false;
    size_t count = fold->train.count, part = (size_t)number - 1, parts = (size_t)folds - 1;
    uint32_t *rows = fold->rows;
    bool *marks = calloc(count, sizeof *marks);
    fold->rows = calloc(count, sizeof *rows);
    bool ok = marks && fold->rows;
    if (ok) {
        if (data->groups)
            ok = mark_groups(data, rows, count, part, parts, marks);
        else
            mark_stretch(train.count, part, parts, marks);
        fold->train = take_marked(rows, count, marks, false, fold->rows);
        fold->validation = take_marked(rows, count, marks, true, fold->rows + fold->train.count);
        if (!fold->train.count)
            fold->validation.count = 0;
    }
    free(rows);
    free(marks);
    return ok || fail_memory(error);
}

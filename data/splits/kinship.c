#include "data/splits/kinship.h"

#include "data/splits/copies.h"

#include <stdlib.h>

/* Each kind for itself, so that one that finds a whole class alike does not undo the others. */
static bool add_copies(const Dataset *examples, bool (*link)(const Dataset *, Links *), Links *copies) {
    Links found;
    bool ok = links_start(&found, examples->count) && link(examples, &found) &&
              (!links_count(&found) || links_dissolve_large(&found, examples));
    if (ok)
        links_join_all(copies, &found);
    links_free(&found);
    return ok;
}

static bool find_groups(const Collection *collection, const GroupSearch *search, const Order *order) {
    const GroupClue *clues = (const GroupClue *)collection->clues.bytes;
    bool ok = groups_offer_names(search);
    for (size_t i = 0; ok && i < collection->clues.size / sizeof *clues; i++)
        ok = groups_offer(search, &clues[i], clues[i].keys, path_format("column \"%s\" shows", clues[i].name).text);
    return ok && (search->best->evidence == GROUPS_PLAIN || order->is_series || collection->extents.size ||
                  groups_offer_clusters(search));
}

bool kinship_find(const Collection *collection, const Dataset *examples, const double *label_values,
                  const DataOptions *options, Kinship *kinship, Error *error) {
    static bool (*const finders[])(const Dataset *, Links *) = {copies_link_equal, copies_link_near, copies_link_named};
    Progress progress = progress_start(options->notifier);
    bool ok = links_start(&kinship->copies, examples->count);
    for (size_t i = 0; ok && i < COUNT_OF(finders); i++) {
        if (!progress_tell(&progress, "looking for copies", (double)i / 3, error))
            return false;
        ok = add_copies(examples, finders[i], &kinship->copies);
    }
    Sketcher sketcher;
    sketcher_start(&sketcher, examples);
    GroupSearch search = {.sketcher = &sketcher, .label_values = label_values, .best = &kinship->groups};
    ok = ok && order_find(collection, &sketcher, label_values, &kinship->order) &&
         (options->group || find_groups(collection, &search, &kinship->order));
    return ok || fail_memory(error);
}

void kinship_free(Kinship *kinship) {
    links_free(&kinship->copies);
    free(kinship->groups.keys);
    order_free(&kinship->order);
}

/* Each relation for itself: the copy of a copy's group is no kin. A refit trains on a validation split of our own. */
static bool mark_kin(const Dataset *examples, const Links *links, Partition *partition) {
    bool *trained = calloc(examples->count + 1, sizeof *trained);
    for (SplitKind split = 0; trained && split < SPLIT_COUNT; split++) {
        Split rows = partition->splits[split];
        for (size_t i = 0; i < rows.count; i++)
            partition->leaked[rows.rows[i]] |= trained[links_root(links, rows.rows[i])];
        for (size_t i = 0; i < rows.count && (split == SPLIT_TRAIN || !examples->validation_count); i++)
            trained[links_root(links, rows.rows[i])] = true;
    }
    bool ok = trained != NULL;
    free(trained);
    return ok;
}

static bool mark_kin_by_keys(const Dataset *examples, const uint64_t *keys, Partition *partition) {
    Links links = {.parents = keys ? first_occurrences(keys, examples->count) : NULL, .count = examples->count};
    bool ok = !keys || (links.parents && mark_kin(examples, &links, partition));
    links_free(&links);
    return ok;
}

bool kinship_mark_leaks(const Kinship *kinship, const Dataset *examples, Partition *partition, Error *error) {
    free(partition->leaked);
    if (!(partition->leaked = calloc(examples->count + 1, sizeof *partition->leaked)))
        return fail_memory(error);
    bool has_groups = kinship->groups.evidence == GROUPS_PLAIN,
         among_neighbours = examples->test_count ? kinship->order.test_lies_within
                                                 : kinship->order.is_series && partition->manner < SPLIT_BY_GROUPS;
    for (size_t i = 0; among_neighbours && i < partition->splits[SPLIT_TEST].count; i++)
        partition->leaked[partition->splits[SPLIT_TEST].rows[i]] = true;
    return (mark_kin(examples, &kinship->copies, partition) &&
            mark_kin_by_keys(examples, has_groups ? kinship->groups.keys : NULL, partition) &&
            mark_kin_by_keys(examples, partition->groups, partition)) ||
           fail_memory(error);
}

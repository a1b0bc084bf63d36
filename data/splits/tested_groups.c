/* A test split of the groups that the user names. */
#include "base/hash.h"
#include "base/set.h"
#include "data/splits/deal.h"

#include <stdlib.h>

static bool find_groups(const Dataset *examples, const json_t *tested, HashSet *found, Error *error) {
    HashSet all = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < examples->count; i++)
        ok = set_add(&all, examples->groups[i]) || fail_memory(error);
    for (size_t i = 0; ok && i < json_array_size(tested); i++) {
        const json_t *name = json_array_get(tested, i);
        uint64_t group = hash_text(0, json_is_string(name) ? json_string_value(name) : label_json(name).text);
        ok = set_has(&all, group) ? set_add(found, group) || fail_memory(error)
                                  : fail(error, ERROR_INPUT,
                                         "data.test: no example has the group %s. A group is the exact text that "
                                         "data.group picks, such as \"05\"",
                                         label_json(name).text);
    }
    ok = ok && (found->count < all.count ||
                fail(error, ERROR_INPUT, "data.test lists every group, so none is left to train on"));
    set_free(&all);
    return ok;
}

/* Lists the rows as a reader would have ordered them, had it known. Other test examples of the data are for training.
 */
static void order_rows(const Dataset *examples, const HashSet *tested, uint32_t *order, size_t sizes[SPLIT_COUNT]) {
    size_t end = examples->count - examples->test_count, start = end - examples->validation_count;
    for (SplitKind split = 0; split < SPLIT_COUNT; split++)
        for (uint32_t row = 0; row < examples->count; row++)
            if (split == (set_has(tested, examples->groups[row]) ? SPLIT_TEST
                          : row >= start && row < end            ? SPLIT_VALIDATION
                                                                 : SPLIT_TRAIN)) {
                *order++ = row;
                sizes[split]++;
            }
}

bool deal_rows_testing(const Dataset *examples, SplitOptions options, const json_t *tested, uint32_t *rows,
                       size_t counts[SPLIT_COUNT], Error *error) {
    size_t count = examples->count, sizes[SPLIT_COUNT] = {0};
    HashSet found = {0};
    uint32_t *order = calloc(count, sizeof *order);
    int32_t *labels = calloc(count, sizeof *labels);
    uint64_t *groups = calloc(count, sizeof *groups);
    bool ok = order && labels && groups ? find_groups(examples, tested, &found, error) : fail_memory(error);
    if (ok)
        order_rows(examples, &found, order, sizes);
    for (size_t i = 0; ok && i < count; i++) {
        labels[i] = examples->strata[order[i]];
        groups[i] = examples->groups[order[i]];
    }
    Dataset ordered = {.stratum_count = examples->stratum_count,
                       .count = count,
                       .validation_count = sizes[SPLIT_VALIDATION],
                       .test_count = sizes[SPLIT_TEST],
                       .strata = labels,
                       .groups = groups};
    options.validation = deal_validation_share(examples, options);
    ok = ok && (sizes[SPLIT_TRAIN] || fail(error, ERROR_INPUT, "data.test leaves no examples to train on")) &&
         deal_rows(&ordered, options, NULL, rows, counts, error);
    for (size_t i = 0; ok && i < count; i++)
        rows[i] = order[rows[i]];
    set_free(&found);
    free(order);
    free(labels);
    free(groups);
    return ok;
}

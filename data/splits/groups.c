#include "data/splits/groups.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "data/origins.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* For each class: one group to train on and one to test, one for each split, and enough for a tenth to be one. */
enum { TWO_GROUPS = 2, FEW_GROUPS = 3, MANY_GROUPS = 10, SAMPLED_PAIRS = 256 };
/* Of the examples, which lie in classes with that many. */
#define MOST_EXAMPLES_SHARE 0.8
/* Cohen's kappa of the labels of two members. */
#define LEAST_PURITY 0.75
/* The squared distance of two members, over that of two examples of one class. */
#define MOST_DISTANCE_SHARE 0.5

typedef struct {
    size_t examples, groups;
} ClassGroups;

typedef struct {
    const Dataset *examples;
    const uint32_t *firsts, *firsts_in_class;
    ClassGroups *classes;
    size_t groups;
    size_t *sizes, largest; /* the first by each group's first example */
    double repeating;       /* the share of the files that follow another of their group and class */
    double purity;
} Census;

static bool is_another_file(const Dataset *examples, size_t a, size_t b) {
    return examples->groups ? examples->groups[a] != examples->groups[b] : a != b;
}

static void take_census(Census *census) {
    const Dataset *examples = census->examples;
    double count = (double)examples->count, agreeing = 0, by_chance = 0;
    for (size_t row = 0; row < examples->count; row++) {
        ClassGroups *class = &census->classes[examples->strata[row]];
        class->examples++;
        class->groups += census->firsts_in_class[row] == row;
        census->groups += census->firsts[row] == row;
        size_t size = ++census->sizes[census->firsts[row]];
        census->largest = size > census->largest ? size : census->largest;
        census->repeating += is_another_file(examples, row, census->firsts_in_class[row]) / count;
        agreeing += census->firsts[row] != row && examples->strata[row] == examples->strata[census->firsts[row]];
    }
    for (int i = 0; i < examples->stratum_count; i++)
        by_chance += pow((double)census->classes[i].examples / count, 2);
    census->purity =
        by_chance < 1 ? (agreeing / fmax(count - (double)census->groups, 1) - by_chance) / (1 - by_chance) : 0;
}

static bool classes_have(const Census *census, size_t groups) {
    size_t examples = 0;
    for (int i = 0; i < census->examples->stratum_count; i++)
        examples += census->classes[i].groups >= groups ? census->classes[i].examples : 0;
    return (double)examples >= MOST_EXAMPLES_SHARE * (double)census->examples->count;
}

static bool members_are_alike(const Census *census, const Sketcher *sketcher) {
    const Dataset *examples = census->examples;
    double within[SAMPLED_PAIRS], between[SAMPLED_PAIRS];
    size_t count = 0;
    Random random = random_start(0, "members");
    for (size_t tries = 0; count < SAMPLED_PAIRS && tries < (size_t)SAMPLED_PAIRS * 1000; tries++) {
        size_t row = random_below(&random, examples->count), stranger = random_below(&random, examples->count);
        if (census->firsts_in_class[row] == row || examples->strata[row] != examples->strata[stranger] ||
            census->firsts[row] == census->firsts[stranger])
            continue;
        within[count] = sketcher_squared_distance(sketcher, row, census->firsts_in_class[row]);
        between[count++] = sketcher_squared_distance(sketcher, row, stranger);
    }
    numbers_sort(within, count);
    numbers_sort(between, count);
    return count && within[count / 2] < MOST_DISTANCE_SHARE * between[count / 2];
}

/* A few groups that each have all classes, such as six speakers of ten digits, give no label away. And holding one
 * out would cost much of the data. */
static GroupEvidence evidence_of(const Census *census, const Sketcher *sketcher, ClueKind kind) {
    bool pure = census->purity >= LEAST_PURITY,
         many = classes_have(census, MANY_GROUPS) && 4 * census->largest < census->examples->count,
         few = classes_have(census, FEW_GROUPS), plain = false;
    if (census->repeating < (kind == CLUE_PERSON ? 0.05 : 0.25))
        return GROUPS_NONE;
    switch (kind) {
    case CLUE_PERSON:
        plain =
            census->groups >= MANY_GROUPS ? classes_have(census, TWO_GROUPS) : pure && classes_have(census, TWO_GROUPS);
        break;
    case CLUE_IDENTIFIER:
        plain = pure && few;
        break;
    case CLUE_NAME:
        plain = (pure && few) || (many && members_are_alike(census, sketcher));
        break;
    case CLUE_CATEGORY:
        plain = pure && few && members_are_alike(census, sketcher);
        break;
    case CLUE_CLUSTER:
        plain = pure && census->groups >= (size_t)2 * MANY_GROUPS && few;
        break;
    }
    return plain ? GROUPS_PLAIN : kind == CLUE_NAME && many ? GROUPS_POSSIBLE : GROUPS_NONE;
}

/* The examples of a class with a single group are split like any others. */
static void adopt(const Census *census, const uint64_t *keys, uint64_t *adopted) {
    const Dataset *examples = census->examples;
    bool pure = census->purity >= LEAST_PURITY;
    for (size_t row = 0; row < examples->count; row++)
        adopted[row] =
            pure && census->classes[examples->strata[row]].groups < TWO_GROUPS ? hash_mix(1, row) : keys[row];
}

bool groups_offer(const GroupSearch *search, const GroupClue *clue, const uint64_t *keys, const char *source) {
    const Dataset *examples = search->sketcher->examples;
    uint64_t *other_keys = calloc(examples->count + 1, sizeof *other_keys);
    for (size_t row = 0; other_keys && row < examples->count; row++)
        other_keys[row] = hash_mix(keys[row], (uint64_t)examples->strata[row]);
    uint32_t *firsts = first_occurrences(keys, examples->count),
             *firsts_in_class = other_keys ? first_occurrences(other_keys, examples->count) : NULL;
    Census census = {.examples = examples,
                     .firsts = firsts,
                     .firsts_in_class = firsts_in_class,
                     .sizes = calloc(examples->count + 1, sizeof(size_t)),
                     .classes = calloc((size_t)examples->stratum_count, sizeof(ClassGroups))};
    bool ok = firsts && firsts_in_class && census.classes && census.sizes;
    if (ok)
        take_census(&census);
    GroupEvidence evidence = ok ? evidence_of(&census, search->sketcher, clue->kind) : GROUPS_NONE;
    Groups *best = search->best;
    if (evidence > best->evidence || (evidence && evidence == best->evidence && census.groups < best->count)) {
        adopt(&census, keys, other_keys);
        free(best->keys);
        *best = (Groups){.evidence = evidence,
                         .keys = other_keys,
                         .count = census.groups,
                         .source = path_format("%s", source),
                         .clue = clue->keys ? clue : NULL};
        other_keys = NULL;
    }
    free(census.classes);
    free(census.sizes);
    free(firsts_in_class);
    free(firsts);
    free(other_keys);
    return ok;
}

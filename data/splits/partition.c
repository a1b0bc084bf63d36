#include "data/splits/partition.h"

#include <stdlib.h>
#include <string.h>

void partition_cut(Partition *partition, const size_t counts[SPLIT_COUNT]) {
    for (size_t split = 0, done = 0; split < SPLIT_COUNT; done += counts[split++])
        partition->splits[split] = (Split){.rows = partition->rows + done, .count = counts[split]};
}

bool partition_deal(const Dataset *examples, const DataOptions *options, Partition *partition, Error *error) {
    size_t counts[SPLIT_COUNT] = {0};
    if (!partition->rows && !(partition->rows = calloc(examples->count + 1, sizeof *partition->rows)))
        return fail_memory(error);
    bool ok = options->test ? deal_rows_testing(examples, options->split, options->test, partition->rows, counts, error)
                            : deal_rows(examples, options->split, NULL, partition->rows, counts, error);
    partition_cut(partition, counts);
    return ok;
}

Placement *partition_placements(const Partition *partition, size_t count) {
    Placement *placed = malloc(count + 1);
    if (placed)
        memset(placed, LEFT_OUT, count);
    for (Placement split = 0; placed && split < SPLIT_COUNT; split++)
        for (size_t i = 0; i < partition->splits[split].count; i++)
            placed[partition->splits[split].rows[i]] = split;
    return placed;
}

typedef struct {
    Placement split;
    uint32_t row;
    double position; /* in the split that it had, from 0 to 1 */
} Move;

static int compare_moves(const void *left, const void *right) {
    const Move *a = left, *b = right;
    if (a->split != b->split)
        return a->split - b->split;
    if (a->split != SPLIT_TEST && a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return a->row < b->row ? -1 : 1;
}

bool partition_move(Partition *partition, const Placement *placed, Error *error) {
    const Split *splits = partition->splits;
    size_t count = 0, counts[SPLIT_COUNT + 1] = {0};
    Move *moves = calloc(splits[0].count + splits[1].count + splits[2].count + 1, sizeof *moves);
    if (!moves)
        return fail_memory(error);
    for (const Split *split = splits; split < splits + SPLIT_COUNT; split++)
        for (size_t i = 0; i < split->count; i++)
            moves[count++] = (Move){.split = placed[split->rows[i]],
                                    .row = split->rows[i],
                                    .position = ((double)i + 0.5) / (double)split->count};
    qsort(moves, count, sizeof *moves, compare_moves);
    for (size_t i = 0; i < count; i++) {
        partition->rows[i] = moves[i].row;
        counts[moves[i].split]++;
    }
    free(moves);
    partition_cut(partition, counts);
    return (counts[SPLIT_TRAIN] && counts[SPLIT_VALIDATION]) ||
           fail(error, ERROR_INPUT, "too few examples: none is left to %s",
                counts[SPLIT_TRAIN] ? "validate" : "train on");
}

void partition_free(Partition *partition) {
    free(partition->rows);
    free(partition->groups);
    free(partition->leaked);
    *partition = (Partition){0};
}

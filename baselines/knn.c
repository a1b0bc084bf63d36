/* The vote of the k nearest training examples, or their mean. */
#include "baselines/nearest.h"

#include <stdlib.h>

static const size_t neighbour_counts[] = {1, 3, 5, 9, 15, 25};
enum { MOST_NEIGHBOURS = 25 };

static double example_seconds(const Fitting *fitting) {
    return (double)fitting->queries.count * nearest_pair_seconds(fitting->width);
}

/* Among classes with equal votes, that of the nearer neighbour wins. */
static float vote(const Fitting *fitting, const uint32_t *neighbours, size_t k) {
    const float *targets = fitting->train.targets;
    float sum = 0, winner = 0;
    size_t most = 0;
    for (size_t i = 0; i < k; i++) {
        size_t votes = 0;
        for (size_t j = i; j < k; j++)
            votes += targets[neighbours[j]] == targets[neighbours[i]];
        winner = votes > most ? targets[neighbours[i]] : winner;
        most = votes > most ? votes : most;
        sum += targets[neighbours[i]];
    }
    return fitting->has_classes ? winner : sum / (float)k;
}

static bool fit(const Fitting *fitting, Outcome *outcome, Error *error) {
    size_t most = fitting->train.count < MOST_NEIGHBOURS ? fitting->train.count : MOST_NEIGHBOURS;
    uint32_t *found = calloc(fitting->queries.count, most * sizeof *found);
    Outcome model = {.answers = calloc(fitting->queries.count, sizeof(float)),
                     .bytes = (double)(fitting->train.count * (fitting->width + 1) * sizeof(float))};
    bool ok = found && model.answers
                  ? nearest_find(fitting->train, fitting->queries, fitting->width, most, found, error)
                  : fail_memory(error);
    for (size_t i = 0; ok && i < COUNT_OF(neighbour_counts) && neighbour_counts[i] <= most; i++) {
        model.setting = (double)neighbour_counts[i];
        if (fitting->setting && model.setting != fitting->setting)
            continue;
        for (size_t query = 0; query < fitting->queries.count; query++)
            model.answers[query] = vote(fitting, found + query * most, neighbour_counts[i]);
        outcome_offer(outcome, fitting, &model);
    }
    free(found);
    free(model.answers);
    return ok;
}

const Method knn_method = {.tuned = "neighbours", .example_seconds = example_seconds, .fit = fit};

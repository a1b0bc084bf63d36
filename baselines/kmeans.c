/* Each class's examples are clustered, and the nearest centre gives the answer. A regression has one class, and a
 * centre answers with the mean of its examples. */
#include "baselines/nearest.h"

#include <stdlib.h>
#include <string.h>

static const size_t centre_counts[] = {16, 64, 4, 1, 256};
enum { ITERATIONS = 8 };

static double example_seconds(const Fitting *fitting) {
    return ITERATIONS * (64 * nearest_pair_seconds(fitting->width) + 2e-9 * (double)fitting->width + 5e-8);
}

typedef struct {
    Sample members, centres; /* the members of one class, and the centres of all so far */
    uint32_t *nearest, *sizes;
} Clustering;

static void copy_example(Sample from, size_t index, Sample *to, size_t width) {
    memcpy(to->features + to->count * width, from.features + index * width, width * sizeof(float));
    to->targets[to->count++] = from.targets[index];
}

/* As running means, which leave a centre without members where it is, and a class's number exact. */
static void move_centres(const Clustering *clustering, Sample centres, size_t width) {
    Sample members = clustering->members;
    memset(clustering->sizes, 0, centres.count * sizeof *clustering->sizes);
    for (size_t i = 0; i < members.count; i++) {
        size_t centre = clustering->nearest[i];
        float share = 1 / (float)++clustering->sizes[centre], *features = centres.features + centre * width;
        for (size_t j = 0; j < width; j++)
            features[j] += share * (members.features[i * width + j] - features[j]);
        centres.targets[centre] += share * (members.targets[i] - centres.targets[centre]);
    }
}

/* Lloyd's iterations. The examples are shuffled, so the first ones are a random start. */
static bool cluster_class(const Fitting *fitting, Clustering *clustering, int label, size_t k, Error *error) {
    size_t width = fitting->width, first = clustering->centres.count;
    clustering->members.count = 0;
    for (size_t i = 0; i < fitting->train.count; i++)
        if (!fitting->has_classes || fitting->train.targets[i] == (float)label)
            copy_example(fitting->train, i, &clustering->members, width);
    for (size_t i = 0; i < k && i < clustering->members.count; i++)
        copy_example(clustering->members, i, &clustering->centres, width);
    Sample centres = {.features = clustering->centres.features + first * width,
                      .targets = clustering->centres.targets + first,
                      .count = clustering->centres.count - first};
    for (int iteration = 0; centres.count && iteration < ITERATIONS; iteration++) {
        if (!nearest_find(centres, clustering->members, width, 1, clustering->nearest, error))
            return false;
        move_centres(clustering, centres, width);
    }
    return true;
}

static bool fit_one(const Fitting *fitting, Clustering *clustering, Outcome *model, Error *error) {
    clustering->centres.count = 0;
    for (int label = 0; label < fitting->outputs; label++)
        if (!cluster_class(fitting, clustering, label, (size_t)model->setting, error))
            return false;
    if (!nearest_find(clustering->centres, fitting->queries, fitting->width, 1, clustering->nearest, error))
        return false;
    for (size_t i = 0; i < fitting->queries.count; i++)
        model->answers[i] = clustering->centres.targets[clustering->nearest[i]];
    model->bytes = (double)(clustering->centres.count * (fitting->width + 1) * sizeof(float));
    return true;
}

static bool fit(const Fitting *fitting, Outcome *outcome, Error *error) {
    size_t count = fitting->train.count, floats = count * (fitting->width + 1);
    float *memory = calloc(2 * floats + fitting->queries.count, sizeof *memory);
    uint32_t *numbers = calloc(2 * count + fitting->queries.count, sizeof *numbers);
    bool ok = (memory && numbers) || fail_memory(error);
    double began = 0;
    for (size_t i = 0; ok && i < COUNT_OF(centre_counts); i++) {
        Clustering clustering = {.members = {.targets = memory, .features = memory + count},
                                 .centres = {.targets = memory + floats, .features = memory + floats + count},
                                 .sizes = numbers,
                                 .nearest = numbers + count};
        Outcome model = {.answers = memory + 2 * floats, .setting = (double)centre_counts[i]};
        if (fitting_tries(fitting, model.setting, &began) && (ok = fit_one(fitting, &clustering, &model, error)))
            outcome_offer(outcome, fitting, &model);
    }
    free(memory);
    free(numbers);
    return ok;
}

const Method kmeans_method = {.tuned = "centres for each class", .example_seconds = example_seconds, .fit = fit};

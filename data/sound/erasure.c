/* A linear discriminant learns the classes from a summary of each sound. Each change is then added in turn, and is
 * given up if the discriminant loses much of a class by it. */
#include "data/sound/erasure.h"

#include "data/discriminant.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 800, MOST_CLASSES = 40, FINE = 32, COARSE = 8, PARTS = 3 };
enum {
    AT_SPREADS = FINE,
    AT_PARTS = AT_SPREADS + COARSE,
    AT_TIMING = AT_PARTS + PARTS * COARSE,
    WIDTH = AT_TIMING + 4
};
/* Frames count as the sound's own within so many levels of its loudest. */
#define SOUNDING_LEVELS 50
/* A change erases a class if it adds this share of wrong answers, and so many times those that there were. A network
 * copes with far more than the discriminant, which loses a sixth of some spoken digits to noise. */
#define LEAST_LOSS 0.1
#define LEAST_LOSS_TO_NOISE 0.17
#define LEAST_LOSS_IN_ERRORS 2.0

/* For each frame how far its loudest band rises above the floor, as a share of all frames' sum. */
static void weigh_frames(Shape shape, const uint8_t *levels, float *weights) {
    float loudest = 0, total = 0;
    for (int frame = 0; frame < shape.width; frame++) {
        uint8_t most = 0;
        for (const uint8_t *end = levels + shape.channels; levels < end; levels++)
            most = *levels > most ? *levels : most;
        weights[frame] = most;
        loudest = fmaxf(loudest, most);
    }
    for (int frame = 0; frame < shape.width; frame++)
        total += weights[frame] = fmaxf(weights[frame] - loudest + SOUNDING_LEVELS, 0);
    for (int frame = 0; frame < shape.width; frame++)
        weights[frame] /= total;
}

/* The mean level of each band, and coarsely their spread and their course. Then when the sound is, for how long, and
 * how fast it changes. Only those last four depend on its place in the window. */
static void summarize(Shape shape, const uint8_t *levels, float *weights, float *summary) {
    const int bands = shape.channels;
    float squares[FINE] = {0}, done = 0, centre = 0, moment = 0, *timing = summary + AT_TIMING;
    memset(summary, 0, WIDTH * sizeof *summary);
    weigh_frames(shape, levels, weights);
    for (int frame = 0; frame < shape.width; done += weights[frame++], levels += bands) {
        float weight = weights[frame], time = 100 * (float)frame / (float)shape.width;
        float *part = summary + AT_PARTS + (ptrdiff_t)COARSE * (int)fminf((done + weight / 2) * PARTS, PARTS - 1);
        for (int i = 0; weight > 0 && i < FINE; i++) {
            int band = i * bands / FINE;
            float level = levels[band];
            summary[i] += weight * level;
            squares[i] += weight * level * level;
            part[i * COARSE / FINE] += weight * level * PARTS * COARSE / FINE;
            timing[3] += frame ? weight * fabsf(level - (float)levels[band - bands]) / 4 : 0;
        }
        centre += weight * time;
        moment += weight * time * time;
        timing[2] += weight > 0 ? 200 / (float)shape.width : 0;
    }
    for (int i = 0; i < FINE; i++)
        summary[AT_SPREADS + i * COARSE / FINE] +=
            sqrtf(fmaxf(squares[i] - summary[i] * summary[i], 0)) * COARSE / FINE;
    timing[0] = 2 * centre;
    timing[1] = 4 * sqrtf(fmaxf(moment - centre * centre, 0));
}

typedef struct {
    const Spectrograms *examples;
    uint32_t rows[ROWS];
    int32_t labels[ROWS];
    bool halves[ROWS];
    float summaries[ROWS][WIDTH];
    int classes;
    size_t distinct[MOST_CLASSES]; /* how many of each class's rows are different examples */
    uint8_t *copy;
    float *weights;
} Trial;

/* As many of each class, which repeats those of a small one. */
static void choose_rows(Trial *trial) {
    Split train = trial->examples->train;
    const int32_t *labels = trial->examples->labels;
    int32_t classes[MOST_CLASSES];
    for (size_t i = 0; i < train.count && trial->classes < MOST_CLASSES; i++) {
        int known = 0;
        while (known < trial->classes && classes[known] != labels[train.rows[i]])
            known++;
        if (known == trial->classes)
            classes[trial->classes++] = labels[train.rows[i]];
    }
    for (size_t class = 0; class < (size_t)trial->classes; class ++) {
        size_t each = ROWS / (size_t)trial->classes, first = class * each, *found = &trial->distinct[class];
        for (size_t i = 0; i < train.count && *found < each; i++)
            if (labels[train.rows[i]] == classes[class])
                trial->rows[first + (*found)++] = train.rows[i];
        for (size_t i = 0; *found && i < each; i++) {
            trial->rows[first + i] = trial->rows[first + i % *found];
            trial->labels[first + i] = (int32_t) class;
            trial->halves[first + i] = i % *found % 2;
        }
    }
}

/* The share of wrong answers in each class. */
static bool try_changes(Trial *trial, const SoundAugmenter *augmenter, double *errors) {
    Shape shape = trial->examples->shape;
    size_t each = ROWS / (size_t)trial->classes, count = each * (size_t)trial->classes;
    for (size_t i = 0; i < count; i++) {
        Random random = random_start(i, "erasure");
        sound_augment(augmenter, trial->examples->levels + trial->rows[i] * (size_t)shape_size(shape), &random,
                      trial->copy);
        summarize(shape, trial->copy, trial->weights, trial->summaries[i]);
    }
    memset(errors, 0, MOST_CLASSES * sizeof *errors);
    LabelledFeatures set = {.features = &trial->summaries[0][0],
                            .labels = trial->labels,
                            .halves = trial->halves,
                            .count = count,
                            .width = WIDTH,
                            .classes = trial->classes};
    bool ok = discriminant_count_wrong(&set, errors);
    for (int class = 0; class < trial->classes; class ++)
        errors[class] /= (double)each;
    return ok;
}

static bool erases(const Trial *trial, const double *before, const double *after, double least_loss) {
    double mean = 0;
    for (int class = 0; class < trial->classes; class ++)
        mean += before[class] / trial->classes;
    for (int class = 0; class < trial->classes; class ++) {
        double noise = 2 * sqrt(after[class] * (1 - after[class]) * trial->classes / ROWS);
        if (trial->distinct[class] >= 4 &&
            after[class] - before[class] >
                noise + least_loss + LEAST_LOSS_IN_ERRORS * fmax(before[class], mean) * (1 - after[class]))
            return true;
    }
    return false;
}

static unsigned find_harmless(Trial *trial, SoundAugmenter *augmenter, unsigned wanted) {
    double before[MOST_CLASSES], after[MOST_CLASSES];
    unsigned kept = 0;
    choose_rows(trial);
    sound_augmenter_choose(augmenter, kept);
    bool ok = try_changes(trial, augmenter, before);
    for (unsigned change = 1; ok && change <= wanted; change *= 2) {
        sound_augmenter_choose(augmenter, kept | change);
        if (!(wanted & change) || !try_changes(trial, augmenter, after) ||
            erases(trial, before, after, change == CHANGE_NOISE ? LEAST_LOSS_TO_NOISE : LEAST_LOSS))
            continue;
        kept |= change;
        memcpy(before, after, sizeof before);
    }
    return kept;
}

void erasure_avoid(SoundAugmenter *augmenter, const Spectrograms *examples, const Notifier *notifier) {
    Trial *trial = calloc(1, sizeof *trial);
    uint8_t *copy = malloc((size_t)shape_size(examples->shape));
    float *weights = calloc((size_t)examples->shape.width, sizeof *weights);
    unsigned wanted = sound_augmenter_changes(augmenter), kept = 0;
    if (trial && copy && weights && examples->train.count) {
        trial->examples = examples;
        trial->copy = copy;
        trial->weights = weights;
        kept = find_harmless(trial, augmenter, wanted);
    }
    sound_augmenter_choose(augmenter, kept);
    for (int i = 0; i < SOUND_CHANGES; i++)
        if ((wanted & ~kept) >> i & 1)
            notify(notifier, "data: the copies are not %s, since that would erase what tells the labels apart",
                   sound_change_names[i]);
    free(weights);
    free(copy);
    free(trial);
}

void erasure_avoid_in(const Collection *collection, Split train, SoundAugmenter *augmenter, const Notifier *notifier) {
    Spectrograms examples = {.shape = collection->examples.shape,
                             .levels = (const uint8_t *)collection->values.bytes,
                             .labels = (const int32_t *)collection->labels.bytes,
                             .train = train};
    erasure_avoid(augmenter, &examples, notifier);
}

#include "data/watch/faults.h"

#include "heads/alarms.h"

#include <stdlib.h>

/* A row of features can have the first four, and a sequence or a picture the first and the others. */
typedef enum { SHIFTED, SHUFFLED, STRETCHED, BLURRED, DAMPED_OR_SWOLLEN, NOISY, HUMMING, JOLTED } FaultKind;
_Static_assert(JOLTED + 1 == FAULT_KINDS, "each has its target");

enum { LEAST_TRAINED = 1000, MOST_TRAINED = 20000, LEAST_JUDGED = 300, MOST_JUDGED = 1000, MEASURED_EXAMPLES = 2000 };
enum { MOST_FAULT_BYTES = 128 << 20, WANTED_WINDOWS = 3000, MOST_MOVES = 8 };
/* Real anomalies are repeated up to this share of the made-up ones. */
#define REAL_SHARE 0.3

/* Of a channel in the normal training examples. */
typedef struct {
    double mean, deviation;
    double motion; /* its deviation within an example */
} Habit;

typedef struct {
    Derivation *derivation;
    const Dataset *examples;
    size_t places, channels;
    Buffer normal[SPLIT_TEST]; /* uint32_t, for training and validation */
    Habit *habits;
    float *made; /* the fault in hand */
    Random random;
} Faulting;

static Split normal_split(const Faulting *faulting, SplitKind split) {
    const Buffer *rows = &faulting->normal[split];
    return (Split){.rows = (const uint32_t *)rows->bytes, .count = rows->size / sizeof(uint32_t)};
}

static float value_of(const Faulting *faulting, uint32_t row, size_t at) {
    return dataset_value(faulting->examples, dataset_start(faulting->examples, row) + at);
}

static Habit measure(const Faulting *faulting, size_t channel) {
    Split normal = normal_split(faulting, SPLIT_TRAIN);
    double count = fmin((double)normal.count, MEASURED_EXAMPLES), places = (double)faulting->places,
           origin = value_of(faulting, *normal.rows, channel), mean = 0, squares = 0, squared_means = 0;
    for (size_t i = 0; i < (size_t)count; i++) {
        double own = 0;
        for (size_t place = 0; place < faulting->places; place++) {
            double value = value_of(faulting, normal.rows[i], place * faulting->channels + channel) - origin;
            own += value / places;
            squares += value * value / places / count;
        }
        mean += own / count;
        squared_means += own * own / count;
    }
    return (Habit){.mean = origin + mean,
                   .deviation = sqrt(fmax(squares - mean * mean, 0)),
                   .motion = sqrt(fmax(squares - squared_means, 0))};
}

static double between(Random *random, double least, double most) {
    return least * pow(most / least, random_uniform(random));
}

static double either_sign(Random *random, double value) {
    return random_bits(random) & 1 ? value : -value;
}

/* With a deviation of 1. */
static double noise(Random *random) {
    return sqrt(6) * (random_uniform(random) - random_uniform(random));
}

static uint32_t any_of(Faulting *faulting, Split split) {
    return split.rows[random_below(&faulting->random, split.count)];
}

/* A flag can only be another example's. */
static FaultKind spoil_row(Faulting *faulting, Split normal) {
    Random *random = &faulting->random;
    FaultKind kind = (FaultKind)random_below(random, BLURRED + 1);
    double share = kind == SHIFTED    ? pow(random_uniform(random), 2)
                   : kind == SHUFFLED ? 0.5
                                      : 1,
           stretch = between(random, 1.5, 3), blur = between(random, 0.4, 1.2),
           reach = pow(1 + share * (double)faulting->channels, -0.25);
    size_t sure = random_below(random, faulting->channels);
    for (size_t c = 0; c < faulting->channels; c++) {
        if (random_uniform(random) >= share && c != sure)
            continue;
        Habit habit = faulting->habits[c];
        float *value = &faulting->made[c];
        if (kind == SHUFFLED || (faulting->examples->unscaled && faulting->examples->unscaled[c]))
            *value = value_of(faulting, any_of(faulting, normal), c);
        else
            *value += (float)(kind == SHIFTED     ? either_sign(random, reach * between(random, 2, 5)) * habit.deviation
                              : kind == STRETCHED ? (stretch - 1) * (*value - habit.mean)
                                                  : blur * noise(random) * habit.deviation);
    }
    return kind;
}

static void spoil_channel(Faulting *faulting, size_t channel, FaultKind kind, Random random) {
    Habit habit = faulting->habits[channel];
    size_t places = faulting->places, jolt = random_below(&random, places), length = 1 + places / 16;
    double mean = 0, offset = either_sign(&random, between(&random, 0.3, 3)), size = between(&random, 0.6, 2),
           gain = pow(between(&random, 1.5, 3), either_sign(&random, 1)), turn = between(&random, 0.2, M_PI);
    float *values = faulting->made + channel;
    for (size_t place = 0; place < places; place++)
        mean += values[place * faulting->channels] / (double)places;
    for (size_t place = 0; place < places; place++, values += faulting->channels)
        *values += (float)(kind == SHIFTED             ? offset * habit.deviation
                           : kind == DAMPED_OR_SWOLLEN ? (gain - 1) * (*values - mean)
                           : kind == NOISY             ? size * habit.motion * noise(&faulting->random)
                           : kind == HUMMING           ? size * habit.motion * sin(turn * (double)place)
                           : place - jolt < length     ? copysign(5 * size, offset) * habit.motion
                                                       : 0);
}

/* Neighbouring channels go wrong together. One that mostly holds a level gets faults of level, and one that mostly
 * moves gets faults of motion. In bytes, the level is a band's loudness or a brightness. */
static FaultKind spoil_sequence(Faulting *faulting) {
    Random *random = &faulting->random;
    size_t count = 1 + random_below(random, 1 + faulting->channels / 4),
           first = random_below(random, faulting->channels - count + 1);
    Habit habit = faulting->habits[first];
    double steady = faulting->examples->type == VALUES_BYTE ? 0.7 : 1 - pow(habit.motion / habit.deviation, 2);
    FaultKind kind = random_uniform(random) < fmax(steady, 0.2)
                         ? SHIFTED
                         : (FaultKind)(DAMPED_OR_SWOLLEN + random_below(random, FAULT_KINDS - DAMPED_OR_SWOLLEN));
    Random shared = random_start(random_bits(random), "fault");
    for (size_t channel = first; channel < first + count; channel++)
        spoil_channel(faulting, channel, kind, shared);
    return kind;
}

static bool add_fault(Faulting *faulting, SplitKind split) {
    Split normal = normal_split(faulting, split);
    size_t size = faulting->places * faulting->channels;
    Derived derived = derivation_copy(faulting->derivation, any_of(faulting, normal));
    for (size_t at = 0; at < size; at++)
        faulting->made[at] = value_of(faulting, derived.source, at);
    FaultKind kind = faulting->places > 1 ? spoil_sequence(faulting) : spoil_row(faulting, normal);
    derived.target = (float)(TARGET_MADE_UP + kind);
    void *values = derivation_add_values(faulting->derivation, &derived.start);
    for (size_t at = 0; values && at < size; at++)
        if (faulting->examples->type == VALUES_BYTE)
            ((uint8_t *)values)[at] = (uint8_t)fminf(fmaxf(roundf(faulting->made[at]), 0), UINT8_MAX);
        else
            ((float *)values)[at] = faulting->made[at];
    derivation_put(faulting->derivation, split, derivation_add(faulting->derivation, derived));
    return values != NULL;
}

static size_t fault_count(const Faulting *faulting, SplitKind split, double least, double most) {
    double room = MOST_FAULT_BYTES / (double)example_bytes(faulting->examples->shape, faulting->examples->type);
    return (size_t)ceil(fmin(fmax((double)normal_split(faulting, split).count, least), fmin(most, room)));
}

/* Few windows are joined by moved ones, and few real anomalies by their copies. */
static void repeat_scarce(Faulting *faulting, size_t faults) {
    Derivation *derivation = faulting->derivation;
    Split train = derivation->read->splits[SPLIT_TRAIN];
    size_t normal = normal_split(faulting, SPLIT_TRAIN).count, real = train.count - normal;
    size_t moves = derivation->collection->leeways.size ? (size_t)fmin(WANTED_WINDOWS / (double)normal, MOST_MOVES) : 0,
           copies = real ? (size_t)(REAL_SHARE * (double)faults / (double)real) : 0;
    for (const uint32_t *row = train.rows; row < train.rows + train.count; row++)
        for (size_t i = 1; i < (faulting->examples->targets[*row] ? copies : moves); i++)
            derivation_put(derivation, SPLIT_TRAIN,
                           derivation_add(derivation, derivation_move(derivation, *row, &faulting->random)));
}

static bool add_all(Faulting *faulting, const DataOptions *options, Error *error) {
    for (size_t channel = 0; channel < faulting->channels; channel++)
        faulting->habits[channel] = measure(faulting, channel);
    size_t counts[] = {[SPLIT_TRAIN] = fault_count(faulting, SPLIT_TRAIN, LEAST_TRAINED, MOST_TRAINED),
                       [SPLIT_VALIDATION] = fault_count(faulting, SPLIT_VALIDATION, LEAST_JUDGED, MOST_JUDGED)};
    repeat_scarce(faulting, counts[SPLIT_TRAIN]);
    for (SplitKind split = 0; split < SPLIT_TEST; split++) {
        for (size_t i = 0; i < counts[split]; i++)
            if (!progress_check(options->notifier, error) || !(add_fault(faulting, split) || fail_memory(error)))
                return false;
        Buffer *rows = &faulting->derivation->splits[split];
        random_shuffle(&faulting->random, (uint32_t *)rows->bytes, rows->size / sizeof(uint32_t));
    }
    return true;
}

bool faults_derive(Derivation *derivation, const DataOptions *options, Error *error) {
    const Dataset *examples = &derivation->collection->examples;
    size_t size = (size_t)shape_size(examples->shape), channels = (size_t)examples->shape.channels;
    Faulting faulting = {.derivation = derivation,
                         .examples = examples,
                         .places = size / channels,
                         .channels = channels,
                         .habits = calloc(channels, sizeof(Habit)),
                         .made = calloc(size, sizeof(float)),
                         .random = random_start(options->split.seed, "faults")};
    for (SplitKind split = 0; split < SPLIT_COUNT; split++)
        for (size_t i = 0; i < derivation->read->splits[split].count; i++) {
            uint32_t row = derivation->read->splits[split].rows[i];
            derivation_put(derivation, split, row);
            if (split != SPLIT_TEST && examples->targets[row] == TARGET_NORMAL)
                buffer_add(&faulting.normal[split], &row, sizeof row);
        }
    const Buffer *normal = faulting.normal;
    bool ok = (faulting.habits && faulting.made && !normal[0].failed && !normal[1].failed) || fail_memory(error);
    ok = ok && ((normal[SPLIT_TRAIN].size && normal[SPLIT_VALIDATION].size) ||
                fail(error, ERROR_INPUT, "too few examples: no normal one is left to %s",
                     normal[SPLIT_TRAIN].size ? "validate" : "train on"));
    ok = ok && add_all(&faulting, options, error) && derivation_finish(derivation, false, error);
    buffer_free(&faulting.normal[SPLIT_TRAIN]);
    buffer_free(&faulting.normal[SPLIT_VALIDATION]);
    free(faulting.habits);
    free(faulting.made);
    return ok;
}

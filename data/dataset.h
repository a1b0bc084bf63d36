/* One immutable data set with its splits, in memory that other processes can map. */
#pragma once

#include "base/files.h"
#include "base/hash.h"
#include "base/random.h"
#include "base/shape.h"
#include "heads/head.h"

/* Doubles occur only in what a reader collects; the front end scales them to floats. */
typedef enum { VALUES_BYTE, VALUES_FLOAT, VALUES_DOUBLE } ValueType;
typedef enum { SPLIT_TRAIN, SPLIT_VALIDATION, SPLIT_TEST, SPLIT_COUNT } SplitKind;

typedef struct {
    const uint32_t *rows;
    size_t count;
} Split;

/* From the loosest to the strictest. Copies stay together in each. */
typedef enum { SPLIT_AT_RANDOM, SPLIT_BY_GROUPS, SPLIT_BY_TIME } SplitManner;

/* Where each example goes, which may be nowhere. Starts zeroed. See data/splits/partition.h. */
typedef struct {
    uint32_t *rows; /* the splits, one after another */
    Split splits[SPLIT_COUNT];
    uint64_t *groups; /* by example, what stays together; or NULL */
    bool *leaked;     /* by example: it is held out, but a model has met it or its kin in training */
    SplitManner manner;
    bool is_own;                    /* it does not follow from the labels, the reader's groups and a seed alone */
    bool is_new_to_earlier_weights; /* those of the run that this one starts from have met nothing that is held out */
    Path line;                      /* how it was made and why, for the user */
} Partition;

/* See data/origins.h. */
typedef struct {
    size_t text, number;
} ExampleOrigin;

/* How many steps along its width an example may be moved, either way, among the values that it shares with others. */
typedef struct {
    uint32_t back, ahead;
} Leeway;

/* Where a window lies on a line that runs through all recordings, in rows or samples. Later examples start later. */
typedef struct {
    uint64_t start, end;
} Extent;

/* How changed copies of examples are made. Examples that overlap are moved within their leeway, which takes no further
 * values. For others, threads call `make` at once. */
typedef struct {
    int copies;
    const Leeway *leeways; /* by example */
    void (*make)(const void *context, const void *example, Random *random, void *copy);
    const void *context;
    size_t context_bytes; /* if it holds no pointers, so that the data set can keep it */
} Augmentation;

/* A reader fills it in and the front end works on it, in memory that they own. dataset_share then makes it immutable.
 */
typedef struct Dataset {
    Shape shape;
    ValueType type;
    size_t count;
    const void *values;        /* [row][height][width][channel] */
    size_t value_count;        /* the copies' too */
    int copies;                /* changed ones of each example, for training: further rows, which lie in no split */
    const uint64_t *starts;    /* by row, its first value, where examples overlap; else NULL. See dataset_start */
    const bool *unscaled;      /* per channel, whether it is a flag that is not to be standardized; or NULL */
    const float *mean, *scale; /* per channel. A network sees (value - mean) * scale */
    const char *recipe;        /* JSON or NULL: the front end, up to its standardizing */
    const void *copier;        /* the context that made the copies, for a view to make others; or NULL */
    size_t copier_bytes;
    uint64_t copy_seed;

    Task task;
    const float *targets; /* [row][task_target_size] */

    /* By example, what each split gets its share of: the class, or a range of values. */
    const int32_t *strata;
    int stratum_count;
    size_t validation_count, test_count; /* the last examples, where those splits came with the data */
    /* Every prefix of a split but the test holds the strata in their proportions. */
    Split splits[SPLIT_COUNT];
    const uint64_t *groups; /* these five are as in a Partition */
    const bool *leaked;
    SplitManner manner;
    bool split_is_own, is_new_to_earlier_weights;
    double validation_share;

    /* Where data/watch/ has made further examples, which follow those that were read. Else all are zero. */
    size_t read_count;
    Split read_splits[SPLIT_COUNT];  /* see dataset_read_splits */
    const uint8_t *marks;            /* by example, for the windows of streams */
    size_t first_mined, mined_count; /* normal windows of the training's streams, which lie in no split */

    /* For scores by group: each example's number among these names, which end with NUL. Or NULL. */
    const uint32_t *group_numbers;
    const char *group_names;
    size_t group_name_bytes;

    const ExampleOrigin *origins; /* by example; NULL where they have only their numbers */
    const char *origin_texts;
    size_t origin_text_bytes;
    bool are_files;       /* or windows of files, whose names the origins have */
    uint64_t fingerprint; /* of the examples and labels, however they were stored */

    int descriptor; /* of `memory`, once it is shared */
    const void *memory;
    size_t memory_bytes;

    /* Of one that is derived, as a view is. It owns the first two. */
    struct Dataset *source;
    void *own;
    const struct Dataset *untransformed; /* the same rows before the front end's transform, if it has one */
} Dataset;

typedef struct {
    double validation; /* the share of the training data; if negative, a tenth, or a fifth of a small set */
    uint64_t seed;
} SplitOptions;

typedef struct {
    SplitOptions split;
    const Partition *partition; /* without one the examples are dealt at random */
    Augmentation augmentation;
    const volatile sig_atomic_t *interrupted;
} Sharing;

/* Copies the examples, with their splits and their changed copies, into memory that other processes can map. Without a
 * `mean`, they are standardized by the training split. */
bool dataset_share(const Dataset *examples, const Sharing *sharing, Dataset *dataset, Error *error);
/* Maps another process's data set from its `descriptor`, which this one then owns. */
bool dataset_map(int descriptor, Dataset *dataset, Error *error);
/* Seeded noise with random targets, for timing and checking back ends. */
bool dataset_of_noise(Shape shape, ValueType type, Task task, size_t count, Dataset *dataset, Error *error);
/* The same data, of which it owns nothing. */
Dataset dataset_borrow(const Dataset *dataset);
/* Makes it a derived one that is still the same, and returns so many bytes that live as long as it does. */
void *dataset_derive(Dataset *dataset, size_t bytes, Error *error);
/* Accepts a zeroed one. */
void dataset_free(Dataset *dataset);

size_t dataset_count_leaked(const Dataset *data, SplitKind split);
/* The first training rows of class 0, as many as `rows` has room for. */
Split dataset_normal_rows(const Dataset *data, uint32_t *rows, size_t room);

/* Of the user's own examples, without any that were made of them. */
static inline const Split *dataset_read_splits(const Dataset *data) {
    return data->read_count ? data->read_splits : data->splits;
}

/* Values, starts and targets have this many. */
static inline size_t dataset_row_count(const Dataset *data) {
    return data->count * (1 + (size_t)data->copies);
}

/* The row of an example or of one of its copies. Successive turns go through them all. */
static inline uint32_t dataset_copy(const Dataset *data, uint32_t row, uint64_t turn) {
    return (uint32_t)(row + data->count * (turn % (1 + (uint64_t)data->copies)));
}

/* What the copy in this row is drawn by. */
static inline Random dataset_copy_random(const Dataset *data, size_t row) {
    return random_start(hash_mix(data->copy_seed, row), "copy");
}

/* Where an example's values begin. The windows of a log share theirs. */
static inline size_t dataset_start(const Dataset *data, size_t row) {
    return data->starts ? data->starts[row] : row * (size_t)shape_size(data->shape);
}

static inline Cases dataset_cases(const Dataset *data, Split split) {
    return (Cases){
        .task = &data->task, .targets = data->targets, .marks = data->marks, .rows = split.rows, .count = split.count};
}

/* Whether they are worth threads. */
static inline bool dataset_is_large(const Dataset *examples) {
    return examples->count > 10000;
}

/* `at` counts values from the first example's first. */
static inline double dataset_number(const Dataset *examples, size_t at) {
    return examples->type == VALUES_DOUBLE  ? ((const double *)examples->values)[at]
           : examples->type == VALUES_FLOAT ? (double)((const float *)examples->values)[at]
                                            : (double)((const uint8_t *)examples->values)[at];
}

/* Empty if they have no origins. */
static inline const char *dataset_file(const Dataset *examples, size_t row) {
    return examples->origins ? examples->origin_texts + examples->origins[row].text : "";
}

static inline float dataset_value(const Dataset *data, size_t at) {
    return data->type == VALUES_BYTE ? (float)((const uint8_t *)data->values)[at] : ((const float *)data->values)[at];
}

/* Grey or RGB bytes, which can be resized and converted. */
static inline bool examples_are_pictures(Shape shape, ValueType type) {
    return type == VALUES_BYTE && (shape.channels == 1 || shape.channels == 3);
}

static inline size_t value_size(ValueType type) {
    return type == VALUES_DOUBLE ? sizeof(double) : type == VALUES_FLOAT ? sizeof(float) : 1;
}

static inline size_t example_bytes(Shape shape, ValueType type) {
    return (size_t)size_product(shape_size(shape), (int64_t)value_size(type));
}

static inline const void *dataset_example(const Dataset *data, size_t row) {
    return (const char *)data->values + dataset_start(data, row) * value_size(data->type);
}

/* Of the example whose values begin at `start`. */
static inline uint64_t dataset_hash(const Dataset *examples, size_t start) {
    return hash_bytes(0, (const char *)examples->values + start * value_size(examples->type),
                      example_bytes(examples->shape, examples->type));
}

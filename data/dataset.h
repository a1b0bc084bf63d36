/* One immutable data set with its splits, in memory that other processes can map. */
#pragma once

#include "base/files.h"
#include "base/hash.h"
#include "base/head.h"
#include "base/random.h"
#include "base/shape.h"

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

/* A regression's label is origin + unit * target. */
typedef struct {
    double origin, unit;
} TargetScale;

typedef struct {
    Shape shape;
    ValueType type;
    HeadKind head;
    int classes;
    size_t count;
    const void *values;     /* [row][height][width][channel], after the front end's scaling */
    size_t value_count;     /* the copies' too */
    int copies;             /* changed ones of each example, for training: further rows, which lie in no split */
    const uint64_t *starts; /* by row, its first value, where examples overlap; else NULL. See dataset_start */
    const int32_t *labels;
    /* By row, for a regression; else NULL. It then has one class, which is named after the labels, and they are all 0.
     */
    const float *targets;
    TargetScale target;     /* the training split's have mean 0 and deviation 1 */
    const uint64_t *groups; /* these five are the partition's */
    const bool *leaked;
    SplitManner manner;
    bool split_is_own, is_new_to_earlier_weights;
    const ExampleOrigin *origins; /* by example; NULL where they have only their numbers */
    const char *origin_texts;
    /* Every prefix of a split but the test holds the classes in their proportions. */
    Split splits[SPLIT_COUNT];
    /* Per channel, over the training split. A network sees (value - mean) * scale. */
    const float *mean, *scale;
    const char *class_names; /* one after another, each ending with NUL */
    const char *recipe;      /* JSON or empty: the front end's first two stages */
    uint64_t fingerprint;    /* of the examples and labels, however they were stored */
    double validation_share;
    bool validation_is_given; /* that split came with the data */
    int descriptor;
    const void *memory;
    size_t memory_bytes;
} Dataset;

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
} Augmentation;

/* What a reader finds. The last `test_count` examples are the test data, and `validation_count` come before them. */
typedef struct {
    Shape shape;
    ValueType type;
    int classes;
    size_t count, test_count;
    const void *values;
    const int32_t *labels;
    const char *class_names;
    /* These may be 0. */
    size_t validation_count;
    const uint64_t *starts; /* as in a Dataset */
    size_t value_count;     /* with `starts` */
    const float *targets;
    TargetScale target;
    const uint64_t *groups; /* examples of one group stay in one split */
    const bool *unscaled;   /* per channel */
    const ExampleOrigin *origins;
    const char *origin_texts;
    size_t origin_text_bytes;
    bool are_files; /* or windows of files, whose names the origins have */
    const char *recipe;
    const Partition *partition; /* without one they are dealt at random */
    const float *mean, *scale;  /* per channel, in place of those of the training split */
    const volatile sig_atomic_t *interrupted;
    Augmentation augmentation;
    double most_deviations; /* a channel is scaled down until no training value lies further from its mean */
} Examples;

typedef struct {
    double validation; /* the share of the training data; if negative, a tenth, or a fifth of a small set */
    uint64_t seed;
} SplitOptions;

/* Copies the examples. Without test data, a tenth of each class is set aside for it. */
bool dataset_create(const Examples *examples, SplitOptions options, Dataset *dataset, Error *error);
/* Maps another process's data set from its `descriptor`, which this one then owns. */
bool dataset_map(int descriptor, Dataset *dataset, Error *error);
/* Seeded noise with random labels, for timing and checking back ends. One class makes it a regression. */
bool dataset_of_noise(Shape shape, ValueType type, int classes, size_t count, Dataset *dataset, Error *error);
/* Accepts a zeroed one. */
void dataset_free(Dataset *dataset);

size_t dataset_count_leaked(const Dataset *data, SplitKind split);

/* Values, starts, labels and targets have this many. */
static inline size_t dataset_row_count(const Dataset *data) {
    return data->count * (1 + (size_t)data->copies);
}

/* The row of an example or of one of its copies. Successive turns go through them all. */
static inline uint32_t dataset_copy(const Dataset *data, uint32_t row, uint64_t turn) {
    return (uint32_t)(row + data->count * (turn % (1 + (uint64_t)data->copies)));
}

/* Where an example's values begin. The windows of a log share theirs. */
static inline size_t dataset_start(const Dataset *data, size_t row) {
    return data->starts ? data->starts[row] : row * (size_t)shape_size(data->shape);
}

static inline size_t examples_start(const Examples *examples, size_t row) {
    return examples->starts ? examples->starts[row] : row * (size_t)shape_size(examples->shape);
}

static inline size_t examples_value_count(const Examples *examples) {
    return examples->starts ? examples->value_count : examples->count * (size_t)shape_size(examples->shape);
}

/* Whether they are worth threads. */
static inline bool examples_are_many(const Examples *examples) {
    return examples->count > 10000;
}

/* `at` counts values from the first example's first. */
static inline double examples_value(const Examples *examples, size_t at) {
    return examples->type == VALUES_DOUBLE  ? ((const double *)examples->values)[at]
           : examples->type == VALUES_FLOAT ? (double)((const float *)examples->values)[at]
                                            : (double)((const uint8_t *)examples->values)[at];
}

/* Empty if they have no origins. */
static inline const char *examples_file(const Examples *examples, size_t row) {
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
static inline uint64_t examples_hash(const Examples *examples, size_t start) {
    return hash_bytes(0, (const char *)examples->values + start * value_size(examples->type),
                      example_bytes(examples->shape, examples->type));
}

/* The settings under `data`, as a reader needs them. */
#pragma once

#include "data/arrays/npy.h"
#include "data/front_end.h"
#include "data/splits/record.h"

typedef enum { SPLIT_RULE_AUTO, SPLIT_RULE_RANDOM, SPLIT_RULE_TIME } SplitRule;

/* What the networks of a run that resumes take and give. What the readers would choose gives way to it. Zeroed for a
 * new run. */
typedef struct {
    Shape shape;
    int outputs;
    int frame, step; /* of a spectrogram */
} RunInput;

/* What is 0 or NULL is worked out from the data. It borrows from the settings, and `label` may point into it. */
typedef struct {
    SplitOptions split;
    SplitRule rule;
    HeadKind head; /* HEAD_COUNT to have the labels decide */
    const char *label, *group, *layout;
    json_t *label_setting; /* a text, or a column's number, which `label` then spells */
    json_t *labels;        /* the list of several values' columns, of which that is the first; or NULL */
    Label label_digits;
    int height, width, channels;
    json_t *ignore, *categorical; /* lists of a table's columns */
    json_t *normal;               /* a class, or a list of them */
    json_t *test;                 /* a list of groups */
    json_t *window, *hop;         /* samples as a number, or a duration as a text */
    json_t *step;                 /* the same, between the frames of a sound */
    int rate, bands;
    int copies; /* negative to have it worked out */
    /* Whether a front end for sound leaves the network enough of the run's `limits`. May be NULL. */
    bool (*affords)(const void *limits, const SoundFormat *format);
    const void *limits;
    double false_alarms_per_hour, false_alarm_share;
    double most_weights, most_ram_bytes; /* that the run's limits leave a network */
    const Notifier *notifier;
    const FrontEnd *front_end; /* a model's, to use instead of fitting one */
    const Task *task;          /* and that model's */
    bool adapts;               /* for a new model, so that what does not suit these examples may change */
    bool may_enlarge;          /* `height` and `width` by a third, for few files of pictures that have so much detail */
    bool is_unsplit;           /* all examples are in the training split */
    bool keeps_to_test;        /* and if a test split came with the data, only its examples are */
    const SplitRecord *exact;  /* the split that a run had of the same examples */
    const SplitRecord *earlier; /* or one of other examples, to follow */
    RunInput run;
    Arrays arrays; /* if it has examples, they are the data, and the path only names it */
} DataOptions;

/* From an object with the keys of `data`, of a run or of a model. Sets the members up to `copies`. */
bool data_options_read(const json_t *settings, DataOptions *options, Error *error);
/* Has the data read through a model's front end, which the options then borrow. */
void data_options_follow(DataOptions *options, const FrontEnd *front_end, const Task *task);
/* What a model stores of them, so that its data can be read and split again. */
json_t *data_options_describe(const DataOptions *options, double validation_share);

/* The length that a setting such as data.window gives, where a second has `rate` samples. */
bool data_options_samples(const char *key, const json_t *length, double rate, int64_t *samples, Error *error);

/* Whether the labels are known to be values, or to name classes. Until they are read, they may be neither. */
static inline bool data_options_want_values(const DataOptions *options) {
    return options->head != HEAD_COUNT && !head_of(options->head)->has_classes;
}

static inline bool data_options_want_classes(const DataOptions *options) {
    return options->head != HEAD_COUNT && head_of(options->head)->has_classes;
}

static inline bool data_options_want_boxes(const DataOptions *options) {
    return options->head != HEAD_COUNT && head_gives_map(options->head);
}

/* Whether a label holds several values. */
static inline bool data_options_want_several(const DataOptions *options) {
    return data_options_want_values(options) && !head_gives_map(options->head) &&
           head_of(options->head)->least_outputs > 1;
}

static inline Watch data_options_watch(const DataOptions *options) {
    return options->head == HEAD_COUNT ? WATCH_NOTHING : head_of(options->head)->watch;
}

/* Whether a model or a run depends on the examples as they were, so that a fault can only be warned of. */
static inline bool data_options_are_bound(const DataOptions *options) {
    return options->run.outputs || (options->front_end && !options->adapts);
}

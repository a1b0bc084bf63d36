/* What the reader of a format provides, and what readers share. */
#pragma once

#include "base/json.h"
#include "data/group_names.h"
#include "data/load.h"
#include "data/origins.h"
#include "data/progress.h"
#include "data/sources/source.h"

typedef struct Collection Collection;
typedef struct Streams Streams;

typedef enum {
    CLUE_PERSON,     /* it is called patient, speaker or the like */
    CLUE_IDENTIFIER, /* it is called like an ID, or is one field of the files' names */
    CLUE_NAME,       /* the start of the files' names, or their folder */
    CLUE_CATEGORY,
    CLUE_CLUSTER,
} ClueKind;

/* What may turn out to tell the examples' groups, such as a table's column. */
typedef struct {
    ClueKind kind;
    const char *name;
    size_t column;
    uint64_t *keys; /* by example */
} GroupClue;

/* CLUE_PERSON, CLUE_IDENTIFIER or CLUE_CATEGORY. */
ClueKind clue_kind_of_name(const char *name);

/* What a reader collects: training examples first, then those of the validation and test splits, if it has them. */
struct Collection {
    /* The reader sets its shape, type, counts of given splits and `are_files`. Its arrays come to point at these. */
    Dataset examples;
    Buffer values;
    Buffer starts;  /* optional, uint64_t: the first value of each example, where they overlap */
    Buffer leeways; /* a Leeway for each of those */
    Buffer labels;  /* int32_t from 0; the numbers that occur become the classes */
    Buffer names;   /* optional: the names of the labels 0, 1, ..., each ending with NUL */
    Buffer targets; /* floats, where they follow from no label. The reader then sets the task, with these names */
    Buffer groups;  /* uint64_t: hashes, of `data.group` or else of recordings */
    Buffer clues;   /* optional: GroupClue, whose keys it owns */
    Buffer times; /* optional, double: by a clock; for windows it is needed, and may be their place in the recording */
    Buffer extents;         /* an Extent for each example, if some are windows of recordings */
    const char *clock_name; /* of a table's column, which has the number `clock_column` */
    size_t clock_column;
    Origins origins;
    GroupNames group_names;    /* optional: for each example, where only the reader knows them */
    Streams *streams;          /* of events: see data/watch/streams.h */
    bool numeric_labels;       /* see collection_label */
    bool decimal_comma;        /* in such labels */
    Path word_place;           /* optional: where the first label that is no number stands */
    Path label_name;           /* optional: of their column */
    Buffer value_names;        /* optional: of several values, each ending with NUL; see LABEL_JOINT */
    json_t *recipe;            /* optional: what it takes to read further inputs in the same way */
    Buffer unscaled;           /* optional: a bool for each channel that is not to be standardized */
    Augmentation augmentation; /* optional */
    /* All optional. `encode` fills in shape and values, by a training split that may be replaced; so it may be called
     * again, and `set_aside` before that. `finish` has the last one, and the classes or ranges of values. */
    bool (*encode)(Collection *collection, Split train, Error *error);
    void (*set_aside)(Collection *collection, size_t column);
    void (*finish)(Collection *collection, Split train);
    void (*release)(void *state);
    void *state;
    bool is_sized; /* the reader has brought its pictures to their size */
};

typedef struct {
    const char *name;
    bool (*recognizes)(const Source *source);
    bool (*read)(Source *source, const DataOptions *options, Collection *collection, Error *error);
} Reader;

extern const Reader idx_reader, cifar_reader, cifar100_reader, array_reader, box_reader, picture_reader, sound_reader,
    series_reader, log_reader, table_reader;

/* What array_reader makes of files, of `options->arrays`. */
bool arrays_read_memory(const DataOptions *options, Collection *collection, Error *error);
/* Replaces the labels, which are numbers, by the names with those numbers. */
void arrays_name_classes(Collection *collection, const char *const *names);

static inline size_t collection_count(const Collection *collection) {
    return collection->labels.size / sizeof(int32_t);
}

static inline SplitKind collection_given_split(const Collection *collection, size_t example) {
    size_t after = collection_count(collection) - example;
    return after <= collection->examples.test_count                                           ? SPLIT_TEST
           : after <= collection->examples.test_count + collection->examples.validation_count ? SPLIT_VALIDATION
                                                                                              : SPLIT_TRAIN;
}

void collection_free(Collection *collection);
/* Fails unless so many examples of its shape and type fit in memory. */
bool collection_check_size(const Collection *collection, size_t count, Error *error);
/* Sets the number of changed copies: data.copies, or else `wanted` or as many as fit. One takes `bytes`. */
bool collection_plan_copies(Collection *collection, const DataOptions *options, double wanted, size_t bytes,
                            Error *error);

typedef struct {
    const char *const *texts; /* for each example */
    size_t count;
    Path (*place)(const void *context, size_t example); /* of its text, for messages */
    const void *context;
} LabelTexts;

/* Several values make one label, with this between their texts. */
#define LABEL_JOINT "\t"

/* Whether a regression can take this text for its label. */
bool collection_read_value(const Collection *collection, const char *text, double *value);
/* Sets `labels` and `names` from a text for each example, ordered by bytes. With `numeric_labels`, texts that are all
 * numbers are ordered by value, and "1.0" is "1". But "1.10" is not "1.1". */
bool collection_label(Collection *collection, LabelTexts given, Error *error);

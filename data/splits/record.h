/* What a run keeps of its split, so that a resume has the same one, and a later run knows what it has trained on. */
#pragma once

#include "base/json.h"
#include "data/dataset.h"

/* Goes up with any mend after which a reader sees other examples in the same files. */
enum { READERS_REVISION = 2 };

typedef struct {
    uint64_t values; /* see split_record_hash; 0 if not known */
    uint64_t file;   /* see split_record_file; 0 if not known */
    uint32_t number; /* within that, as in its origin */
    uint32_t row : 30, split : 2;
} RecordedExample;

/* Starts zeroed. */
typedef struct {
    json_t *facts;   /* docs/files.md lists them */
    Buffer examples; /* a RecordedExample each, in the order of the splits */
} SplitRecord;

/* Of an example's values behind the front end. */
static inline uint64_t split_record_hash(uint64_t hash_of_bytes) {
    return hash_of_bytes & ~UINT64_C(3);
}

/* Of a file's name as an origin has it. */
uint64_t split_record_file(const char *name);

static inline const RecordedExample *split_record_examples(const SplitRecord *record, size_t *count) {
    *count = record->examples.size / sizeof(RecordedExample);
    return (const RecordedExample *)record->examples.bytes;
}

/* Appends the bytes of a file. */
void split_record_encode(const SplitRecord *record, Buffer *out);
/* Errors say what the bytes are, such as "damaged". */
bool split_record_decode(const Buffer *bytes, SplitRecord *record, Error *error);
/* Adds the examples of a data set, and the facts about its split. */
void split_record_describe(const Dataset *data, SplitRecord *record);
void split_record_free(SplitRecord *record);
/* Whether it was made of just these examples. */
bool split_record_is_of(const SplitRecord *record, const Dataset *data);

/* Where each example came from, so that a user can find it again. */
#pragma once

#include "base/files.h"
#include "data/dataset.h"

/* Starts zeroed. A reader adds one for each example, or none at all. */
typedef struct {
    Buffer items; /* an ExampleOrigin each */
    Buffer texts; /* each ending with NUL */
} Origins;

/* `unit` says what the number counts, such as "line"; without one it is NULL, and the number is not shown. */
void origins_add(Origins *origins, const char *file, const char *unit, size_t number);
/* Such as "train/cat/7.jpg", "rows.csv, line 12" or "example 12". */
Path origin_describe(const ExampleOrigin *origins, const char *texts, size_t row);

static inline Path dataset_origin(const Dataset *data, size_t row) {
    return origin_describe(data->origins, data->origin_texts, row);
}

/* Reads inputs for a trained model, as its training data was read. */
#pragma once

#include "data/arrays/npy.h"
#include "data/front_end.h"

/* Where an input came from. */
typedef struct {
    const char *file;
    int64_t row;        /* within an array or a table, from 0; else -1 */
    int64_t start;      /* of a window within a recording, in samples at the model's rate; else -1 */
    bool starts_stream; /* no window comes right before this one */
    Shape original;     /* of a picture, before it was resized; else zeroed */
} Origin;

typedef struct {
    const FrontEnd *front_end;
    /* Gets each input as a Dataset would hold it. Returning false ends the reading. */
    bool (*take)(void *context, const float *values, Origin origin, Error *error);
    void *context;
    const Notifier *notifier; /* hears of broken files, which are skipped and counted */
    size_t broken;
    bool listens; /* as a device does: silence comes before and after each sound */
} InputReader;

/* A picture, a sound, an .npy or .npz file, a table, or a folder or archive of those. */
bool inputs_read(InputReader *reader, const char *path, Error *error);
/* An array in memory, whose first axis has to count the examples. */
bool inputs_read_array(InputReader *reader, const Array *array, Error *error);

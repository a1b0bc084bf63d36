/* What the reader of a format provides, and what readers share. */
#pragma once

#include "base/files.h"
#include "data/dataset.h"

/* What a reader collects: training examples first, then test examples. */
typedef struct {
    Shape shape;
    Buffer values;
    Buffer labels; /* int32_t, as in the files; the numbers that occur become the classes */
    Buffer names;  /* optional: the names of the labels 0, 1, ..., each ending with NUL */
    size_t test_count;
} Collection;

typedef struct {
    const char *name;
    bool (*recognizes)(const char *path);
    bool (*read)(const char *path, Collection *collection, Error *error);
} Reader;

extern const Reader idx_reader, cifar_reader;

/* Finds `name` in the folder, with or without ".gz". If neither is there, `path` is the first. */
bool reader_find_file(const char *folder, const char *name, Path *path);
/* Appends a file's content, unpacked if it is gzip, whatever its name. */
bool reader_load_file(const char *path, Buffer *content, Error *error);

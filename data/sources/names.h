/* What the name of a file or folder tells: its kind, and its split. */
#pragma once

#include "data/dataset.h"

/* The part after the last slash. */
const char *name_base(const char *name);
/* That part, less its extension. */
Path name_stem(const char *name);
/* The length of a last extension such as ".gz" or ".zst", or 0. */
size_t name_compression_length(const char *name);
/* In any case, and before such a last extension. `extensions` ends with NULL. */
bool name_has_extension(const char *name, const char *const *extensions);
bool name_is_archive(const char *name);
/* Takes these words out of the name, in any case, and appends them to `removed` unless that is NULL. */
void name_remove_words(char *name, const char *const *words, Buffer *removed);

/* These give SPLIT_COUNT for no split, and take any case. */

/* By any word in the first `length` bytes: training_set, wineTest, adult.test, val2017, dev. "train_test" has none. */
SplitKind split_in_name(const char *name, size_t length);
/* Of a file's own name, or else of the nearest folder above it that has one. */
SplitKind split_in_path(const char *path);

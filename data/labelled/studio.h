/* info.labels, in which Edge Impulse's export lists its files with their labels and splits. */
#pragma once

#include "base/json.h"
#include "data/sources/source.h"

enum { MOST_STUDIO_LIST_BYTES = 256 << 20 };

bool studio_is_list(const SourceFile *file);
/* Its entries, each with a "path" and a "label". NULL on an error, which names the file. */
json_t *studio_read_entries(Source *source, const SourceFile *file, Error *error);
/* The same as a CSV table of file, split and label. */
bool studio_read_table(Source *source, const SourceFile *file, Buffer *table, Error *error);
/* Those of an entry whose label changes along the recording, or NULL. */
const json_t *studio_label_ranges(const json_t *entry);
/* Empty if it has none. */
const char *studio_label(const json_t *entry);

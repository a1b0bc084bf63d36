/* Paths and whole files. Errors name the path. */
#pragma once

#include "base/buffer.h"

#include <limits.h>

/* One byte longer than the system allows, so that a path that was cut short fails to open. */
typedef struct {
    char text[PATH_MAX + 1];
} Path;

/* Stands for the path of data that has none. */
#define ARRAYS_IN_MEMORY "arrays in memory"

Path path_format(const char *format, ...) PRINTF_LIKE(1);
Path path_join(const char *folder, const char *name);
bool path_exists(const char *path);
bool path_is_folder(const char *path);
/* With its parents. */
bool folder_create(const char *path, Error *error);
/* The folder in which this file would lie. */
bool folder_create_for(const char *file, Error *error);
/* Makes the name of a new file, or of a new folder, survive a power cut. */
void folder_sync_for(const char *file);

/* Appends the file to `content`; one of more than `most_bytes` is an error. */
bool file_read(const char *path, size_t most_bytes, Buffer *content, Error *error);
/* The same into an empty buffer, as UTF-8 without a byte order mark. UTF-16 is converted. */
bool file_read_text(const char *path, size_t most_bytes, Buffer *content, Error *error);
/* Readers see the old content or the new, also after a crash. Once this returns, the new survives a power cut. */
bool file_replace(const char *path, const void *bytes, size_t size, Error *error);
/* In place, as a memory file needs. */
bool file_overwrite(const char *path, const Buffer *content, Error *error);
/* A file in memory with this content. The caller closes `*descriptor` unless it is negative. */
bool memory_file_create(const Buffer *content, int *descriptor, Error *error);
/* By which this process's children can open it. */
Path memory_file_path(int descriptor);
/* Leaves errno set on failure. */
bool file_write_all(int descriptor, const void *bytes, size_t size);

/* The files at a user's path: those of a folder, those in an archive, or a single one. */
#pragma once

#include "base/files.h"
#include "data/sources/names.h"

#include <stdint.h>

enum { HEAD_BYTES = 8 };

/* A reader may put a table of its own making in a file's place. See source_replace. */
typedef enum {
    FILE_AS_IT_IS,
    FILE_TABLE,
    FILE_JOINED, /* a table of several files */
    FILE_LIST,   /* a table that may name other files */
    FILE_BROKEN, /* it should have become a table, and reading it gives the cause */
    FILE_GONE,
} FileState;

typedef struct {
    char *name;      /* below the path, with slashes; a folder's ends with one */
    size_t position; /* in the order that is quickest to read */
    Buffer held;     /* an archive's file, while there is room; or what stands in its place */
    FileState state;
    bool is_held, is_link;
    char head[HEAD_BYTES];
} SourceFile;

typedef enum { SOURCE_FILE, SOURCE_FOLDER, SOURCE_ARCHIVE } SourceKind;

typedef struct ArchiveCursor ArchiveCursor;

typedef struct {
    Path path;
    SourceKind kind;
    SourceFile *files; /* by the bytes of their names, without what desktops and notebooks leave around */
    size_t count, capacity, most_bytes;
    int descriptor; /* of an archive */
    ArchiveCursor *cursor;
} Source;

/* Close it whatever this returns. */
bool source_open(const char *path, Source *source, Error *error);
/* Replaces the source by the archive that is one of its files. */
bool source_enter(Source *source, const SourceFile *file, Error *error);
void source_close(Source *source);
/* From now on the file has this content, which it takes. Threads may replace different files at once. */
void source_replace(const SourceFile *file, FileState state, Buffer *content);
/* The same with a place and a cause. */
void source_mark_broken(const SourceFile *file, const char *failure);
/* Fails if tables of so many bytes in all do not fit in memory. */
bool source_check_made(const Source *source, size_t bytes, Error *error);
/* Removes the files that are FILE_GONE, which moves the others. */
void source_compact(Source *source);

/* The file of this name, compressed or not, that lies least deep. NULL if there is none. */
const SourceFile *source_find(const Source *source, const char *name);
/* For messages. */
Path source_place(const Source *source, const SourceFile *file);
bool source_starts_with(const Source *source, const SourceFile *file, const char *magic);
/* Fills an empty buffer with the content, decompressed. Threads may share a source that is no archive. */
bool source_read(Source *source, const SourceFile *file, Buffer *content, Error *error);
/* The same for a file that has to be there. */
bool source_read_named(Source *source, const char *name, Buffer *content, Path *place, Error *error);

typedef bool FileFilter(const Source *source, const SourceFile *file);
/* Chooses a file for each split by their names, among those that pass the filter. A lone file is for training, and so
 * is the only one without a split in its name, as adult.data is beside adult.test. `plural` names them in the error. */
bool source_find_splits(const Source *source, FileFilter *is_candidate, const SourceFile *files[SPLIT_COUNT],
                        const char *plural, Error *error);

/* A third of the memory, since data is held twice while it is loaded. */
size_t most_data_bytes(void);

/* Reads and decodes many of a source's files, on all cores. */
#pragma once

#include "data/sources/source.h"

/* Threads call it at once, each for another file. The error gives the cause without the place. */
typedef bool FileDecoder(void *context, size_t index, const Buffer *content, Error *error);

typedef struct {
    const SourceFile *const *files;
    size_t count;
    FileDecoder *decode;
    void *context;
    size_t most_broken;       /* with more than these, the rest is left undone */
    const Notifier *notifier; /* hears of the progress; may be NULL */
    bool maps;                /* the decoder takes what source_map gives */
} Decoding;

/* Sets failures[i] to the place and cause if file i is broken. They start as NULL, and the caller frees them. */
bool source_decode(Source *source, const Decoding *decoding, char **failures, Error *error);

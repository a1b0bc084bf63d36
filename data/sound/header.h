/* Checks a sound's header against its file, since libsndfile believes it. */
#pragma once

#include "base/buffer.h"
#include "data/repairs.h"

/* The bytes that libsndfile is to read: a part of the file's, or of a mended copy. */
typedef struct {
    const unsigned char *bytes;
    size_t size;
    Buffer mended; /* the caller frees it */
} SoundBytes;

/* Fails if the file was cut short. */
bool sound_header_check(const Buffer *content, SoundBytes *sound, Repairs *repairs, Error *error);

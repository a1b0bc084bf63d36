/* The sounds among a source's files, and their spectrograms. */
#pragma once

#include "data/labelled/labelled.h"
#include "data/sound/format.h"
#include "data/sound/recording.h"

/* Any sound file. */
bool is_sound(const Source *source, const SourceFile *file);
/* One in a folder such as _background_noise_. */
bool is_background_noise(const Source *source, const SourceFile *file);
/* The others, which are examples. */
extern const FileKind sound_kind;

/* What came of one file. Starts zeroed. */
typedef struct {
    Buffer spectrograms; /* of its windows; the caller frees them */
    size_t samples, first_start;
    FloatRange floats;
    bool is_silent;
    Repairs repairs;
} DecodedSound;

/* Where decoded sounds go: the context of `sound_file_decode`. */
typedef struct {
    const SoundTables *tables;
    const Notifier *notifier;
    DecodedSound *sounds; /* for each file */
} SoundTarget;

/* A clip gives its loudest window, and a recording one for each hop. They follow those that are there. */
FileDecoder sound_file_decode;

/* One sound file, as 16-bit samples of one channel at the rate that is wanted. Errors give the cause without the
 * place. */
#pragma once

#include "base/buffer.h"
#include "data/repairs.h"

#include <stdint.h>

/* At its own rate and at the one that is wanted: an hour and a half at 48 kHz. */
enum { MOST_RECORDING_SAMPLES = 1 << 28 };

typedef struct {
    int rate;
    double seconds;
} RecordingInfo;

/* What a file of floats tells of its unit. Zeroed for any other. */
typedef struct {
    float peak;
    bool are_whole;
} FloatRange;

typedef struct {
    int16_t *samples;
    size_t count;
    FloatRange floats;
    int16_t offset; /* the level at which it rests, if that is far enough from 0 to be heard as a click */
    bool is_silent; /* all its samples are alike */
    Repairs repairs;
} Recording;

/* From the file's header. */
bool recording_inspect(const Buffer *content, RecordingInfo *info, Error *error);
/* Averages the channels, unless they cancel. `full_scale` is a SoundFormat's. The caller frees the samples whatever
 * this returns. */
bool recording_decode(const Buffer *content, int rate, double full_scale, Recording *recording, Error *error);

/* The full scale for all of a set's files, of which those without floats have zeroed ranges. */
double recording_choose_full_scale(const FloatRange *ranges, size_t count);

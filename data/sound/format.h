/* The sizes of a front end for sound, and the spectrograms that it gives. docs/sound.md defines them. */
#pragma once

#include "base/json.h"
#include "base/shape.h"

enum {
    LEAST_SOUND_RATE = 1000,
    MOST_SOUND_RATE = 384000,
    LEAST_SOUND_FRAME = 16,
    MOST_SOUND_FRAME = 16384,
    LEAST_SOUND_BANDS = 4,
    MOST_SOUND_BANDS = 256,
    MOST_SOUND_WINDOW = 1 << 24,
};

/* The rate is in hertz, and the lengths are in samples. */
typedef struct {
    int rate;
    int window, hop; /* what the model hears at once, and how far apart such windows of a long recording are */
    int frame, step; /* the same for the frames of the spectrogram */
    int bands;
    int merged_from;   /* 0, or the count of finer bands that these are made of: each peak lies on one of theirs */
    int longest_clip;  /* a file up to so long is one example, its loudest window. 0 if all are recordings */
    double full_scale; /* the value in a file of floats that becomes 32,768 */
} SoundFormat;

static inline int sound_frames(const SoundFormat *format) {
    return (format->window - format->frame) / format->step + 1;
}

/* A sequence of frames, with the bands for channels. */
static inline Shape sound_shape(const SoundFormat *format) {
    return (Shape){.height = 1, .width = sound_frames(format), .channels = format->bands};
}

/* Whole windows only, but one for a recording that is shorter. */
static inline size_t sound_window_count(const SoundFormat *format, size_t samples) {
    return samples < (size_t)format->window ? 1 : (samples - (size_t)format->window) / (size_t)format->hop + 1;
}

/* The most samples that hold just one. */
static inline int sound_longest_single(const SoundFormat *format) {
    return format->window + (format->hop < format->window ? format->hop : format->window) - 1;
}

/* Windows that are closer than an eighth of their length lie whole steps apart, and share their frames. */
static inline int sound_shared_hop(const SoundFormat *format) {
    return format->hop >= format->window / 8 ? format->hop
                                             : (format->hop + format->step - 1) / format->step * format->step;
}

/* The same frames, a multiple of the step apart, and with as many bands or fewer. */
SoundFormat sound_format_coarsen(const SoundFormat *fine, int step, int bands);
/* A position among `fine_bands`, as one among the bands that are merged from them. */
double sound_merged_position(int fine_bands, int bands, double position);

bool sound_format_check(const SoundFormat *format, Error *error);
json_t *sound_format_to_json(const SoundFormat *format);
bool sound_format_from_json(const json_t *value, SoundFormat *format, Error *error);

/* The constants of a LogMel. */
typedef struct {
    SoundFormat format;
    float *positions; /* [frame / 2]: of each frequency on the mel scale, where band b has its peak at b + 1 */
    uint32_t *window, *factors;
    int16_t *shares;
    int window_count, factor_count, share_count;
} SoundTables;

/* Free them whatever this returns. */
bool sound_tables_create(const SoundFormat *format, SoundTables *tables, Error *error);
void sound_tables_free(SoundTables *tables);
/* The share of a frequency's power, for a bin below frame / 2, that goes to a band. */
float sound_mel_weight(const SoundTables *tables, int bin, int band);

/* The spectrogram of the window that starts at `samples`. If `count` is less than a window, zeros follow. */
bool sound_spectrogram(const SoundTables *tables, const int16_t *samples, size_t count, uint8_t *features,
                       Error *error);

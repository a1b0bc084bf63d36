/* Makes changed copies of spectrograms for training: moved and stretched in time, louder or softer, with noise, and
 * with bands and moments masked. */
#pragma once

#include "base/random.h"
#include "base/view.h"
#include "data/sound/coarsen.h"

/* Frames of noise, one after another. */
typedef struct {
    const uint8_t *levels;
    size_t frames;
} NoiseFrames;

typedef enum {
    CHANGE_GAIN = 1,
    CHANGE_TILT = 2,
    CHANGE_PITCH = 4,
    CHANGE_SPEED = 8,
    CHANGE_PLACE = 16,
    CHANGE_NOISE = 32,
    CHANGE_MASKS = 64,
} SoundChange;
/* By the number of its bit: "made louder or softer". */
extern const char *const sound_change_names[SOUND_CHANGES];

typedef struct SoundAugmenter SoundAugmenter;

/* It keeps its own copy of the background noise, of which there may be none. Where the label is a measurement,
 * loudness, pitch or length may be just what it measures, so `gently` only moves the sound and adds faint noise. */
SoundAugmenter *sound_augmenter_create(const SoundTables *tables, NoiseFrames background, bool gently, Error *error);
/* One for coarser spectrograms, with a View's strengths for the changes that this one makes. NULL without memory. */
SoundAugmenter *sound_augmenter_view(const SoundAugmenter *augmenter, const Coarsening *coarsening,
                                     const int extra_strength[SOUND_CHANGES]);
/* It holds no pointers, so a copy of these bytes is one too. */
size_t sound_augmenter_bytes(const SoundAugmenter *augmenter);
void sound_augmenter_free(void *augmenter);
/* The changes that it makes, as a set of SoundChange. */
unsigned sound_augmenter_changes(const SoundAugmenter *augmenter);
void sound_augmenter_choose(SoundAugmenter *augmenter, unsigned changes);

/* As an Augmentation's `make`. */
void sound_augment(const void *augmenter, const void *example, Random *random, void *copy);
/* A stretch of the noise, as long as a window, at a random loudness up to its own. */
void sound_make_silence(const SoundFormat *format, NoiseFrames noise, Random *random, uint8_t *features);

/* Turns a spectrogram into the one that a coarser format would give: every so many frames, and bands merged in power.
 */
#pragma once

#include "data/sound/format.h"

typedef struct {
    int stride, fine_bands, bands;
    float positions[MOST_SOUND_BANDS]; /* of each fine band's peak among the coarse ones */
    float energies[UINT8_MAX + 1];     /* of each level */
} Coarsening;

/* `coarse` is from sound_format_coarsen. */
Coarsening coarsening_start(const SoundFormat *fine, const SoundFormat *coarse);
/* The frames that so many become. */
size_t coarsened_frames(const Coarsening *coarsening, size_t frames);
void coarsen_frames(const Coarsening *coarsening, const uint8_t *levels, size_t frames, uint8_t *out);

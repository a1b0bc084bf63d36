#include "data/sound/coarsen.h"

#include <math.h>
#include <string.h>

Coarsening coarsening_start(const SoundFormat *fine, const SoundFormat *coarse) {
    Coarsening coarsening = {.stride = coarse->step / fine->step, .fine_bands = fine->bands, .bands = coarse->bands};
    for (int band = 0; band < fine->bands; band++)
        coarsening.positions[band] = (float)sound_merged_position(fine->bands, coarse->bands, band + 1);
    for (int level = 0; level <= UINT8_MAX; level++)
        coarsening.energies[level] = (float)(pow(10, level / 20.0) - 1);
    return coarsening;
}

size_t coarsened_frames(const Coarsening *coarsening, size_t frames) {
    return (frames + (size_t)coarsening->stride - 1) / (size_t)coarsening->stride;
}

static void merge_bands(const Coarsening *coarsening, const uint8_t *levels, uint8_t *out) {
    float sums[MOST_SOUND_BANDS + 2];
    memset(sums, 0, ((size_t)coarsening->bands + 2) * sizeof *sums);
    for (int band = 0; band < coarsening->fine_bands; band++) {
        int below = (int)coarsening->positions[band];
        float energy = coarsening->energies[levels[band]],
              upper = (coarsening->positions[band] - (float)below) * energy;
        sums[below] += energy - upper;
        sums[below + 1] += upper;
    }
    for (int band = 0; band < coarsening->bands; band++)
        out[band] = (uint8_t)fminf(20 * log10f(1 + sums[band + 1]) + 0.5f, UINT8_MAX);
}

void coarsen_frames(const Coarsening *coarsening, const uint8_t *levels, size_t frames, uint8_t *out) {
    for (size_t frame = 0; frame < frames; frame += (size_t)coarsening->stride, out += coarsening->bands)
        if (coarsening->bands == coarsening->fine_bands)
            memcpy(out, levels + frame * (size_t)coarsening->bands, (size_t)coarsening->bands);
        else
            merge_bands(coarsening, levels + frame * (size_t)coarsening->fine_bands, out);
}

/* All of it works on levels, in steps of half a decibel, where a gain is a sum, and noise adds its power. That takes
 * microseconds, where a spectrogram of changed samples would take a hundred times as long. */
#include "data/sound/augment.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LEVELS = 256, LEVELS_PER_DECIBEL = 2, WHITE_FRAMES = 1024, WHITE_AMPLITUDE = 2048 };
/* The bands that the strongest change of pitch reads beyond the edge. */
enum { MARGIN = 3 };

/* The largest changes, either way, and how often the others are made. */
typedef struct {
    double stretch, warp_bands, gain_db, tilt_db;
    double noisy_share, least_snr_db, most_snr_db;
    double masked_share;
    double roaming, overhang; /* how far it may move within the window and out of it, as shares of the usual */
    double widest_mask;
} Strength;

static const Strength full = {.stretch = 0.15,
                              .warp_bands = 0.7,
                              .gain_db = 12,
                              .tilt_db = 4,
                              .noisy_share = 0.6,
                              .least_snr_db = 3,
                              .most_snr_db = 30,
                              .masked_share = 0.4,
                              .roaming = 1,
                              .overhang = 1,
                              .widest_mask = 0.15};
static const Strength gentle = {.noisy_share = 0.5, .least_snr_db = 25, .most_snr_db = 45, .roaming = 1, .overhang = 1};
/* How far it usually may leave the window, as a share of its length. */
#define OVERHANG 0.08
/* Noise that is not recorded has a slope up to this, from the lowest band to the highest: 0 is white. */
#define STEEPEST_NOISE_DB 30.0
#define SOFTEST_SILENCE_DB 40.0

const char *const sound_change_names[] = {"made louder or softer",
                                          "made brighter or duller",
                                          "made higher or lower",
                                          "made faster or slower",
                                          "moved in time",
                                          "given noise",
                                          "masked"};

struct SoundAugmenter {
    Strength strength;
    unsigned changes;
    int frames, bands;
    size_t white_frames, background_frames; /* in `storage`, in that order */
    float powers[LEVELS];                   /* of each level */
    uint8_t increases[LEVELS];              /* of a level, by another that is this much lower */
    uint8_t storage[];
};

static bool make_white_noise(const SoundTables *tables, uint8_t *levels, Error *error) {
    SoundTables long_ones = *tables;
    size_t count = (size_t)tables->format.frame + (WHITE_FRAMES - 1) * (size_t)tables->format.step;
    long_ones.format.window = (int)count;
    int16_t *samples = calloc(count, sizeof *samples);
    Random random = random_start(0, "white noise");
    for (size_t i = 0; samples && i < count; i++)
        samples[i] = (int16_t)((int)random_below(&random, 2 * WHITE_AMPLITUDE + 1) - WHITE_AMPLITUDE);
    bool ok = samples ? sound_spectrogram(&long_ones, samples, count, levels, error) : fail_memory(error);
    free(samples);
    return ok;
}

SoundAugmenter *sound_augmenter_create(const SoundTables *tables, NoiseFrames background, bool gently, Error *error) {
    size_t bands = (size_t)tables->format.bands, white_bytes = WHITE_FRAMES * bands;
    SoundAugmenter *augmenter = calloc(1, sizeof *augmenter + white_bytes + background.frames * bands);
    if (augmenter ? !make_white_noise(tables, augmenter->storage, error) : !fail_memory(error)) {
        free(augmenter);
        return NULL;
    }
    augmenter->strength = gently ? gentle : full;
    augmenter->changes = gently ? CHANGE_PLACE | CHANGE_NOISE : (1U << SOUND_CHANGES) - 1;
    augmenter->frames = sound_frames(&tables->format);
    augmenter->bands = tables->format.bands;
    augmenter->white_frames = WHITE_FRAMES;
    augmenter->background_frames = background.frames;
    if (background.frames)
        memcpy(augmenter->storage + white_bytes, background.levels, background.frames * bands);
    for (int level = 0; level < LEVELS; level++) {
        augmenter->powers[level] = (float)pow(10, level / (10.0 * LEVELS_PER_DECIBEL));
        augmenter->increases[level] =
            (uint8_t)lround(10 * LEVELS_PER_DECIBEL * log10(1 + 1.0 / augmenter->powers[level]));
    }
    return augmenter;
}

static NoiseFrames noise_of(const SoundAugmenter *augmenter, bool recorded) {
    return (NoiseFrames){.levels =
                             augmenter->storage + (recorded ? augmenter->white_frames * (size_t)augmenter->bands : 0),
                         .frames = recorded ? augmenter->background_frames : augmenter->white_frames};
}

static double times(const int extra_strength[SOUND_CHANGES], SoundChange change) {
    return 1 + (double)extra_strength[__builtin_ctz(change)] / USUAL_STRENGTH;
}

/* Twice the strength is twice the largest change, and noise of twice the amplitude. Below 1, noise and masks also come
 * less often. */
static Strength scaled(Strength usual, const int extra_strength[SOUND_CHANGES]) {
    double place = times(extra_strength, CHANGE_PLACE), noise = times(extra_strength, CHANGE_NOISE),
           masks = times(extra_strength, CHANGE_MASKS), louder_db = noise > 0 ? 20 * log10(noise) : 0;
    return (Strength){.stretch = usual.stretch * times(extra_strength, CHANGE_SPEED),
                      .warp_bands = usual.warp_bands * times(extra_strength, CHANGE_PITCH),
                      .gain_db = usual.gain_db * times(extra_strength, CHANGE_GAIN),
                      .tilt_db = usual.tilt_db * times(extra_strength, CHANGE_TILT),
                      .noisy_share = usual.noisy_share * fmin(noise, 1),
                      .least_snr_db = usual.least_snr_db - louder_db,
                      .most_snr_db = usual.most_snr_db - louder_db,
                      .masked_share = usual.masked_share * fmin(masks, 1),
                      .roaming = fmin(place, 1),
                      .overhang = place,
                      .widest_mask = usual.widest_mask * masks};
}

SoundAugmenter *sound_augmenter_view(const SoundAugmenter *augmenter, const Coarsening *coarsening,
                                     const int extra_strength[SOUND_CHANGES]) {
    SoundAugmenter *viewed = malloc(sound_augmenter_bytes(augmenter));
    if (!viewed)
        return NULL;
    *viewed = *augmenter;
    viewed->strength = scaled(augmenter->strength, extra_strength);
    viewed->strength.warp_bands *= (coarsening->bands + 1.0) / (coarsening->fine_bands + 1);
    viewed->frames = (int)coarsened_frames(coarsening, (size_t)augmenter->frames);
    viewed->bands = coarsening->bands;
    viewed->white_frames = coarsened_frames(coarsening, augmenter->white_frames);
    viewed->background_frames = coarsened_frames(coarsening, augmenter->background_frames);
    for (int recorded = 0; recorded < 2; recorded++) {
        NoiseFrames noise = noise_of(augmenter, recorded);
        coarsen_frames(coarsening, noise.levels, noise.frames, (uint8_t *)noise_of(viewed, recorded).levels);
    }
    return viewed;
}

size_t sound_augmenter_bytes(const SoundAugmenter *augmenter) {
    return sizeof *augmenter + (augmenter->white_frames + augmenter->background_frames) * (size_t)augmenter->bands;
}

void sound_augmenter_free(void *augmenter) {
    free(augmenter);
}

unsigned sound_augmenter_changes(const SoundAugmenter *augmenter) {
    return augmenter->changes;
}

void sound_augmenter_choose(SoundAugmenter *augmenter, unsigned changes) {
    augmenter->changes = changes;
}

static double between(Random *random, double least, double most) {
    return least + (most - least) * random_uniform(random);
}

static double around_zero(Random *random, double most) {
    return between(random, -most, most);
}

static uint8_t to_level(int value) {
    return (uint8_t)(value < 0 ? 0 : value >= LEVELS ? LEVELS - 1 : value);
}

/* The frames from `first` up to `end` hold the sound, and the others are silent. */
typedef struct {
    const SoundAugmenter *augmenter;
    const Strength *strength;
    Random *random;
    uint8_t *levels;
    int first, end;
} Copy;

static double if_made(const Copy *copy, SoundChange change, double amount) {
    return copy->augmenter->changes & change ? amount : 0;
}

static int frames_before_padding(const SoundAugmenter *augmenter, const uint8_t *levels) {
    int last = augmenter->frames * augmenter->bands - 1;
    while (last > 0 && !levels[last])
        last--;
    return last / augmenter->bands + 1;
}

/* A short clip starts with the window, but a word in a stream may lie anywhere in it. */
static double choose_start(const Copy *copy, double length) {
    double room = copy->strength->roaming * (copy->augmenter->frames - length),
           overhang = copy->strength->overhang * (1 + OVERHANG * length);
    return (random_uniform(copy->random) < 0.5 ? room * random_uniform(copy->random) : 0) +
           around_zero(copy->random, overhang);
}

/* Reads the example between its frames and between its bands, and adds a gain that slopes across them. */
static void place(Copy *copy, const uint8_t *example) {
    const int frames = copy->augmenter->frames, bands = copy->augmenter->bands;
    const int length = frames_before_padding(copy->augmenter, example);
    double stretch = exp(if_made(copy, CHANGE_SPEED, around_zero(copy->random, copy->strength->stretch))),
           start = if_made(copy, CHANGE_PLACE, round(choose_start(copy, length * stretch))),
           gain = if_made(copy, CHANGE_GAIN, around_zero(copy->random, copy->strength->gain_db)),
           tilt = if_made(copy, CHANGE_TILT, around_zero(copy->random, copy->strength->tilt_db));
    float warp = (float)if_made(copy, CHANGE_PITCH, around_zero(copy->random, copy->strength->warp_bands)),
          gains[MOST_SOUND_BANDS], padded[MOST_SOUND_BANDS + 2 * MARGIN] = {0}, *row = padded + MARGIN;
    for (int band = 0; band < bands; band++)
        gains[band] = (float)(LEVELS_PER_DECIBEL * (gain + tilt * (2.0 * band / bands - 1)) + 0.5);
    copy->first = (int)fmin(fmax(start, 0), frames - 1);
    copy->end = (int)fmin(fmax(start + round(length * stretch), copy->first + 1), frames);
    memset(copy->levels, 0, (size_t)frames * (size_t)bands);
    const float *near = row + (int)warp, *far = near + (warp < 0 ? -1 : 1), share = fabsf(warp - (float)(int)warp);
    for (int frame = copy->first; frame < copy->end; frame++) {
        float at = (float)fmin(fmax((frame - start) / stretch, 0), length - 1), later = at - (float)(int)at;
        const uint8_t *a = example + (size_t)at * (size_t)bands, *b = later > 0 ? a + bands : a;
        for (int band = 0; band < bands; band++)
            row[band] = (float)a[band] + later * (float)(b[band] - a[band]);
        for (int i = 1; i <= MARGIN; i++) {
            row[-i] = row[0];
            row[bands - 1 + i] = row[bands - 1];
        }
        uint8_t *out = copy->levels + (size_t)frame * (size_t)bands;
        for (int band = 0; band < bands; band++) {
            float level = near[band] + share * (far[band] - near[band]);
            out[band] = level > 0 ? to_level((int)(level + gains[band])) : 0;
        }
    }
}

static const uint8_t *noise_frame(NoiseFrames noise, size_t frame, int bands) {
    return noise.levels + frame % noise.frames * (size_t)bands;
}

/* What to add to the noise's levels, so that it has this slope and lies `snr_db` below the sound. */
static void find_noise_gains(const Copy *copy, NoiseFrames noise, size_t start, double slope_db, double snr_db,
                             int *gains) {
    const int bands = copy->augmenter->bands;
    const float *powers = copy->augmenter->powers;
    for (int band = 0; band < bands; band++)
        gains[band] = (int)(-LEVELS_PER_DECIBEL * slope_db * band / bands);
    float sound_power = 0, noise_power = 0;
    for (int frame = copy->first; frame < copy->end; frame++) {
        const uint8_t *levels = noise_frame(noise, start + (size_t)frame, bands);
        for (int band = 0; band < bands; band++) {
            sound_power += powers[copy->levels[frame * bands + band]];
            noise_power += powers[to_level(levels[band] + gains[band])];
        }
    }
    int gain = (int)lround(LEVELS_PER_DECIBEL * (10 * log10((double)sound_power / noise_power) - snr_db));
    for (int band = 0; band < bands; band++)
        gains[band] += gain;
}

/* A noisy clip that was padded has noise under its sound only, and a stream has it everywhere. */
static void add_noise(Copy *copy) {
    const SoundAugmenter *augmenter = copy->augmenter;
    const int bands = augmenter->bands;
    bool recorded = augmenter->background_frames && random_uniform(copy->random) < 0.75,
         everywhere = random_uniform(copy->random) < 0.5;
    NoiseFrames noise = noise_of(augmenter, recorded);
    size_t start = random_below(copy->random, noise.frames);
    double slope_db = recorded ? 0 : fmax(around_zero(copy->random, STEEPEST_NOISE_DB), 0);
    int gains[MOST_SOUND_BANDS];
    find_noise_gains(copy, noise, start, slope_db,
                     between(copy->random, copy->strength->least_snr_db, copy->strength->most_snr_db), gains);
    for (int frame = everywhere ? 0 : copy->first; frame < (everywhere ? augmenter->frames : copy->end); frame++) {
        const uint8_t *levels = noise_frame(noise, start + (size_t)frame, bands);
        uint8_t *out = copy->levels + (size_t)frame * (size_t)bands;
        for (int band = 0; band < bands; band++) {
            int own = out[band], added = to_level(levels[band] + gains[band]);
            out[band] = to_level((own > added ? own : added) + augmenter->increases[abs(own - added)]);
        }
    }
}

/* Puts the mean level in the place of some bands, or of some frames. */
static void mask(Copy *copy, bool of_bands) {
    const int bands = copy->augmenter->bands, length = copy->end - copy->first, size = of_bands ? bands : length;
    uint8_t *levels = copy->levels + (size_t)copy->first * (size_t)bands;
    int64_t sum = 0;
    for (int i = 0; i < length * bands; i++)
        sum += levels[i];
    size_t width = (size_t)lround(between(copy->random, 0, copy->strength->widest_mask) * size),
           from = random_below(copy->random, (size_t)size - width + 1);
    int mean = (int)(sum / length / bands);
    if (!of_bands)
        memset(levels + from * (size_t)bands, mean, width * (size_t)bands);
    for (int frame = 0; of_bands && frame < length; frame++)
        memset(levels + (size_t)frame * (size_t)bands + from, mean, width);
}

void sound_augment(const void *augmenter, const void *example, Random *random, void *copy) {
    Copy made = {.augmenter = augmenter,
                 .strength = &((const SoundAugmenter *)augmenter)->strength,
                 .random = random,
                 .levels = copy};
    place(&made, example);
    if (random_uniform(random) < if_made(&made, CHANGE_NOISE, made.strength->noisy_share))
        add_noise(&made);
    for (int of_bands = 0; of_bands < 2; of_bands++)
        if (random_uniform(random) < if_made(&made, CHANGE_MASKS, made.strength->masked_share))
            mask(&made, of_bands);
}

void sound_make_silence(const SoundFormat *format, NoiseFrames noise, Random *random, uint8_t *features) {
    size_t start = random_below(random, noise.frames);
    int loss = (int)between(random, 0, LEVELS_PER_DECIBEL * SOFTEST_SILENCE_DB);
    for (int frame = 0; frame < sound_frames(format); frame++)
        for (int band = 0; band < format->bands; band++)
            *features++ = to_level(noise_frame(noise, start + (size_t)frame, format->bands)[band] - loss);
}

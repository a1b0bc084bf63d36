#include "base/random.h"
#include "data/sound/format.h"
#include "tests/support/check.h"

#include <math.h>
#include <string.h>

#include "data/sound/log_mel.h"

enum { FRAME = 64, STEP = 40, FRAMES = 9, BANDS = 8, WINDOW = FRAME + (FRAMES - 1) * STEP + 7, LENGTH = 3 * WINDOW };

static const SoundFormat format = {
    .rate = 8000, .window = WINDOW, .hop = WINDOW, .frame = FRAME, .step = STEP, .bands = BANDS};

static void make_noise(int16_t *samples) {
    Random random = random_start(1, "noise");
    for (int i = 0; i < LENGTH; i++)
        samples[i] = (int16_t)((int16_t)random_bits(&random) / (1 << i / 90));
}

static double level_by_definition(const SoundTables *tables, const int16_t *frame, int band) {
    int size = tables->format.frame;
    double energy = 0;
    for (int bin = 0; bin < size / 2; bin++) {
        double re = 0, im = 0;
        for (int i = 0; i < size; i++) {
            double value = frame[i] * pow(sin(M_PI * i / size), 2);
            re += value * cos(2 * M_PI * bin * i / size);
            im += value * sin(2 * M_PI * bin * i / size);
        }
        energy += sound_mel_weight(tables, bin, band) * (re * re + im * im) / size;
    }
    return 20 * log10(1 + energy);
}

TEST(levels_follow_the_definition_and_a_short_clip_ends_in_zeros) {
    SoundTables tables;
    assert_true(sound_tables_create(&format, &tables, &(Error){0}));
    for (size_t count = 1; count <= WINDOW; count += 39) {
        int16_t samples[LENGTH];
        uint8_t features[FRAMES][BANDS];
        make_noise(samples);
        assert_true(sound_spectrogram(&tables, samples, count, *features, &(Error){0}));
        memset(samples + count, 0, (LENGTH - count) * sizeof *samples);
        for (size_t frame = 0; frame < FRAMES; frame++)
            for (int band = 0; band < BANDS; band++)
                assert_true(fabs(features[frame][band] - level_by_definition(&tables, samples + frame * STEP, band)) <
                            0.501);
    }
    sound_tables_free(&tables);
}

/* The passes of the transform go in twos, and their count depends on the length. */
TEST(frames_of_every_length_follow_the_definition) {
    int16_t samples[LENGTH];
    make_noise(samples);
    for (int frame = LEAST_SOUND_FRAME; frame <= LENGTH; frame *= 2) {
        SoundFormat one = {.rate = 8000, .window = frame, .hop = frame, .frame = frame, .step = frame, .bands = 4};
        SoundTables tables;
        uint8_t levels[4];
        assert_true(sound_tables_create(&one, &tables, &(Error){0}));
        assert_true(sound_spectrogram(&tables, samples, LENGTH, levels, &(Error){0}));
        for (int band = 0; band < one.bands; band++)
            assert_near(levels[band], level_by_definition(&tables, samples, band), 0.51);
        sound_tables_free(&tables);
    }
}

/* Nothing overflows at full scale, and the transform's own noise stays below level 75, some 70 dB under the loudest. */
TEST(the_loudest_and_the_faintest_sounds_follow_the_definition) {
    enum { LONG_FRAME = 512, MANY_BANDS = 32 };
    SoundFormat one = {.rate = 16000,
                       .window = LONG_FRAME,
                       .hop = LONG_FRAME,
                       .frame = LONG_FRAME,
                       .step = LONG_FRAME,
                       .bands = MANY_BANDS};
    SoundTables tables;
    assert_true(sound_tables_create(&one, &tables, &(Error){0}));
    const int periods[] = {1, 2, 3, 4, 8, 37, LONG_FRAME, 2 * LONG_FRAME};
    for (size_t kind = 0; kind < 2 * COUNT_OF(periods); kind++) {
        int16_t samples[LONG_FRAME];
        uint8_t levels[MANY_BANDS];
        double wanted[MANY_BANDS], loudest = 0;
        for (int i = 0, period = periods[kind / 2]; i < LONG_FRAME; i++)
            samples[i] = (int16_t)(kind % 2                  ? i % period < period / 2
                                   : i % period < period / 2 ? INT16_MAX
                                                             : INT16_MIN);
        assert_true(sound_spectrogram(&tables, samples, LONG_FRAME, levels, &(Error){0}));
        for (int band = 0; band < MANY_BANDS; band++)
            loudest = fmax(loudest, wanted[band] = level_by_definition(&tables, samples, band));
        for (int band = 0; band < MANY_BANDS; band++)
            if (wanted[band] > loudest - 100 && (kind % 2 || loudest > 100))
                assert_near(levels[band], wanted[band], 0.6);
            else
                assert_true(levels[band] <= fmax(wanted[band] + 3, 75));
    }
    sound_tables_free(&tables);
}

TEST(pieces_of_any_size_give_the_latest_window) {
    SoundTables tables;
    assert_true(sound_tables_create(&format, &tables, &(Error){0}));
    int16_t samples[LENGTH], held[FRAME];
    uint8_t features[FRAMES * BANDS], expected[FRAMES * BANDS];
    int32_t work[FRAME];
    make_noise(samples);
    LogMel mel = {.frame = FRAME,
                  .step = STEP,
                  .frames = FRAMES,
                  .bands = BANDS,
                  .window = tables.window,
                  .factors = tables.factors,
                  .shares = tables.shares};
    LogMelState stream = {.samples = held, .work = work, .features = features};
    for (int piece = 1; piece < WINDOW; piece = 3 * piece + 1) {
        log_mel_start(&stream);
        for (int fed = piece; fed <= LENGTH; fed += piece) {
            log_mel_feed(&mel, &stream, samples + fed - piece, piece);
            if (fed < WINDOW)
                continue;
            int oldest = log_mel_finish(&mel, &stream);
            int start = ((fed - FRAME) / STEP - (FRAMES - 1)) * STEP;
            assert_true(sound_spectrogram(&tables, samples + start, (size_t)(fed - start), expected, &(Error){0}));
            for (int i = 0; i < FRAMES * BANDS; i++)
                assert_int_equal(features[(oldest * BANDS + i) % (FRAMES * BANDS)], expected[i]);
        }
    }
    sound_tables_free(&tables);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(levels_follow_the_definition_and_a_short_clip_ends_in_zeros),
                                       cmocka_unit_test(frames_of_every_length_follow_the_definition),
                                       cmocka_unit_test(the_loudest_and_the_faintest_sounds_follow_the_definition),
                                       cmocka_unit_test(pieces_of_any_size_give_the_latest_window)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

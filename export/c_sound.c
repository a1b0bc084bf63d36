/* The front end of sound is data/sound/log_mel.h, with its tables. */
#include "export/c_front_end.h"

#include "base/hash.h"

#include <stdlib.h>

static void describe(CFile *file, const FrontEnd *front_end) {
    const SoundFormat *sound = &front_end->sound;
    c_code(
        file,
        "/* Those are the sizes of the spectrogram. The input is a window of sound, and in training each window of a\n"
        " * long recording began a hop after the last. */\n");
    c_code(file, "#define MODEL_SAMPLE_RATE %d\n#define MODEL_INPUT_SAMPLES %d\n#define MODEL_HOP_SAMPLES %d\n",
           sound->rate, sound->window, sound->hop);
    if (sound->full_scale != 1)
        c_code(file,
               "/* A sample is 32768 * value / MODEL_FULL_SCALE, for a value of the training's files of floats. "
               "*/\n#define MODEL_FULL_SCALE %s\n",
               c_float((float)sound->full_scale).text);
    c_code(file, "#define MODEL_INPUT_SIZE MODEL_INPUT_SAMPLES\n");
    c_code(file, "/* The spectrogram moves on with every so many samples. */\n#define MODEL_STEP_SAMPLES %d\n",
           sound->step);
}

static void declare(CFile *file, const FrontEnd *front_end) {
    c_template(file, "sound_declarations");
    if (!front_end->sound.longest_clip)
        return;
    Buffer loudest = {0};
    c_add_runtime(&loudest, "loudest");
    c_code(file, "%s", buffer_text(&loudest));
    file->out.failed |= loudest.failed;
    buffer_free(&loudest);
    c_template(file, "sound_clip");
}

static void add_words(CFile *file, const char *name, const uint32_t *words, int count) {
    c_code(file, "\nstatic const uint32_t %s[] LOG_MEL_FLASH = {", name);
    for (int i = 0; i < count; i++)
        buffer_printf(&file->out, "%s0x%08x,", i % 10 ? "" : "\n    ", words[i]);
    c_code(file, "\n};\n");
}

/* The rest of an array's definition. */
static void add_samples(CFile *file, const int16_t *samples, int count) {
    for (int i = 0; i < count; i++)
        buffer_printf(&file->out, "%s%d,", i % 20 ? "" : "\n    ", samples[i]);
    c_code(file, "\n};\n");
}

static void define(CFile *file, const Int8Model *int8) {
    const SoundFormat *sound = &int8->model->front_end.sound;
    SoundTables tables;
    if (sound_tables_create(sound, &tables, &(Error){0})) {
        c_code(file, "\n#define SOUND_FRAME %d\n", sound->frame);
        c_add_runtime(&file->out, "log_mel_dsp");
        c_add_runtime(&file->out, "log_mel");
        add_words(file, "sound_window", tables.window, tables.window_count);
        add_words(file, "sound_factors", tables.factors, tables.factor_count);
        c_code(file, "\nstatic const int16_t sound_shares[] LOG_MEL_FLASH = {");
        add_samples(file, tables.shares, tables.share_count);
        c_template(file, "sound");
    } else {
        file->out.failed = true;
    }
    sound_tables_free(&tables);
}

static void add_test_input(CFile *file, const FrontEnd *front_end, double *features) {
    const SoundFormat *sound = &front_end->sound;
    size_t size = (size_t)shape_size(front_end->shape);
    int16_t *samples = calloc((size_t)sound->window, sizeof *samples);
    uint8_t *levels = calloc(size, 1);
    c_code(file, "\nstatic const int16_t model_test_input[MODEL_INPUT_SIZE] = {");
    for (int i = 0; samples && i < sound->window; i++)
        samples[i] = (int16_t)((int)(hash_mix(1, (uint64_t)i) % 2001) - 1000);
    add_samples(file, samples, samples ? sound->window : 0);
    SoundTables tables = {0};
    bool ok = samples && levels && sound_tables_create(sound, &tables, &(Error){0}) &&
              sound_spectrogram(&tables, samples, (size_t)sound->window, levels, &(Error){0});
    for (size_t i = 0; ok && i < size; i++)
        features[i] = levels[i];
    file->out.failed |= !ok;
    sound_tables_free(&tables);
    free(samples);
    free(levels);
}

const CFrontEnd c_sound = {
    .describe = describe, .declare = declare, .define = define, .add_test_input = add_test_input};

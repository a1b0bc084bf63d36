#include "data/sound/lessons.h"

#include <stdlib.h>
#include <string.h>

/* An event is the frames that hold all of its window's power but this share at either end, and a few more. */
#define FAINT_SHARE 0.005
enum { MARGIN_FRAMES = 2, LEVELS_PER_DECIBEL = 2 };
/* The augmenter may make a sound this much slower, which must not push an event's end out. */
#define MOST_STRETCH 1.16
/* How often other sound lies under a lesson, how often it comes right before and after, and how often silence does. */
#define MIXED_SHARE 0.3
#define FRAMED_SHARE 0.3
#define CUT_SHARE 0.15
#define LEAST_SNR_DB 10.0
#define MOST_SNR_DB 30.0

bool teacher_start(SoundTeacher *teacher, const SoundTables *tables, Error *error) {
    const SoundFormat *format = &tables->format;
    *teacher = (SoundTeacher){.frames = sound_frames(format),
                              .bands = format->bands,
                              .hop = format->hop / format->step,
                              .room = malloc((size_t)shape_size(sound_shape(format)))};
    for (int level = 0; level <= UINT8_MAX; level++)
        teacher->powers[level] = (float)pow(10, level / (10.0 * LEVELS_PER_DECIBEL)) - 1;
    return teacher->room ? (teacher->augmenter = sound_augmenter_create(tables, (NoiseFrames){0}, false, error)) != NULL
                         : fail_memory(error);
}

void teacher_free(SoundTeacher *teacher) {
    sound_augmenter_free(teacher->augmenter);
    free(teacher->room);
}

static double power_of(const SoundTeacher *teacher, const uint8_t *levels, size_t first, size_t frames) {
    double power = 0;
    for (size_t at = first * (size_t)teacher->bands, end = at + frames * (size_t)teacher->bands; at < end; at++)
        power += teacher->powers[levels[at]];
    return power;
}

static size_t last_start(const SoundTeacher *teacher, const Passage *passage) {
    return (size_t)(passage->windows - 1) * (size_t)teacher->hop;
}

size_t teacher_loudest(const SoundTeacher *teacher, const Passage *passage, const uint8_t *values) {
    const uint8_t *levels = values + passage->start;
    double gain = 0, most = 0;
    size_t loudest = 0;
    for (size_t start = 0; start < last_start(teacher, passage); start++) {
        gain += power_of(teacher, levels, start + (size_t)teacher->frames, 1) - power_of(teacher, levels, start, 1);
        loudest = gain > most ? start + 1 : loudest;
        most = fmax(most, gain);
    }
    return loudest;
}

typedef struct {
    double first, end; /* frames */
} Core;

static Core core_of(const SoundTeacher *teacher, const uint8_t *levels, size_t start) {
    size_t end = start + (size_t)teacher->frames, first = start;
    double faint = FAINT_SHARE * power_of(teacher, levels, start, (size_t)teacher->frames);
    for (double power = 0; first + 1 < end && (power += power_of(teacher, levels, first, 1)) < faint;)
        first++;
    for (double power = 0; first + 1 < end && (power += power_of(teacher, levels, end - 1, 1)) < faint;)
        end--;
    return (Core){(double)first - MARGIN_FRAMES, (double)end + MARGIN_FRAMES};
}

/* Any window that holds it whole. One that hardly fits still has to be found within a hop or two. */
static size_t place_event(const SoundTeacher *teacher, const Lesson *lesson, Random *random, Core *core) {
    *core = core_of(teacher, lesson->values + lesson->passage->start,
                    teacher_loudest(teacher, lesson->passage, lesson->values));
    double earliest = core->end - teacher->frames / MOST_STRETCH, middle = (earliest + core->first) / 2,
           span = fmax(core->first - earliest, 2 * teacher->hop);
    double start = fmin(fmax(round(middle + span * (random_uniform(random) - 0.5)), 0),
                        (double)last_start(teacher, lesson->passage));
    *core = (Core){core->first - start, core->end - start};
    return (size_t)start;
}

/* Adds the background, `snr_db` below the window's own sound, outside the core. */
static void add_background(const SoundTeacher *teacher, const uint8_t *background, double snr_db, Core core) {
    size_t frames = (size_t)teacher->frames, bands = (size_t)teacher->bands;
    double own = power_of(teacher, teacher->room, 0, frames), theirs = power_of(teacher, background, 0, frames);
    float gain = (float)fmin(own / (theirs + 1) * pow(10, -snr_db / 10), 100);
    for (size_t frame = 0; frame < frames; frame++)
        for (size_t at = frame * bands;
             ((double)frame < core.first || (double)frame >= core.end) && at < (frame + 1) * bands; at++) {
            float power = teacher->powers[teacher->room[at]] + gain * teacher->powers[background[at]];
            teacher->room[at] = (uint8_t)fminf(10 * LEVELS_PER_DECIBEL * log10f(1 + power) + 0.5f, UINT8_MAX);
        }
}

static void cut_to(const SoundTeacher *teacher, Core core) {
    for (int frame = 0; frame < teacher->frames; frame++)
        if (frame < core.first || frame >= core.end)
            memset(teacher->room + (size_t)frame * (size_t)teacher->bands, 0, (size_t)teacher->bands);
}

void teacher_teach(const void *context, const Lesson *lesson, Random *random, uint8_t *window) {
    const SoundTeacher *teacher = context;
    double length = teacher->frames * (0.3 + 0.5 * random_uniform(random)),
           first = (teacher->frames - length) * random_uniform(random);
    Core core = {first, first + length};
    size_t start =
               lesson->is_event ? place_event(teacher, lesson, random, &core) : lesson->window * (size_t)teacher->hop,
           bands = (size_t)teacher->bands;
    memcpy(teacher->room, lesson->values + lesson->passage->start + start * bands, (size_t)teacher->frames * bands);
    double draw = random_uniform(random), snr_db = LEAST_SNR_DB + (MOST_SNR_DB - LEAST_SNR_DB) * random_uniform(random);
    if (draw < CUT_SHARE)
        cut_to(teacher, core);
    else if (draw < CUT_SHARE + FRAMED_SHARE)
        add_background(teacher, lesson->background, snr_db - LEAST_SNR_DB - 3, core);
    else if (draw < CUT_SHARE + FRAMED_SHARE + MIXED_SHARE)
        add_background(teacher, lesson->background, snr_db, (Core){0});
    sound_augment(teacher->augmenter, teacher->room, random, window);
}

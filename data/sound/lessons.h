/* Makes the windows that a model of events learns from: an event anywhere in its window, changed, and among other
 * sounds. What is done to an event is done to normal sound too, so that none of it tells the two apart. */
#pragma once

#include "data/sound/augment.h"
#include "data/watch/streams.h"

typedef struct {
    int frames, bands;
    int hop; /* in frames */
    SoundAugmenter *augmenter;
    uint8_t *room; /* for a window */
    float powers[UINT8_MAX + 1];
} SoundTeacher;

/* Free it whatever this returns. */
bool teacher_start(SoundTeacher *teacher, const SoundTables *tables, Error *error);
void teacher_free(SoundTeacher *teacher);
/* The first frame of the passage's loudest window. Its values are these. */
size_t teacher_loudest(const SoundTeacher *teacher, const Passage *passage, const uint8_t *values);
/* As the `teach` of Streams. */
void teacher_teach(const void *teacher, const Lesson *lesson, Random *random, uint8_t *window);

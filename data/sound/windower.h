/* Cuts sound that comes piece by piece into the spectrograms of its windows, in memory that does not grow. */
#pragma once

#include "data/sound/format.h"
#include "data/sound/recording.h"

/* `start` is the window's first sample. Its last `fresh` frames are not those of the window before it. */
typedef bool WindowTaker(void *context, const uint8_t *levels, int64_t start, int fresh, Error *error);

typedef struct {
    const SoundTables *tables;
    /* As a device listens, with silence before and after: the first window ends a hop into the sound, and the last
     * starts in its last hop. */
    bool pads;
    WindowTaker *take;
    void *context;
} Windowing;

/* `facts` gets no samples, but their count and all else. Errors of the file give the cause without the place. */
bool windower_read(const Buffer *content, const Windowing *windowing, Recording *facts, Error *error);

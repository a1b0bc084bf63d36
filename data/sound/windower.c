#include "data/sound/windower.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const Windowing *windowing;
    int16_t *samples; /* of the window in hand */
    uint8_t *levels;
    int64_t start, held; /* the second is negative while samples are passed over */
    bool has_levels;
} Windower;

/* Windows that lie whole steps apart share their frames. */
static bool give_window(Windower *windower, Error *error) {
    SoundTables part = *windower->windowing->tables;
    SoundFormat format = part.format;
    int frames = sound_frames(&format), moved = format.hop / format.step,
        kept = windower->has_levels && format.hop % format.step == 0 && moved < frames ? frames - moved : 0;
    size_t bands = (size_t)format.bands;
    memmove(windower->levels, windower->levels + (size_t)(frames - kept) * bands, (size_t)kept * bands);
    part.format.window -= kept * format.step;
    windower->has_levels = true;
    return sound_spectrogram(&part, windower->samples + (size_t)kept * (size_t)format.step, (size_t)part.format.window,
                             windower->levels + (size_t)kept * bands, error) &&
           windower->windowing->take(windower->windowing->context, windower->levels, windower->start, frames - kept,
                                     error);
}

/* NULL stands for silence. */
static bool feed(void *context, const int16_t *samples, size_t count, Error *error) {
    Windower *windower = context;
    const SoundFormat *format = &windower->windowing->tables->format;
    for (size_t done = 0, taken; done < count; done += taken) {
        size_t room = (size_t)(windower->held < 0 ? -windower->held : format->window - windower->held);
        taken = count - done < room ? count - done : room;
        if (windower->held >= 0 && samples)
            memcpy(windower->samples + windower->held, samples + done, taken * sizeof *samples);
        else if (windower->held >= 0)
            memset(windower->samples + windower->held, 0, taken * sizeof *samples);
        if ((windower->held += (int64_t)taken) < format->window)
            continue;
        if (!give_window(windower, error))
            return false;
        windower->start += format->hop;
        if ((windower->held -= format->hop) > 0)
            memmove(windower->samples, windower->samples + format->hop, (size_t)windower->held * sizeof *samples);
    }
    return true;
}

bool windower_read(const Buffer *content, const Windowing *windowing, Recording *facts, Error *error) {
    const SoundFormat *format = &windowing->tables->format;
    int64_t padding = windowing->pads ? format->window - format->hop : 0;
    Windower windower = {.windowing = windowing,
                         .samples = calloc((size_t)format->window, sizeof(int16_t)),
                         .levels = calloc((size_t)shape_size(sound_shape(format)), 1),
                         .start = -padding,
                         .held = padding};
    *facts = (Recording){0};
    bool ok = windower.samples && windower.levels
                  ? recording_stream(content, format->rate, format->full_scale, feed, &windower, facts, error)
                  : fail_memory(error);
    while (ok && (!windower.has_levels || (windowing->pads && windower.start < (int64_t)facts->count)))
        ok = feed(&windower, NULL, (size_t)(format->window - windower.held), error);
    free(windower.samples);
    free(windower.levels);
    return ok;
}

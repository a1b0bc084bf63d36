/* The labelled stretches of a recording, in a text file of the same name as Audacity exports them: on each line the
 * start and the end in seconds, and the label. */
#pragma once

#include "data/sources/source.h"

typedef struct {
    double start, end;
    const char *label;
} LabelledStretch;

/* Starts zeroed. */
typedef struct {
    Buffer stretches; /* by their starts */
    Buffer text;      /* that the labels lie in */
} Track;

/* Whether it is such a file, of one of the source's sounds. */
bool is_track(const Source *source, const SourceFile *file);
/* The track stays empty if the sound has none. Free it whatever this returns. */
bool track_read(Source *source, const SourceFile *sound, double seconds, Track *track, Error *error);
void track_free(Track *track);

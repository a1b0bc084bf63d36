/* The files of configs/, which the build turns into this list. It ends with a NULL name. */
#pragma once

typedef struct {
    const char *name, *text;
} Preset;

extern const Preset presets[];

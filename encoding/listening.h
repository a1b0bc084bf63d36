/* Chooses the first layers of a stream that keep what one window shares with the next, as model/int8/runtime/listen.h
 * does it. That takes RAM, so it is done only where windows overlap by three quarters or more. */
#pragma once

#include "base/input_form.h"
#include "encoding/chip_steps.h"

enum { MOST_KEPT_UNITS = 24, KEPT_UNIT_BYTES = 24 };

/* A unit's runner, and the fields of the runtime's KeptStep. */
typedef struct {
    int runner, first, end, stride, slots;
    int64_t ages, kept;
} KeptUnit;

typedef struct {
    int count;                           /* 0 if it does not listen */
    int least_hop, most_hop;             /* in pixels of the input */
    int64_t lasting_bytes, copied_bytes; /* the memory that it keeps, and how much of that a window fills */
    KeptUnit units[MOST_KEPT_UNITS];
} ListeningPlan;

/* Sets `partial` in the steps that it chooses. */
void listening_choose(ChipStep *steps, int count, InputForm form, ListeningPlan *plan);
/* The pixels that a unit does not work out, in a window that came a hop after the last. */
int listening_shared_pixels(const ListeningPlan *plan, const KeptUnit *unit);

/* Where a training stands in its schedule. With a deadline it takes longer strides, so that the whole schedule still
 * runs; while the deadline does not bind, the clock has no effect on the result. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t planned_steps, steps_per_epoch;
    double deadline; /* INFINITY for none */
    int64_t steps_taken, steps_left;
    double position; /* in planned steps */
    double step_seconds, validation_seconds;
    double validation_steps; /* a guess at a validation's length, until one is timed */
} Pace;

Pace pace_start(int64_t steps, int64_t steps_per_epoch, double validation_batches, double deadline);
/* Takes a step and returns its position. */
double pace_step(Pace *pace);
/* Learns that the latest `steps` took `seconds`, and works out how many more fit after `now`. */
void pace_adjust(Pace *pace, int64_t steps, double seconds, double now);

/* Whether the deadline leaves it fewer steps than were planned. */
static inline bool pace_is_shortened(const Pace *pace) {
    return pace->steps_taken + pace->steps_left < pace->planned_steps;
}

/* The times of a log's rows as they were meant, where a clock wraps around or stamps rows when they arrive. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `steps` has room for a number for each row. */
typedef struct {
    double *times, *steps;
    size_t rows;
} Stamps;

/* A longer step is a gap. Infinite if the clock stands still. */
double pace_longest_step(Stamps stamps);
/* What the clock counts up to before it starts again, if that explains a fall of `drop`; else 0. */
double pace_find_period(Stamps stamps, double drop);
/* Whether the clock ticks too seldom to tell the rate, as one of minutes does in a short log. */
bool pace_is_too_coarse(Stamps stamps);
/* If the rows came in packets, or share the ticks of a coarse clock, spreads them evenly and returns true. `seconds` is
 * the unit, or 0. `*stamped_step` then is the mean step as it was. */
bool pace_spread_bunches(Stamps stamps, double seconds, double *stamped_step);

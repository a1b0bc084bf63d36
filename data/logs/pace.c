#include "data/logs/pace.h"

#include "base/error.h"
#include "base/numbers.h"

#include <math.h>

/* A gap is a step of this many times the one that nine in ten stay within. One or two lost rows make none. */
#define GAP_IN_STEPS 3.5
/* Rows that were truly taken in bursts lie further apart within one, or the bursts do. The first share of a packet's
 * period is what a slow serial line takes for it. */
#define MOST_SHARE_OF_A_SMALL_PACKET 0.35
#define MOST_SHARE_OF_A_PACKET 0.02
#define LONGEST_PACKET_SECONDS 5.0
enum { FEWEST_BUNCHED_ROWS = 3, SMALL_PACKET_ROWS = 64, FEWEST_COARSE_ROWS = 8, MOST_TRIES = 4 };

/* Sorts those that are above `least`, and returns their count. */
static size_t sort_steps(Stamps stamps, double least) {
    size_t count = 0;
    for (size_t i = 1; i < stamps.rows; i++)
        if (stamps.times[i] - stamps.times[i - 1] > least)
            stamps.steps[count++] = stamps.times[i] - stamps.times[i - 1];
    numbers_sort(stamps.steps, count);
    return count;
}

double pace_longest_step(Stamps stamps) {
    size_t count = sort_steps(stamps, 0);
    return count ? GAP_IN_STEPS * stamps.steps[(count - 1) * 9 / 10] : INFINITY;
}

double pace_find_period(Stamps stamps, double drop) {
    /* Counters of so many bits, also in thousands or millions; parts of a second, a minute, an hour or a day. */
    static const double periods[] = {
        0x1p6,  0x1p7,  0x1p8,  0x1p10,       0x1p12,       0x1p15,       0x1p16,       0x1p24, 0x1p30,
        0x1p31, 0x1p32, 65.536, 0x1p32 / 1e3, 0x1p32 / 1e6, 0x1p31 / 1e3, 0x1p31 / 1e6, 1e3,    1e6,
        1e9,    60,     6e4,    3600,         3.6e6,        60 * 3600,    86400,        8.64e7, 1};
    size_t count = sort_steps(stamps, 0);
    double longest = count ? GAP_IN_STEPS * stamps.steps[(count - 1) * 49 / 50] : 0, least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < stamps.rows; i++) {
        least = fmin(least, stamps.times[i]);
        most = fmax(most, stamps.times[i]);
    }
    double found = INFINITY;
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        double period = periods[i];
        bool holds_all = least >= 0 ? most < period : least >= -period / 2 && most < period / 2;
        if (holds_all && period - drop <= fmin(longest, period / 4))
            found = fmin(found, period);
    }
    return isfinite(found) ? found : 0;
}

bool pace_is_too_coarse(Stamps stamps) {
    size_t ticks = 0;
    for (size_t i = 1; i < stamps.rows && ticks < 2; i++)
        ticks += stamps.times[i] != stamps.times[i - 1];
    return ticks < 2 && stamps.rows >= FEWEST_COARSE_ROWS;
}

/* A step above `within` starts a bunch, and one above `longest` follows a gap. */
typedef struct {
    double within, longest, step;
} Bunches;

/* Most steps are short then, and a few take nearly all the time. Gaps do too, so they are set aside in turn. */
static bool find_bunches(Stamps stamps, double seconds, Bunches *found) {
    size_t all = sort_steps(stamps, -0x1p-1074), end = all;
    const double *steps = stamps.steps;
    for (int tries = 0; tries < MOST_TRIES && end; tries++) {
        double total = 0, inside = 0;
        for (size_t i = 0; i < end; i++)
            total += steps[i];
        size_t first = 0;
        for (; first < end && steps[first] <= 1.5 * total / (double)end; first++)
            inside += steps[first];
        if (!first || first == end)
            return false;
        double period = steps[(first + all - 1) / 2], rows = (double)all / (double)(all - first),
               share = inside / (double)(all - first) / period;
        /* Without a unit a short period shows only by being steady, as pauses between takes are not. */
        bool is_steady = steps[first + (all - first - 1) * 9 / 10] <= 1.5 * steps[first + (all - first) / 10];
        bool is_short = period * (seconds ? seconds : 1e-3) <= LONGEST_PACKET_SECONDS ||
                        (!seconds && is_steady && rows <= SMALL_PACKET_ROWS);
        bool are_packets =
            is_short && share <= (rows <= SMALL_PACKET_ROWS ? MOST_SHARE_OF_A_SMALL_PACKET : MOST_SHARE_OF_A_PACKET);
        *found = (Bunches){.within = steps[first - 1],
                           .longest = GAP_IN_STEPS * steps[first + (all - first - 1) * 9 / 10],
                           .step = period / rows};
        if (all - first >= 2 && rows >= FEWEST_BUNCHED_ROWS && (!inside || are_packets))
            return true;
        end = first;
    }
    return false;
}

/* The first and the last bunch may be parts of one, so the rate is that of the others. */
static void spread(double *times, size_t rows, Bunches bunches) {
    size_t first = 0, last = 0;
    for (size_t i = 1; i < rows; i++)
        if (times[i] - times[i - 1] > bunches.within) {
            first = first ? first : i;
            last = i;
        }
    double origin = times[first], step = last > first ? (times[last] - origin) / (double)(last - first) : bunches.step;
    for (size_t i = 0; i < rows; i++)
        times[i] = origin + ((double)i - (double)first) * step;
}

/* A clock whose steps are nearly all about the mean needs no sorting. */
static bool is_even(Stamps stamps) {
    double mean = (stamps.times[stamps.rows - 1] - stamps.times[0]) / (double)stamps.rows;
    size_t short_steps = 0;
    for (size_t i = 1; i < stamps.rows; i++)
        short_steps += stamps.times[i] - stamps.times[i - 1] < mean / 2;
    return mean > 0 && 2 * short_steps < stamps.rows;
}

bool pace_spread_bunches(Stamps stamps, double seconds, double *stamped_step) {
    Bunches bunches;
    if (is_even(stamps) || !find_bunches(stamps, seconds, &bunches))
        return false;
    double *times = stamps.times, total = 0, steps = 0;
    for (size_t start = 0, end = 1; start < stamps.rows; start = end++) {
        while (end < stamps.rows && times[end] >= times[end - 1] && times[end] - times[end - 1] <= bunches.longest)
            end++;
        total += times[end - 1] - times[start];
        steps += (double)(end - 1 - start);
        spread(times + start, end - start, bunches);
    }
    *stamped_step = total / steps;
    return true;
}

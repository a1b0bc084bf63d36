#include "base/clock.h"

#include <math.h>

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

struct timespec clock_span(double seconds) {
    seconds = fmin(fmax(seconds, 0), 86400);
    return (struct timespec){(time_t)seconds, (long)((seconds - floor(seconds)) * 1e9)};
}

void clock_sleep(double seconds) {
    struct timespec span = clock_span(seconds);
    nanosleep(&span, NULL);
}

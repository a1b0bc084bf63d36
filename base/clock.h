#pragma once

#include <time.h>

/* Seconds on a clock that never goes back. */
double clock_seconds(void);
/* Returns early on a signal. */
void clock_sleep(double seconds);
/* A negative span becomes zero, and one of over a day becomes a day. */
struct timespec clock_span(double seconds);

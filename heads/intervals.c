#include "heads/intervals.h"

#include <math.h>

#define Z 1.96

static json_t *interval(double least, double most) {
    return isfinite(least) && isfinite(most) ? json_pack("[ff]", least, most) : json_null();
}

json_t *interval_of_share(double part, double whole) {
    if (whole <= 0)
        return json_null();
    double middle = (part + Z * Z / 2) / (whole + Z * Z),
           reach = Z * sqrt(part * (whole - part) / whole + Z * Z / 4) / (whole + Z * Z);
    return interval(part > 0 ? middle - reach : 0, part < whole ? middle + reach : 1);
}

/* Byar's approximation. */
static double poisson_bound(double count, double z) {
    return count > 0 ? count * pow(1 - 1 / (9 * count) + z / (3 * sqrt(count)), 3) : 0;
}

json_t *interval_of_rate(double count, double time) {
    return time > 0 ? interval(poisson_bound(count, -Z) / time, poisson_bound(count + 1, Z) / time) : json_null();
}

json_t *interval_around(double score, double deviation, double least, double most) {
    return isfinite(score + deviation) ? interval(fmax(score - Z * deviation, least), fmin(score + Z * deviation, most))
                                       : json_null();
}

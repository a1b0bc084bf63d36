#include "data/logs/clock.h"

#include "data/tables/cell.h"
#include "data/tables/moment.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const struct {
    double seconds;
    const char *words[7];
} units[] = {{1e-9, {"ns", "nanos", "nanoseconds"}},
             {1e-6, {"us", "\u00b5s", "\u03bcs", "usec", "micros", "microseconds"}},
             {1e-3, {"ms", "msec", "millis", "milliseconds"}},
             {1, {"s", "sec", "secs", "seconds"}},
             {60, {"min", "minutes"}},
             {3600, {"h", "hours"}}};

ClockNameKind clock_name_kind(const char *name) {
    static const char *const weak[] = {"t", "ts", "time", "date", "elapsed", "epoch", "tick", "ticks", "uptime", NULL};
    if (text_count_words(name, (const char *const[]){"timestamp", "datetime", NULL}) ||
        (strncasecmp(name, "time", 4) == 0 && (!name[4] || (text_count_words(name, weak) && clock_unit(name, 0)))))
        return CLOCK_BY_NAME;
    return text_count_words(name, weak) || clock_unit(name, 0) ? CLOCK_IF_RISING : CLOCK_UNLIKELY;
}

double clock_unit(const char *name, double value) {
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_count_words(name, units[i].words))
            return units[i].seconds;
    /* From 2001 to 2065. */
    for (size_t i = 0; units[i].seconds <= 1; i++)
        if (value * units[i].seconds >= 1e9 && value * units[i].seconds < 3e9)
            return units[i].seconds;
    return 0;
}

bool clock_read_number(const char *cell, bool decimal_comma, double *value) {
    return (cell_number(cell, decimal_comma, value) || cell_number(cell, !decimal_comma, value)) && isfinite(*value);
}

static bool read_moment(const char *cell, DateOrder order, double *seconds) {
    Moment moment;
    bool ok = moment_parse(cell, order, &moment);
    *seconds = ok ? moment.seconds - moment.zone_seconds : NAN;
    return ok;
}

bool clock_read_moment(const char *cell, double *seconds) {
    return read_moment(cell, DATES_DAY_FIRST, seconds) || read_moment(cell, DATES_MONTH_FIRST, seconds);
}

/* Returns how many rows have a time. A time of day goes on past midnight. */
static size_t read_times(const TableFile *file, size_t column, DateOrder order, double *times) {
    size_t rows = file->sheet.row_count - file->has_header;
    double days = 0;
    for (size_t i = 0; i < rows; i++) {
        const char *cell = table_cell((TableRow){.file = file, .row = i + file->has_header}, column);
        if (clock_read_number(cell, file->sheet.decimal_comma, &times[i]))
            continue;
        if (!read_moment(cell, order, &times[i]))
            return i;
        bool of_day = times[i] >= 0 && times[i] < DAY_SECONDS;
        days += of_day && i && times[i] + (days + 0.5) * DAY_SECONDS < times[i - 1];
        times[i] += of_day ? days * DAY_SECONDS : 0;
    }
    return rows;
}

/* Only the steps between rows matter, so each log may settle the order of day and month: the one that spans less. */
bool clock_read(const TableFile *file, size_t column, const char *name, double *times, Error *error) {
    size_t rows = file->sheet.row_count - file->has_header, most = read_times(file, column, DATES_UNKNOWN, times);
    DateOrder best = DATES_UNKNOWN;
    double least_span = INFINITY;
    for (DateOrder order = DATES_DAY_FIRST; order <= DATES_MONTH_FIRST && (most < rows || best); order++) {
        size_t read = read_times(file, column, order, times);
        most = read > most ? read : most;
        if (read == rows && fabs(times[rows - 1] - times[0]) < least_span) {
            least_span = fabs(times[rows - 1] - times[0]);
            best = order;
        }
    }
    if (best)
        read_times(file, column, best, times);
    TableRow row = {.file = file, .row = most + file->has_header};
    return most == rows || fail(error, ERROR_INPUT, "line %zu, column \"%s\": \"%.60s\" is no time", table_line(row),
                                name, table_cell(row, column));
}

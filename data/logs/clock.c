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

/* A date from 2000 to 2100 as spreadsheets or MATLAB count it, or a time of day. Seconds since a start may be as large,
 * but take larger steps, or steps that are no round number of seconds if read as days. */
bool clock_counts_days(double first, double last, size_t steps) {
    static const double round_seconds[] = {5, 10, 15, 30, 60, 120, 300, 600};
    double seconds = (last - first) / (double)steps * DAY_SECONDS;
    bool is_date = (first >= 36526 && last < 73051) || (first >= 730486 && last < 767011),
         is_of_day = last < 1 && first > 20 * (last - first), is_round = false;
    for (size_t i = 0; i < COUNT_OF(round_seconds); i++)
        is_round |= fabs(seconds / round_seconds[i] - 1) < 0.002;
    return (first != floor(first) || last != floor(last)) && seconds >= 0 &&
           ((is_date && (seconds < 4 || is_round)) || (is_of_day && seconds < 1.1));
}

/* Of digits, a colon and two more. 0 if the cell does not start so. */
static size_t terse_length(const char *cell) {
    size_t first = strspn(cell, "0123456789");
    return first && first <= 3 && cell[first] == ':' && strspn(cell + first + 1, "0123456789") == 2 ? first + 3 : 0;
}

bool clock_is_terse(const char *cell) {
    return terse_length(cell) && !cell[terse_length(cell)];
}

/* 07:31.4, as a spreadsheet saves a time with a fraction of a second. */
static bool read_minutes(const char *cell, double *seconds) {
    size_t length = terse_length(cell);
    if (!length || (cell[length] && !strchr(".,", cell[length])) ||
        !clock_read_number(cell + length - 2, cell[length] == ',', seconds))
        return false;
    *seconds += 60 * text_to_number(cell, NULL);
    return true;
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

double clock_read_date(const char *cell) {
    double value;
    if (clock_read_number(cell, false, &value))
        return clock_unit("", value) ? value * clock_unit("", value) : NAN;
    return clock_read_moment(cell, &value) && value > DAY_SECONDS ? value : NAN;
}

/* A whole second may be written without its fraction. */
static bool counts_minutes(const TableFile *file, size_t column) {
    enum { SAMPLED_ROWS = 100 };
    for (size_t row = file->has_header; row < file->sheet.row_count && row < SAMPLED_ROWS; row++) {
        const char *cell = table_cell((TableRow){.file = file, .row = row}, column);
        if (!clock_is_terse(cell))
            return read_minutes(cell, &(double){0});
    }
    return false;
}

/* Returns how many rows have a time. A time of day goes on past midnight. */
static size_t read_times(const TableFile *file, size_t column, DateOrder order, double *times) {
    size_t rows = file->sheet.row_count - file->has_header;
    double days = 0;
    bool in_minutes = counts_minutes(file, column);
    for (size_t i = 0; i < rows; i++) {
        const char *cell = table_cell((TableRow){.file = file, .row = i + file->has_header}, column);
        if (in_minutes ? read_minutes(cell, &times[i]) : clock_read_number(cell, file->sheet.decimal_comma, &times[i]))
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

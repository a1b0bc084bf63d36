/* A log's time column: how to know it, and its unit and values. */
#pragma once

#include "data/tables/header.h"

typedef enum { CLOCK_UNLIKELY, CLOCK_IF_RISING, CLOCK_BY_NAME } ClockNameKind;

ClockNameKind clock_name_kind(const char *name);
/* In seconds, by a name such as time_ms, or by values that count from 1970. 0 if neither tells. */
double clock_unit(const char *name, double value);
/* Whether a clock that rises from `first` to `last` in so many steps counts days, as a spreadsheet's does. */
bool clock_counts_days(double first, double last, size_t steps);
/* Such as 07:31, which may be hours and minutes or minutes and seconds. */
bool clock_is_terse(const char *cell);
/* In seconds since 1970, if the cell tells that by itself; else NaN. */
double clock_read_date(const char *cell);

/* With the file's decimal mark, or else with the other. */
bool clock_read_number(const char *cell, bool decimal_comma, double *value);
/* In seconds, under any order of day and month. */
bool clock_read_moment(const char *cell, double *seconds);
/* Sets a time for each row below the header. Fails on a cell that is none. */
bool clock_read(const TableFile *file, size_t column, const char *name, double *times, Error *error);

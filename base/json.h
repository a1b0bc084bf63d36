/* Reading and writing JSON, on top of Jansson. Functions that return json_t * give a new reference, or NULL. */
#pragma once

#include "base/text.h"

#include <jansson.h>

enum { JSON_MOST_FILE_BYTES = 16 << 20 };

/* A user's file in UTF-8 or UTF-16. A repeated key is an error. Errors name file, line and column. */
json_t *json_read_file(const char *path, Error *error);
/* Any JSON value. Errors name the column. */
json_t *json_read_line(const char *line, size_t size, Error *error);
/* An object as Python's json module or printf write it: NaN and Infinity become null, and stray bytes '?'.
 * NULL for any other line. A NUL must follow the line. */
json_t *json_read_leniently(const char *line, size_t size);
/* Whether it could be put in a file of ours and read back: that rules out NUL in texts, and deep nesting. */
bool json_is_storable(const json_t *value);
/* Whether `value` is a whole number, such as 3 or 3.0, in [least, most]. */
bool json_whole(const json_t *value, int64_t least, int64_t most, int64_t *whole);

/* An object's member, or 0, 0 and "" if it is missing or of another type. */
int64_t json_get_integer(const json_t *object, const char *key);
double json_get_number(const json_t *object, const char *key);
const char *json_get_text(const json_t *object, const char *key);
/* A member that is JSON inside a text, for formats that allow only texts. Setting takes the reference. */
json_t *json_get_embedded(const json_t *object, const char *key, Error *error);
void json_set_embedded(json_t *object, const char *key, json_t *value);

/* Null for a value that is not finite. */
json_t *json_from_number(double value);
json_t *json_from_numbers(const double *values, size_t count);
/* Rounded to a microsecond. */
json_t *json_from_seconds(double seconds);
/* Any bytes, made printable. */
json_t *json_from_text(const char *text);

/* Appends one line, without its newline. Numbers read back exactly. */
void json_write(Buffer *out, const json_t *value);
/* Appends a document for people: what fits in a line stays on one. */
void json_write_pretty(Buffer *out, const json_t *value);
bool json_write_file(const char *path, const json_t *value, Error *error);
/* The start of a value, for a message. */
Label label_json(const json_t *value);

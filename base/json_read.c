#include "base/files.h"
#include "base/json.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { FLAGS = JSON_REJECT_DUPLICATES | JSON_DECODE_ANY };

json_t *json_read_file(const char *path, Error *error) {
    Buffer text = {0};
    json_t *value = NULL;
    if (file_read_text(path, JSON_MOST_FILE_BYTES, &text, error)) {
        json_error_t cause;
        value = json_loadb(buffer_text(&text), text.size, FLAGS, &cause);
        if (!value)
            error_set(error, ERROR_INPUT, "%s:%d:%d: not valid JSON: %s%s", path, cause.line, cause.column, cause.text,
                      json_error_code(&cause) == json_error_invalid_utf8 ? "; save the file as UTF-8" : "");
    }
    buffer_free(&text);
    return value;
}

json_t *json_read_line(const char *line, size_t size, Error *error) {
    json_error_t cause;
    json_t *value = json_loadb(line, size, FLAGS, &cause);
    if (!value)
        error_set(error, ERROR_INPUT, "column %d: not valid JSON: %s", cause.column, cause.text);
    return value;
}

static void add_without_nan(Buffer *out, const char *line, size_t size) {
    bool quoted = false;
    for (size_t at = 0, length; at < size; at += length) {
        const char *here = line + at;
        length = quoted && *here == '\\' && at + 1 < size ? 2 : 1;
        quoted ^= *here == '"';
        bool finite = true;
        if (!quoted && (isalnum((unsigned char)*here) || *here == '-')) {
            char *end;
            finite = isfinite(text_to_number(here, &end));
            length = end > here ? (size_t)(end - here) : 1;
        }
        buffer_add(out, finite ? here : "null", finite ? length : 4);
    }
}

json_t *json_read_leniently(const char *line, size_t size) {
    if (line[strspn(line, " \t")] != '{')
        return NULL;
    json_t *object = json_loadb(line, size, 0, NULL);
    if (object)
        return object;
    Buffer finite = {0}, printable = {0};
    add_without_nan(&finite, line, size);
    text_add_printable(&printable, finite.bytes, finite.size);
    object = json_loadb(buffer_text(&printable), printable.size, JSON_ALLOW_NUL, NULL);
    if (!object) /* an integer may be past 64 bits */
        object = json_loadb(buffer_text(&printable), printable.size, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    buffer_free(&finite);
    buffer_free(&printable);
    return object;
}

bool json_whole(const json_t *value, int64_t least, int64_t most, int64_t *whole) {
    double real = json_real_value(value);
    if (json_is_integer(value))
        *whole = json_integer_value(value);
    else if (json_is_real(value) && real == floor(real) && fabs(real) < 0x1p63)
        *whole = (int64_t)real;
    else
        return false;
    return *whole >= least && *whole <= most;
}

int64_t json_get_integer(const json_t *object, const char *key) {
    int64_t whole;
    return json_whole(json_object_get(object, key), INT64_MIN, INT64_MAX, &whole) ? whole : 0;
}

double json_get_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

const char *json_get_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool is_storable(json_t *value, int depth) {
    const char *key;
    size_t index;
    json_t *member;
    bool storable =
        depth < 64 && (!json_is_string(value) || strlen(json_string_value(value)) == json_string_length(value));
    json_object_foreach (value, key, member)
        storable = storable && is_storable(member, depth + 1);
    json_array_foreach (value, index, member)
        storable = storable && is_storable(member, depth + 1);
    return storable;
}

bool json_is_storable(const json_t *value) {
    return is_storable((json_t *)value, 0);
}

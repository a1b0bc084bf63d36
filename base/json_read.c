#include "base/files.h"
#include "base/json.h"

#include <math.h>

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

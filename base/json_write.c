/* Jansson's own writer shows 0.62 as 0.61999999999999999 and gives every number of a list its own line. */
#include "base/files.h"
#include "base/json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { WIDEST_LINE = 180 };

json_t *json_get_embedded(const json_t *object, const char *key, Error *error) {
    const char *text = json_get_text(object, key);
    json_t *value = json_read_line(text, strlen(text), error);
    if (!value)
        error_add_place(error, "\"%s\"", key);
    return value;
}

void json_set_embedded(json_t *object, const char *key, json_t *value) {
    Buffer text = {0};
    json_write(&text, value);
    json_object_set_new(object, key, json_string(buffer_text(&text)));
    buffer_free(&text);
    json_decref(value);
}

json_t *json_from_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_from_seconds(double seconds) {
    return json_from_number(round(seconds * 1e6) / 1e6);
}

json_t *json_from_numbers(const double *values, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_from_number(values[i]));
    return list;
}

json_t *json_from_text(const char *text) {
    Buffer printable = {0};
    text_add_printable(&printable, text, strlen(text));
    json_t *value = json_string(buffer_text(&printable));
    buffer_free(&printable);
    return value;
}

static void write_string(Buffer *out, const char *text, size_t size) {
    buffer_add_text(out, "\"");
    size_t from = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c >= ' ' && c != '"' && c != '\\' && c != 0x7f)
            continue;
        buffer_add(out, text + from, i - from);
        if (c == '"' || c == '\\' || c == '\n')
            buffer_printf(out, "\\%c", c == '\n' ? 'n' : c);
        else
            buffer_printf(out, "\\u%04x", c);
        from = i + 1;
    }
    buffer_add(out, text + from, size - from);
    buffer_add_text(out, "\"");
}

static void write_scalar(Buffer *out, const json_t *value) {
    if (json_is_string(value)) {
        write_string(out, json_string_value(value), json_string_length(value));
    } else if (json_is_integer(value)) {
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    } else if (json_is_real(value)) {
        Label number = label_number(json_real_value(value));
        buffer_add_text(out, number.text);
        buffer_add_text(out, strpbrk(number.text, ".e") ? "" : ".0");
    } else {
        buffer_add_text(out, json_is_true(value) ? "true" : json_is_false(value) ? "false" : "null");
    }
}

static bool fits_a_line(const json_t *value) {
    Buffer line = {0};
    json_write(&line, value);
    bool fits = line.size <= WIDEST_LINE;
    buffer_free(&line);
    return fits;
}

/* `depth` is negative inside a value that stays on one line. */
static void write_value(Buffer *out, const json_t *value, int depth) {
    bool object = json_is_object(value);
    if (!object && !json_is_array(value)) {
        write_scalar(out, value);
        return;
    }
    bool spread = depth == 0 || (depth > 0 && !fits_a_line(value));
    size_t count = object ? json_object_size(value) : json_array_size(value);
    void *member = json_object_iter((json_t *)value);
    buffer_add_text(out, object ? "{" : "[");
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(out, !i ? "" : spread ? "," : ", ");
        if (spread)
            buffer_printf(out, "\n%*s", 2 * depth + 2, "");
        if (object) {
            write_string(out, json_object_iter_key(member), strlen(json_object_iter_key(member)));
            buffer_add_text(out, ": ");
        }
        write_value(out, object ? json_object_iter_value(member) : json_array_get(value, i), spread ? depth + 1 : -1);
        member = json_object_iter_next((json_t *)value, member);
    }
    if (spread)
        buffer_printf(out, "\n%*s", 2 * depth, "");
    buffer_add_text(out, object ? "}" : "]");
}

void json_write(Buffer *out, const json_t *value) {
    write_value(out, value, -1);
}

void json_write_pretty(Buffer *out, const json_t *value) {
    write_value(out, value, 0);
    buffer_add_text(out, "\n");
}

bool json_write_file(const char *path, const json_t *value, Error *error) {
    Buffer text = {0};
    json_write_pretty(&text, value);
    bool ok = !value || text.failed ? fail_memory(error) : file_replace(path, text.bytes, text.size, error);
    buffer_free(&text);
    return ok;
}

Label label_json(const json_t *value) {
    Buffer text = {0};
    json_write(&text, value);
    Label label;
    snprintf(label.text, sizeof label.text, "%.56s%s", value ? buffer_text(&text) : "nothing",
             text.size > 56 ? "..." : "");
    buffer_free(&text);
    return label;
}

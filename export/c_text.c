#include "export/c_text.h"

#include "base/embedded.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const Embedded runtime[], templates[];

/* Question marks could form trigraphs, and the other signs could end a comment that the text is pasted into. */
void c_add_literal(Buffer *out, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < ' ' || *at > '~' || strchr("\"\\?*", *at))
            buffer_printf(out, "\\%03o", *at);
        else
            buffer_add(out, at, 1);
}

Label c_float(float value) {
    Label label;
    snprintf(label.text, sizeof label.text, "%.9ef", (double)value);
    return label;
}

void c_add_runtime(Buffer *out, const char *name) {
    buffer_printf(out, "\n%s", embedded_text(runtime, name));
}

static void add_substituted(CFile *file, const char *code) {
    Label lower = {0}, upper = {0};
    snprintf(lower.text, sizeof lower.text, "%s_", file->prefix);
    for (size_t i = 0; lower.text[i]; i++)
        upper.text[i] = (char)toupper((unsigned char)lower.text[i]);
    const char *const words[][2] = {{"model_", lower.text},    {"MODEL_", upper.text},    {"$predict", file->predict},
                                    {"$output", file->output}, {"$result", file->result}, {"$answer", file->answer},
                                    {"$name", file->prefix},   {"$type", file->type},     {"$suffix", file->suffix}};
    while (*code) {
        size_t i = 0;
        while (i < COUNT_OF(words) && strncmp(code, words[i][0], strlen(words[i][0])) != 0)
            i++;
        if (i == COUNT_OF(words)) {
            buffer_add(&file->out, code++, 1);
            continue;
        }
        buffer_add_text(&file->out, words[i][1]);
        code += strlen(words[i][0]);
    }
}

void c_code(CFile *file, const char *format, ...) {
    char *code;
    va_list arguments;
    va_start(arguments, format);
    bool ok = vasprintf(&code, format, arguments) >= 0;
    va_end(arguments);
    file->out.failed |= !ok;
    if (ok) {
        add_substituted(file, code);
        free(code);
    }
}

const char *c_template_text(const char *name) {
    return embedded_text(templates, name);
}

void c_template(CFile *file, const char *name) {
    c_code(file, "\n%s", c_template_text(name));
}

void c_add_floats(CFile *file, const char *name, const float *values, int64_t count) {
    c_code(file, "\nstatic const float %s[%lld] = {", name, (long long)count);
    for (int64_t i = 0; i < count; i++)
        buffer_printf(&file->out, "%s%s,", i % 6 ? "" : "\n    ", c_float(values[i]).text);
    buffer_add_text(&file->out, "\n};\n");
}

void c_add_names(CFile *file, const char *macro, const json_t *names) {
    c_code(file, "#define %s { \\\n", macro);
    for (size_t i = 0; i < json_array_size(names); i++) {
        buffer_add_text(&file->out, "    \"");
        c_add_literal(&file->out, json_string_value(json_array_get(names, i)));
        buffer_add_text(&file->out, "\", \\\n");
    }
    buffer_add_text(&file->out, "}\n");
}

bool c_file_save_as(CFile *file, const char *path, Error *error) {
    bool ok = file->out.failed ? fail_memory(error) : file_replace(path, file->out.bytes, file->out.size, error);
    buffer_free(&file->out);
    return ok;
}

bool c_file_save(CFile *file, const char *folder, const char *ending, Error *error) {
    return c_file_save_as(file, path_format("%s/%s%s", folder, file->prefix, ending).text, error);
}

/* Shows mistakes.json: pictures as pictures, sounds as spectrograms, windows as plots, and rows as rows. */
#include "report/figures.h"
#include "report/plot.h"

#include <math.h>
#include <string.h>

enum { MOST_SIDE = 1024 };

static void add_little_endian(Buffer *out, size_t value, int bytes) {
    for (int i = 0; i < bytes; i++)
        buffer_printf(out, "%%%02x", (unsigned)(value >> 8 * i & 0xff));
}

/* As a BMP file within the page: two headers, then rows from the bottom up, of blue, green and red, padded to four
 * bytes. */
static void add_picture(Buffer *out, const json_t *picture) {
    size_t height = (size_t)json_get_integer(picture, "height"), width = (size_t)json_get_integer(picture, "width"),
           channels = json_get_integer(picture, "channels") == 3 ? 3 : 1, row_bytes = (3 * width + 3) / 4 * 4;
    const char *digits = json_get_text(picture, "pixels");
    if (height > MOST_SIDE || width > MOST_SIDE || strspn(digits, "0123456789abcdef") != 2 * height * width * channels)
        return;
    const struct {
        size_t value;
        int bytes;
    } fields[] = {{26 + height * row_bytes, 4}, {0, 4}, {26, 4}, {12, 4}, {width, 2}, {height, 2}, {1, 2}, {24, 2}};
    buffer_add_text(out, "<img alt=\"The example\" src=\"data:image/bmp,BM");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        add_little_endian(out, fields[i].value, fields[i].bytes);
    for (size_t y = height; y-- > 0;) {
        for (size_t x = 0; x < width; x++)
            for (size_t colour = 3; colour-- > 0;)
                buffer_printf(out, "%%%.2s", digits + 2 * ((y * width + x) * channels + colour % channels));
        add_little_endian(out, 0, (int)(row_bytes - 3 * width));
    }
    buffer_add_text(out, "\">");
}

static void add_lines(Buffer *out, const json_t *lines) {
    size_t index, at;
    const json_t *line, *value;
    double reach = 1;
    json_array_foreach (lines, index, line)
        json_array_foreach (line, at, value)
            reach = fmax(reach, fabs(json_number_value(value)));
    buffer_printf(
        out, "<svg role=\"img\" aria-label=\"The example\" preserveAspectRatio=\"none\" viewBox=\"0 %.0f %.0f %.0f\">",
        -reach, fmax((double)json_array_size(json_array_get(lines, 0)) - 1, 1), 2 * reach);
    json_array_foreach (lines, index, line) {
        buffer_printf(out, "<polyline style=\"--line:%zu\" points=\"", index);
        json_array_foreach (line, at, value)
            buffer_printf(out, "%zu,%.0f ", at, -json_number_value(value));
        buffer_add_text(out, "\"/>");
    }
    buffer_add_text(out, "</svg>");
}

void mistakes_add_label(Buffer *text, const json_t *value) {
    for (size_t i = 0; i < json_array_size(value); i++)
        buffer_printf(text, "%s%.6g", i ? ", " : "", json_number_value(json_array_get(value, i)));
    if (json_is_number(value))
        buffer_printf(text, "%.6g", json_number_value(value));
    else if (json_is_string(value))
        buffer_add_text(text, json_string_value(value));
}

static void add_value(Buffer *out, const char *before, const json_t *value) {
    Buffer text = {0};
    mistakes_add_label(&text, value);
    buffer_add_text(out, before);
    html_add(out, "%s", buffer_text(&text));
    buffer_free(&text);
}

/* Over the picture, in thousandths of its sides. A line without length is a dot that no stretching deforms. */
static void add_objects(Buffer *out, const json_t *mistake) {
    static const char *const verdicts[] = {"found", "missed", "false", NULL};
    int counts[COUNT_OF(verdicts)] = {0};
    size_t index;
    const json_t *object;
    buffer_add_text(out, "<div class=\"scene\">");
    add_picture(out, json_object_get(mistake, "picture"));
    buffer_add_text(
        out, "<svg role=\"img\" aria-label=\"Its objects\" preserveAspectRatio=\"none\" viewBox=\"0 0 1000 1000\">");
    json_array_foreach (json_object_get(mistake, "objects"), index, object) {
        const char *verdict, *class;
        double x, y, width, height;
        if (json_unpack((json_t *)object, "[ssFFFF]", &verdict, &class, &x, &y, &width, &height) != 0 ||
            text_find(verdicts, verdict) < 0)
            continue;
        counts[text_find(verdicts, verdict)]++;
        buffer_printf(out, "<path class=\"%s\" d=\"M%.0f %.0fh%.0fv%.0fh%.0fz\">", verdict, x - width / 2,
                      y - height / 2, width, height, -width);
        html_add(out, "<title>%s: %s</title></path>", class, verdict);
    }
    buffer_printf(out, "</svg></div><b>%d found, %d missed, %d false", counts[0], counts[1], counts[2]);
}

static void add_example(Buffer *out, const json_t *mistake) {
    if (json_object_get(mistake, "picture"))
        add_picture(out, json_object_get(mistake, "picture"));
    else
        add_lines(out, json_object_get(mistake, "lines"));
    add_value(out, "<b>", json_object_get(mistake, "label"));
    add_value(out, "</b>, taken for <b>", json_object_get(mistake, "answer"));
}

static void add_gallery(Buffer *out, const json_t *mistakes) {
    size_t index;
    const json_t *mistake;
    bool has_objects = json_object_get(json_array_get(mistakes, 0), "objects");
    buffer_printf(out, "<div class=\"gallery%s\">", has_objects ? " scenes" : "");
    json_array_foreach (mistakes, index, mistake) {
        buffer_add_text(out, "<div>");
        (has_objects ? add_objects : add_example)(out, mistake);
        add_value(out, "</b><small>", json_object_get(mistake, "origin"));
        buffer_add_text(out, "</small></div>\n");
    }
    buffer_add_text(out, "</div>");
}

static void add_rows(Buffer *out, const json_t *mistakes) {
    size_t index, at;
    const json_t *mistake, *cell;
    buffer_add_text(out, "<div class=\"scroll\"><table class=\"list\"><tr><th>row<th>true<th>answer");
    json_array_foreach (json_object_get(json_array_get(mistakes, 0), "cells"), at, cell)
        add_value(out, "<th>", json_array_get(cell, 0));
    json_array_foreach (mistakes, index, mistake) {
        add_value(out, "\n<tr><td>", json_object_get(mistake, "origin"));
        add_value(out, "<td>", json_object_get(mistake, "label"));
        add_value(out, "<td>", json_object_get(mistake, "answer"));
        json_array_foreach (json_object_get(mistake, "cells"), at, cell)
            add_value(out, "<td>", json_array_get(cell, 1));
    }
    buffer_add_text(out, "</table></div>");
}

void section_mistakes(Buffer *out, const json_t *mistakes, const char *subject, const char *note) {
    if (!json_array_size(mistakes))
        return;
    html_add(out, "<section><h2>The test examples that %s gets most wrong</h2>", subject);
    if (json_object_get(json_array_get(mistakes, 0), "cells"))
        add_rows(out, mistakes);
    else
        add_gallery(out, mistakes);
    buffer_printf(
        out, "<p>The worst come first, as the model sees them. Wrong labels often show up here. %s %s</section>\n",
        json_object_get(json_array_get(mistakes, 0), "objects")
            ? "A green dot is an object that it found, a red dot a false one, and a blue box one that it missed."
            : "A sound is drawn as its spectrogram, with time to the right and pitch upwards.",
        note);
}

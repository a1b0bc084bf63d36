#include "report/plot.h"

#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void add_escaped(Buffer *out, const char *text) {
    Buffer safe = {0};
    text_add_printable(&safe, text, strlen(text));
    for (const char *at = buffer_text(&safe); *at; at++)
        if (strchr("<>&\"'", *at))
            buffer_printf(out, "&#%d;", *at);
        else
            buffer_add(out, at, 1);
    buffer_free(&safe);
}

void html_add(Buffer *out, const char *markup, ...) {
    va_list texts;
    va_start(texts, markup);
    for (const char *gap; (gap = strstr(markup, "%s")); markup = gap + 2) {
        buffer_add(out, markup, (size_t)(gap - markup));
        add_escaped(out, va_arg(texts, const char *));
    }
    va_end(texts);
    buffer_add_text(out, markup);
}

static double on_axis(const PlotAxis *axis, double value) {
    return axis->scale == SCALE_LOG ? log10(fmax(value, 1)) : fmax(fmin(value, 1e100), -1e100);
}

void axis_hold(PlotAxis *axis, double value) {
    if (!isfinite(value))
        return;
    axis->least = fmin(axis->least, on_axis(axis, value));
    axis->most = fmax(axis->most, on_axis(axis, value));
}

static double share(const PlotAxis *axis, double place) {
    return fmin(fmax((place - axis->least) / (axis->most - axis->least), 0), 1);
}

double plot_x(const Plot *plot, double value) {
    return PLOT_LEFT + (PLOT_RIGHT - PLOT_LEFT) * share(&plot->x, on_axis(&plot->x, value));
}

double plot_y(const Plot *plot, double value) {
    return PLOT_BOTTOM - (PLOT_BOTTOM - PLOT_TOP) * share(&plot->y, on_axis(&plot->y, value));
}

static void add_margins(PlotAxis *axis) {
    if (axis->least > axis->most)
        axis->least = axis->most = 0;
    double span = axis->most - axis->least,
           margin = span > 1e-9 * fabs(axis->most) ? 0.04 * span : fmax(0.05 * fabs(axis->most), 0.01);
    axis->least -= axis->scale == SCALE_SECONDS ? 0 : margin;
    axis->most += margin;
}

/* The least of 1, 2 and 5 times a power of ten that is not below `value`. */
static double round_up(double value) {
    double power = pow(10, floor(log10(value))), digit = value / power;
    return power * (digit <= 1.001 ? 1 : digit <= 2.001 ? 2 : digit <= 5.001 ? 5 : 10);
}

static double time_unit(const PlotAxis *axis) {
    return axis->scale != SCALE_SECONDS || axis->most < 240 ? 1 : axis->most < 4 * 3600 ? 60 : 3600;
}

/* The first tick that lies past `after`. */
static double next_tick(const PlotAxis *axis, double after) {
    double span = axis->most - axis->least, unit = time_unit(axis);
    if (axis->scale == SCALE_LOG && span > 0.8)
        return span > 2.6 ? pow(10, floor(log10(after) + 1e-6) + ceil(span / 7)) : round_up(after * 1.01);
    if (axis->scale == SCALE_LOG)
        span = pow(10, axis->most) - pow(10, axis->least);
    double step = fmax(round_up(span / unit / 6) * unit, axis->scale == SCALE_WHOLE);
    return (floor(after / step + 1e-6) + 1) * step;
}

static Label label_tick(const PlotAxis *axis, double value) {
    Label label;
    double unit = time_unit(axis);
    const char *suffix = unit == 1 ? " s" : unit == 60 ? " min" : " h";
    if (axis->scale != SCALE_SECONDS) {
        unit = axis->scale == SCALE_PERCENT ? 0.01
               : fabs(value) >= 1e9         ? 1e9
               : fabs(value) >= 1e6         ? 1e6
               : fabs(value) >= 1e3         ? 1e3
                                            : 1;
        suffix = unit < 1 ? "%" : unit == 1e9 ? "G" : unit == 1e6 ? "M" : unit == 1e3 ? "k" : "";
    }
    snprintf(label.text, sizeof label.text, "%.4g%s", value / unit + 0.0, suffix);
    return label;
}

static void add_ticks(Plot *plot, const PlotAxis *axis) {
    double tick = axis->scale == SCALE_LOG ? pow(10, axis->least) : axis->least - 1e-4 * (axis->most - axis->least);
    for (int i = 0; axis->scale != SCALE_NONE && i < 12 && on_axis(axis, tick = next_tick(axis, tick)) <= axis->most;
         i++)
        if (axis == &plot->x)
            buffer_printf(
                plot->out,
                "<path class=\"grid\" d=\"M%.0f %dV%d\"/><text x=\"%.0f\" y=\"%d\" text-anchor=\"middle\">%s</text>",
                plot_x(plot, tick), PLOT_TOP, PLOT_BOTTOM, plot_x(plot, tick), PLOT_BOTTOM + 16,
                label_tick(axis, tick).text);
        else
            buffer_printf(
                plot->out,
                "<path class=\"grid\" d=\"M%d %.0fH%d\"/><text x=\"%d\" y=\"%.0f\" text-anchor=\"end\">%s</text>",
                PLOT_LEFT, plot_y(plot, tick), PLOT_RIGHT, PLOT_LEFT - 5, plot_y(plot, tick) + 4,
                label_tick(axis, tick).text);
}

void plot_open(Plot *plot, const char *heading) {
    add_margins(&plot->x);
    add_margins(&plot->y);
    buffer_printf(plot->out, "<figure><h2>%s</h2><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">", heading,
                  PLOT_WIDTH, PLOT_HEIGHT, heading);
    add_ticks(plot, &plot->x);
    add_ticks(plot, &plot->y);
    buffer_printf(plot->out,
                  "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>"
                  "<text transform=\"translate(10 %d)rotate(-90)\" text-anchor=\"middle\">%s</text>\n",
                  (PLOT_LEFT + PLOT_RIGHT) / 2, PLOT_HEIGHT - 6, plot->x.title, (PLOT_TOP + PLOT_BOTTOM) / 2,
                  plot->y.title);
}

void plot_close(Plot *plot, const char *caption) {
    buffer_printf(plot->out, "</svg><figcaption>%s</figcaption></figure>\n", caption);
}

void plot_path(Plot *plot, const char *class) {
    memset(plot->dotted, 0, sizeof plot->dotted);
    plot->drawing = false;
    buffer_printf(plot->out, "<path class=\"%s\" d=\"", class);
}

void plot_dot(Plot *plot, double x, double y) {
    if (!isfinite(x) || !isfinite(y) || on_axis(&plot->y, y) > plot->y.most)
        return;
    int across = (int)lround(plot_x(plot, x)), down = (int)lround(plot_y(plot, y));
    if (!plot->dotted[across / 3][down / 3])
        buffer_printf(plot->out, "M%d %dh0", across, down);
    plot->dotted[across / 3][down / 3] = 1;
}

void plot_line_to(Plot *plot, double x, double y) {
    if (!isfinite(x) || !isfinite(y))
        return;
    int across = (int)lround(plot_x(plot, x)), down = (int)lround(plot_y(plot, y));
    if (!plot->drawing || across != plot->last_x || down != plot->last_y)
        buffer_printf(plot->out, plot->drawing ? "L%d %d" : "M%d %dh0", across, down);
    plot->drawing = true;
    plot->last_x = across;
    plot->last_y = down;
}

void plot_end_path(Plot *plot) {
    buffer_add_text(plot->out, "\"/>\n");
}

/* A chart in inline SVG. Marks that would fall on one spot are drawn once, which bounds its size. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

enum { PLOT_WIDTH = 440, PLOT_HEIGHT = 270, PLOT_LEFT = 60, PLOT_RIGHT = 424, PLOT_TOP = 10, PLOT_BOTTOM = 228 };

typedef enum { SCALE_PLAIN, SCALE_WHOLE, SCALE_LOG, SCALE_PERCENT, SCALE_SECONDS, SCALE_NONE } Scale;

/* Starts with `least` at INFINITY and `most` at -INFINITY: see AXIS. */
typedef struct {
    const char *title;
    Scale scale;
    double least, most;
} PlotAxis;

#define AXIS(title, scale) ((PlotAxis){title, scale, INFINITY, -INFINITY})

typedef struct {
    Buffer *out;
    PlotAxis x, y;
    uint8_t dotted[PLOT_WIDTH / 3][PLOT_HEIGHT / 3];
    bool drawing;
    int last_x, last_y;
} Plot;

/* Widens the axis to hold the value, if that is finite. */
void axis_hold(PlotAxis *axis, double value);
/* Opens a figure, and draws the axes. */
void plot_open(Plot *plot, const char *heading);
void plot_close(Plot *plot, const char *caption);
double plot_x(const Plot *plot, double value);
double plot_y(const Plot *plot, double value);

/* A path of this CSS class takes dots or the points of a line, until it is ended. */
void plot_path(Plot *plot, const char *class);
void plot_dot(Plot *plot, double x, double y);
void plot_line_to(Plot *plot, double x, double y);
void plot_end_path(Plot *plot);

/* Appends the markup. Each %s in it takes any bytes, as the text of an element or of a quoted attribute. */
void html_add(Buffer *out, const char *markup, ...) PRINTF_LIKE(2);

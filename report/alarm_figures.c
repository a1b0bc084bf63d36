/* What a threshold costs, and how the scores lie around it. */
#include "report/figures.h"
#include "report/plot.h"
#include "run/result.h"

#include <math.h>

/* The curve is shown up to so many times the limit. */
#define MOST_LIMITS 20

static double pair_at(const json_t *pair, size_t side) {
    return json_is_number(json_array_get(pair, side)) ? json_number_value(json_array_get(pair, side)) : NAN;
}

static void add_rule(Plot *plot, const char *class, const double from[2], const double to[2]) {
    plot_path(plot, class);
    plot_line_to(plot, from[0], from[1]);
    plot_line_to(plot, to[0], to[1]);
    plot_end_path(plot);
}

void figure_tradeoff(Buffer *out, const json_t *result) {
    const json_t *pairs = json_object_get(result, "tradeoff"), *pair;
    if (!json_array_size(pairs))
        return;
    bool by_hour = head_of(result_head(result))->watch == WATCH_STREAM;
    double limit = json_get_number(result, "false_alarm_limit"), missed = json_get_number(result, "test_miss_rate"),
           raised = json_get_number(result, by_hour ? "test_false_alarms_per_hour" : "test_false_alarm_share"),
           reach = fmax(MOST_LIMITS * limit, 2 * raised), last = 1;
    Plot plot = {.out = out,
                 .x = AXIS(by_hour ? "false alarms an hour" : "false alarms", by_hour ? SCALE_PLAIN : SCALE_PERCENT),
                 .y = AXIS("missed", SCALE_PERCENT)};
    reach = by_hour ? reach : fmin(reach, 1);
    double top = fmax(fmax(pair_at(json_array_get(pairs, 0), 1), missed), 0.05);
    axis_hold(&plot.x, 0);
    axis_hold(&plot.x, reach);
    axis_hold(&plot.y, 0);
    axis_hold(&plot.y, top);
    plot_open(&plot, "Misses against false alarms");
    add_rule(&plot, "rule", (double[]){limit, 0}, (double[]){limit, top});
    plot_path(&plot, "line");
    size_t index;
    json_array_foreach (pairs, index, pair)
        if (pair_at(pair, 0) <= reach)
            plot_line_to(&plot, pair_at(pair, 0), last = pair_at(pair, 1));
    plot_line_to(&plot, reach, last);
    plot_end_path(&plot);
    plot_path(&plot, "star");
    plot_dot(&plot, raised, missed);
    plot_end_path(&plot);
    plot_close(&plot, "The line shows what other thresholds would give on this data. The dot is the model's own, "
                      "which came from the validation data, and the dashes mark the limit.");
}

/* A score of anomalies has no upper end, and those far past the threshold would hide all others. */
void figure_scores(Buffer *out, const json_t *result) {
    const json_t *pairs = json_object_get(result, "timeline"), *pair;
    size_t count = json_array_size(pairs), index;
    if (!count)
        return;
    bool by_hour = head_of(result_head(result))->watch == WATCH_STREAM;
    double threshold = json_get_number(result, "threshold"), top = by_hour ? 1 : 4 * threshold;
    Plot plot = {.out = out, .x = AXIS("the data, from start to end", SCALE_PERCENT), .y = AXIS("score", SCALE_PLAIN)};
    axis_hold(&plot.x, 0);
    axis_hold(&plot.x, 1);
    axis_hold(&plot.y, 0);
    axis_hold(&plot.y, top);
    plot_open(&plot, "Scores along time");
    for (size_t side = 0; side < 2; side++) {
        plot_path(&plot, side ? "dots due" : "dots");
        json_array_foreach (pairs, index, pair)
            if (!isnan(pair_at(pair, side)))
                plot_dot(&plot, ((double)index + 0.5) / (double)count, fmin(pair_at(pair, side), top));
        plot_end_path(&plot);
    }
    add_rule(&plot, "rule", (double[]){0, threshold}, (double[]){1, threshold});
    plot_close(&plot,
               path_format("A dot is the highest score of a stretch of the test data: grey where all is normal, and "
                           "orange where an alarm is due. The dashes mark the threshold, %.4g.%s",
                           threshold, by_hour ? "" : " Scores past four times that lie at the top.")
                   .text);
}

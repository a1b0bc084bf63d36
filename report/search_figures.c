#include "base/numbers.h"
#include "report/figures.h"
#include "report/plot.h"

#include <math.h>
#include <stdlib.h>

static int compare_ends(const void *left, const void *right) {
    double a = (*(const TrialRecord *const *)left)->ended, b = (*(const TrialRecord *const *)right)->ended;
    return (a > b) - (a < b);
}

/* Without the worst few, which would flatten the rest. */
static void hold_costs(PlotAxis *axis, const TrialRecord **trials, size_t count) {
    double *costs = calloc(count, sizeof *costs);
    for (size_t i = 0; costs && i < count; i++)
        costs[i] = trials[i]->cost;
    if (costs) {
        numbers_sort(costs, count);
        axis_hold(axis, costs[0]);
        axis_hold(axis, costs[count - 1 - count / 20]);
    }
    free(costs);
}

void figure_progress(Buffer *out, const RunRecord *record) {
    size_t count;
    const TrialRecord **trials = record_ranking(record, &count);
    if (count) {
        qsort(trials, count, sizeof(TrialRecord *), compare_ends);
        Plot plot = {.out = out, .x = AXIS("time", SCALE_SECONDS), .y = AXIS("validation cost", SCALE_PLAIN)};
        axis_hold(&plot.x, 0);
        axis_hold(&plot.x, trials[count - 1]->ended);
        hold_costs(&plot.y, trials, count);
        plot_open(&plot, "Best cost over time");
        plot_path(&plot, "dots");
        for (size_t i = 0; i < count; i++)
            plot_dot(&plot, trials[i]->ended, trials[i]->cost);
        plot_end_path(&plot);
        plot_path(&plot, "line");
        double best = trials[0]->cost;
        for (size_t i = 0; i < count; i++)
            if (trials[i]->cost < best || !i || i + 1 == count) {
                plot_line_to(&plot, trials[i]->ended, best);
                best = fmin(best, trials[i]->cost);
                plot_line_to(&plot, trials[i]->ended, best);
            }
        plot_end_path(&plot);
        plot_close(&plot, "A dot is a trial's first, short training. Lower is better.");
    }
    free(trials);
}

static void draw_front(Plot *plot, const RunRecord *record, SizeKind kind, bool accuracies) {
    size_t count;
    const TrialRecord **front = front_of(record, kind, &count);
    plot_path(plot, "line");
    for (size_t i = 0; i < count; i++)
        for (size_t j = i ? i - 1 : 0; j <= i; j++)
            plot_line_to(plot, front_size(front[i], kind), accuracies ? front[j]->accuracy : front[j]->cost);
    plot_end_path(plot);
    for (size_t i = 0; i < count; i += 1 + count / 500)
        buffer_printf(plot->out,
                      "<circle class=\"front\" cx=\"%.0f\" cy=\"%.0f\" r=\"4\"><title>trial %lld</title></circle>",
                      plot_x(plot, front_size(front[i], kind)),
                      plot_y(plot, accuracies ? front[i]->accuracy : front[i]->cost), (long long)front[i]->number);
    free(front);
}

void figure_front(Buffer *out, const RunRecord *record, SizeKind kind, int64_t winner) {
    size_t count;
    const TrialRecord **trials = record_ranking(record, &count);
    bool accuracies = front_has_accuracies(record);
    Plot plot = {.out = out,
                 .x = AXIS(kind == SIZE_MACS ? "MACs" : "parameters", SCALE_LOG),
                 .y = accuracies ? AXIS("validation accuracy", SCALE_PERCENT) : AXIS("validation cost", SCALE_PLAIN)};
    for (size_t i = 0; i < count; i++) {
        axis_hold(&plot.x, front_size(trials[i], kind));
        axis_hold(&plot.y, accuracies ? trials[i]->accuracy : trials[i]->cost);
    }
    if (plot.x.most > 0) {
        plot_open(&plot, path_format("%s against %s", accuracies ? "Accuracy" : "Cost", plot.x.title).text);
        for (int starred = 0; starred < 2; starred++) {
            plot_path(&plot, starred ? "star" : "dots");
            for (size_t i = 0; i < count; i++)
                if (!starred || trials[i]->number == winner)
                    plot_dot(&plot, front_size(trials[i], kind), accuracies ? trials[i]->accuracy : trials[i]->cost);
            plot_end_path(&plot);
        }
        draw_front(&plot, record, kind, accuracies);
        plot_close(&plot, "First trainings. The line is the Pareto front, and the large dot the winner.");
    }
    free(trials);
}

enum { MOST_LANES = 64, COLUMNS = 2 * (PLOT_RIGHT - PLOT_LEFT) };
typedef uint8_t Lane[COLUMNS + 1]; /* a kind plus 1 for each half pixel, or 0 */

/* Long spells end a little early, so that neighbours can be told apart. */
static void fill_lanes(const Plot *plot, const RunRecord *record, Lane *lanes, int64_t lane_count) {
    for (const Spell *spell = record->spells; spell < record->spells + record->spell_count; spell++) {
        uint8_t *lane = lanes[spell->worker * lane_count / record->workers];
        int first = (int)(2 * (plot_x(plot, spell->started) - PLOT_LEFT)),
            last = (int)(2 * (plot_x(plot, spell->started + spell->seconds) - PLOT_LEFT));
        for (int column = first; column <= last - (last > first + 3 ? 2 : 0); column++)
            lane[column] = lane[column] > spell->kind ? lane[column] : (uint8_t)(spell->kind + 1);
    }
}

void figure_timeline(Buffer *out, const RunRecord *record) {
    static const char *const kinds[SPELL_KINDS] = {"trial", "pruned", "promotion", "final", "failed"};
    int64_t lane_count = record->workers < MOST_LANES ? record->workers : MOST_LANES;
    Lane *lanes = record->spell_count ? calloc((size_t)lane_count, sizeof *lanes) : NULL;
    if (!lanes)
        return;
    Plot plot = {.out = out, .x = AXIS("time", SCALE_SECONDS), .y = AXIS("worker", SCALE_NONE)};
    axis_hold(&plot.x, 0);
    axis_hold(&plot.x, record->seconds);
    plot_open(&plot, "Timeline per worker");
    fill_lanes(&plot, record, lanes, lane_count);
    double pitch = (double)(PLOT_BOTTOM - PLOT_TOP) / (double)lane_count;
    Buffer legend = {0};
    for (int kind = 0; kind < SPELL_KINDS; kind++) {
        buffer_printf(out, "<path class=\"%s\" stroke-width=\"%.1f\" d=\"", kinds[kind], fmin(0.8 * pitch, 40));
        for (int64_t lane = 0; lane < lane_count; lane++)
            for (int start = 0, end = 0; start <= COLUMNS; start = end) {
                while (end <= COLUMNS && lanes[lane][end] == lanes[lane][start])
                    end++;
                if (lanes[lane][start] == kind + 1)
                    buffer_printf(out, "M%.1f %.1fh%.1f", PLOT_LEFT + start / 2.0,
                                  PLOT_TOP + ((double)lane + 0.5) * pitch, (end - start) / 2.0);
            }
        plot_end_path(&plot);
        buffer_printf(&legend, "<span class=\"key %s\"></span>%s ", kinds[kind], kinds[kind]);
    }
    for (int64_t lane = 0; lane < lane_count; lane += 1 + lane_count / 13)
        buffer_printf(out, "<text x=\"%d\" y=\"%.0f\" text-anchor=\"end\">%lld</text>", PLOT_LEFT - 5,
                      PLOT_TOP + ((double)lane + 0.5) * pitch + 4,
                      (long long)((lane * record->workers + lane_count - 1) / lane_count));
    buffer_add_text(&legend, record->workers > lane_count      ? "<br>Workers share lanes."
                             : json_array_size(record->finals) ? "<br>A final training takes the idle workers' cores."
                                                               : "");
    plot_close(&plot, buffer_text(&legend));
    buffer_free(&legend);
    free(lanes);
}

#include "encoding/feasibility.h"
#include "report/breakdown.h"
#include "report/figures.h"
#include "report/plot.h"
#include "run/result.h"

#include <math.h>
#include <string.h>

enum {
    ROW_HEIGHT = 54,
    LINE_HEIGHT = 12,
    LINE_LETTERS = 44,
    BOX_HEIGHT = 30,
    BOX_CENTRE = 62,
    MOST_BOX_WIDTH = 116,
    MOST_MATRIX_CLASSES = 150,
    MOST_NUMBERED_CLASSES = 20
};

/* SVG wraps no text, so long details are broken after a comma. */
static void add_details(Buffer *out, const char *details, int y) {
    for (size_t length; *details; details += length, y += LINE_HEIGHT) {
        length = strlen(details);
        for (size_t at = LINE_LETTERS; length > LINE_LETTERS && at > 0; at--)
            length = details[at - 1] == ',' ? at : length;
        Label line;
        snprintf(line.text, sizeof line.text, "%.*s", (int)length, details);
        buffer_printf(out, "<text class=\"small\" x=\"132\" y=\"%d\">", y);
        html_add(out, "%s</text>\n", line.text);
    }
}

/* The box's width follows the log of the tensor's size. `summary` is NULL where that is unknown. */
static void add_row(Buffer *out, int row, const char *name, const char *details, const LayerSummary *summary,
                    double largest) {
    int top = row * ROW_HEIGHT + 4;
    double width =
        summary ? fmax(MOST_BOX_WIDTH * (0.45 + 0.55 * log((double)shape_size(summary->output)) / log(largest + 1)), 56)
                : 56;
    if (row)
        buffer_printf(out, "<path class=\"link\" d=\"M%d %dv%d\"/>", BOX_CENTRE, top, BOX_HEIGHT - ROW_HEIGHT);
    buffer_printf(out,
                  "<rect class=\"box\" x=\"%.0f\" y=\"%d\" width=\"%.0f\" height=\"%d\" rx=\"5\"/>"
                  "<text class=\"strong\" x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text><text class=\"strong\" "
                  "x=\"132\" y=\"%d\">",
                  BOX_CENTRE - width / 2, top, width, BOX_HEIGHT, BOX_CENTRE, top + 19,
                  summary ? label_shape(summary->output).text : "?", top + (*details ? 12 : 19));
    html_add(out, "%s</text>", name);
    if (summary && summary->parameters)
        buffer_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s parameters</text>", PLOT_WIDTH, top + 12,
                      label_count(summary->parameters).text);
    add_details(out, details, top + 26);
}

static const char *name_of_way_out(HeadKind head) {
    switch (head_of(head)->way_out) {
    case WAY_OUT_SOFTMAX:
        return "dense, softmax";
    case WAY_OUT_DISTANCE:
        return "dense, distance to a mixture";
    case WAY_OUT_CENTRES:
        return "conv 1x1, centres";
    case WAY_OUT_SCALE:
        break;
    }
    return "dense";
}

void figure_network(Buffer *out, const json_t *winner, HeadKind head, bool decided) {
    Architecture network;
    if (!winner || !architecture_from_json(json_object_get(winner, "architecture"), &network, &(Error){0}))
        return;
    LayerSummary summaries[MOST_LAYERS + 1];
    Verdict verdict = architecture_check(&network, NO_LIMITS, summaries);
    int count = network.layer_count, known = verdict.layers_passed + (!verdict.fault && verdict.layers_passed == count);
    double largest = (double)shape_size(network.input);
    for (int i = 0; i < known; i++)
        largest = fmax(largest, (double)shape_size(summaries[i].output));
    buffer_printf(out, "<figure><h2>%s: trial %lld</h2><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"Layers\">",
                  decided ? "The winner" : "Best so far", (long long)json_get_integer(winner, "trial"), PLOT_WIDTH,
                  (count + 2) * ROW_HEIGHT);
    add_row(out, 0, "input", "", &(LayerSummary){.output = network.input}, largest);
    for (int i = 0; i <= count; i++) {
        Buffer details = {0};
        if (i < count)
            layer_describe(&details, &network.layers[i]);
        add_row(out, i + 1, i < count ? network.layers[i].type->name : "output",
                i < count ? buffer_text(&details) : name_of_way_out(head), i < known ? &summaries[i] : NULL, largest);
        buffer_free(&details);
    }
    buffer_add_text(out, "</svg><figcaption>A box is a layer's output.</figcaption></figure>\n");
}

static double number_at(const json_t *list, size_t index) {
    return json_is_number(json_array_get(list, index)) ? json_number_value(json_array_get(list, index)) : NAN;
}

void figure_curve(Buffer *out, const json_t *winner) {
    const json_t *curve = json_object_get(winner, "curve");
    size_t count = json_array_size(curve), best = 0;
    if (!count)
        return;
    Plot plot = {.out = out, .x = AXIS("epoch", SCALE_WHOLE), .y = AXIS("validation cost", SCALE_PLAIN)};
    for (size_t i = 0; i < count; i++) {
        axis_hold(&plot.x, (double)i + 1);
        axis_hold(&plot.y, number_at(curve, i));
        best = number_at(curve, i) < number_at(curve, best) ? i : best;
    }
    plot_open(&plot, "Its learning curve");
    plot_path(&plot, "line");
    for (size_t i = 0; i < count; i += 1 + count / 5000)
        plot_line_to(&plot, (double)i + 1, number_at(curve, i));
    plot_end_path(&plot);
    plot_path(&plot, "star");
    plot_dot(&plot, (double)best + 1, number_at(curve, best));
    plot_end_path(&plot);
    plot_close(&plot, "An epoch is one pass over the training examples. The cost measures the errors on the validation "
                      "examples, and the marked epoch has the lowest.");
}

static void add_class(Buffer *out, const json_t *result, size_t index) {
    const char *name = json_string_value(json_array_get(json_object_get(result, "class_names"), index));
    html_add(out, "%s", name ? name : label_count((int64_t)index).text);
}

static void add_matrix_row(Buffer *out, const json_t *result, const json_t *row, size_t index, size_t classes) {
    double total = 0;
    for (size_t j = 0; j < classes; j++)
        total += json_number_value(json_array_get(row, j));
    buffer_add_text(out, "<tr><th>");
    add_class(out, result, index);
    for (size_t j = 0; j < classes && classes <= MOST_MATRIX_CLASSES; j++) {
        double count = json_number_value(json_array_get(row, j));
        buffer_printf(out, count > 0 ? "<td style=\"--heat:%.2f\">" : "<td>", 0.55 * sqrt(count / total));
        if (classes <= MOST_NUMBERED_CLASSES && count > 0)
            buffer_printf(out, "%.0f", count);
    }
    buffer_printf(out, total > 0 ? "<td>%.0f%%\n" : "<td>\n",
                  100 * json_number_value(json_array_get(row, index)) / total);
}

static void figure_confusion(Buffer *out, const json_t *result) {
    const json_t *matrix = json_object_get(result, "confusion");
    size_t classes = json_array_size(matrix);
    if (!classes)
        return;
    buffer_add_text(out, "<figure><h2>Its confusion matrix</h2><div class=\"scroll\"><table class=\"matrix\"><tr><td>");
    for (size_t j = 0; j < classes && classes <= MOST_MATRIX_CLASSES; j++) {
        buffer_add_text(out, "<th class=\"turned\"><span>");
        if (classes <= MOST_NUMBERED_CLASSES)
            add_class(out, result, j);
        buffer_add_text(out, "</span>");
    }
    buffer_add_text(out, "<th class=\"turned\"><span>recall</span>\n");
    for (size_t i = 0; i < classes; i++)
        add_matrix_row(out, result, json_array_get(matrix, i), i, classes);
    buffer_add_text(out, "</table></div><figcaption>Test data. A row is a true class, and a column a predicted "
                         "one. Recall is the share of a class that the model finds.</figcaption></figure>\n");
}

/* A tick has four digits, so values that differ only after those are shown less a round number. */
static double base_of(const json_t *pairs) {
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < 2 * json_array_size(pairs); i++) {
        least = fmin(least, number_at(json_array_get(pairs, i / 2), i % 2));
        most = fmax(most, number_at(json_array_get(pairs, i / 2), i % 2));
    }
    double step = fmax(pow(10, ceil(log10(most - least))), 1);
    return fabs(least) > 100 * (most - least) ? step * round((least + most) / 2 / step) : 0;
}

static Path title_less(const char *title, double base) {
    return base ? path_format("%s %c %s", title, base < 0 ? '+' : '-', label_number(fabs(base)).text)
                : path_format("%s", title);
}

static void figure_predictions(Buffer *out, const json_t *result) {
    const json_t *pairs = json_object_get(result, "predictions"), *pair;
    if (!json_array_size(pairs))
        return;
    double base = base_of(pairs);
    Path across = title_less("true", base), up = title_less("predicted", base);
    Plot plot = {.out = out, .x = AXIS(across.text, SCALE_PLAIN), .y = AXIS(up.text, SCALE_PLAIN)};
    size_t index;
    json_array_foreach (pairs, index, pair)
        for (size_t side = 0; side < 2; side++) {
            axis_hold(&plot.x, number_at(pair, side) - base);
            axis_hold(&plot.y, number_at(pair, side) - base);
        }
    PlotAxis values = plot.x;
    plot_open(&plot, "Predicted against true");
    plot_path(&plot, "dots");
    json_array_foreach (pairs, index, pair)
        plot_dot(&plot, number_at(pair, 0) - base, number_at(pair, 1) - base);
    plot_end_path(&plot);
    plot_path(&plot, "line");
    plot_line_to(&plot, values.least, values.least);
    plot_line_to(&plot, values.most, values.most);
    plot_end_path(&plot);
    Buffer caption = {0};
    html_add(&caption, "A dot is a test example's %s; %s are shown. A perfect prediction lies on the line.",
             json_get_text(result, "label"), label_count((int64_t)json_array_size(pairs)).text);
    plot_close(&plot, buffer_text(&caption));
    buffer_free(&caption);
}

void figures_of_test(Buffer *out, const json_t *result) {
    breakdown_add_html(out, "Its scores on the test", breakdown_scores(result),
                       "On other data of this kind, the score would lie in the interval 19 times in 20.");
    figure_tradeoff(out, result);
    figure_scores(out, result);
    breakdown_add_html(out, "By class", breakdown_classes(result),
                       json_is_array(json_object_get(result, "recall"))
                           ? "The weakest come first. Recall is the share of a class that the model finds, and "
                             "precision the share of its answers for that class that are right."
                       : head_gives_map(result_head(result))
                           ? "A centre is right if it lies in a box of its class that no surer one has claimed."
                           : "An event that is taken for another counts as a miss and as a false alarm.");
    breakdown_add_html(out, "By label", breakdown_labels(result), "Each in its own unit.");
    breakdown_add_html(out, "By group", breakdown_groups(result), "The weakest come first.");
    figure_confusion(out, result);
    figure_predictions(out, result);
    for (size_t i = 0; i < json_array_size(json_object_get(result, "labels")); i++)
        figure_predictions(out, json_array_get(json_object_get(result, "labels"), i));
}

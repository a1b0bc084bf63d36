#include "report/listing.h"

#include "heads/head.h"

static void add_row(Buffer *out, const char *number, const char *name, const LayerSummary *summary, const char *output,
                    const char *fields) {
    buffer_printf(out, "%2s  %-15s  %-12s  %10s  %13s%s%s\n", number, name, output,
                  summary ? label_count(summary->parameters).text : "", summary ? label_count(summary->macs).text : "",
                  *fields ? "  " : "", fields);
}

static void add_chip_costs(Buffer *out, const Architecture *architecture, Limits limits) {
    json_auto_t *costs = footprint_to_json(architecture, limits);
    footprint_describe(out, costs, limits.processor);
}

void listing_add_layers(Buffer *out, const Architecture *architecture, Limits limits) {
    LayerSummary summaries[MOST_LAYERS + 1];
    Verdict verdict = architecture_check(architecture, limits, summaries);
    bool over_limit = fault_is_limit(verdict.fault);
    int count = architecture->layer_count,
        known = verdict.layers_passed + (over_limit || (!verdict.fault && verdict.layers_passed == count));
    buffer_printf(out, "%2s  %-15s  %-12s  %10s  %13s\n", "", "layer", "output", "parameters", "MACs");
    buffer_printf(out, "%2s  %-15s  %s\n", "", "input", label_shape(architecture->input).text);
    for (int i = 0; i <= count; i++) {
        Buffer fields = {0};
        if (i < count)
            layer_describe(&fields, &architecture->layers[i]);
        add_row(out, i < count ? label_count(i + 1).text : "",
                i < count ? architecture->layers[i].type->name : "output", i < known ? &summaries[i] : NULL,
                i < known ? label_shape(summaries[i].output).text : "-",
                i < count                  ? buffer_text(&fields)
                : architecture->gives_map  ? "conv 1x1, centres"
                : limits.form.gives_values ? "dense"
                                           : "dense, softmax");
        buffer_free(&fields);
    }
    Buffer reason = {0};
    if (verdict.fault) {
        verdict_explain(&reason, verdict, architecture, limits);
        buffer_printf(out, "infeasible, cost %.0f: %s\n", verdict_cost(verdict), buffer_text(&reason));
    } else if (known > count) {
        add_row(out, "", "total", &(LayerSummary){.parameters = verdict.parameters, .macs = verdict.macs}, "",
                architecture->copies ? path_format("the mean of %d such networks", architecture->copies + 1).text : "");
        add_chip_costs(out, architecture, limits);
    }
    buffer_free(&reason);
}

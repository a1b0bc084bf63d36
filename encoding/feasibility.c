#include "encoding/feasibility.h"

#include "heads/task.h"

#include <math.h>
#include <stdlib.h>

static Fault passed_limit(const Lowering *lowering, Limits limits) {
    if (limits.parameters >= 0 && lowering->parameters > limits.parameters)
        return FAULT_PARAMETERS;
    return limits.macs >= 0 && lowering->macs > limits.macs ? FAULT_MACS : FAULT_NONE;
}

static Tensor lower_output(const Architecture *architecture, Lowering *lowering, Tensor x) {
    return architecture->gives_map ? lower_conv(lowering, x, OUTPUTS_OF_A_CENTRE * architecture->classes,
                                                window_of(1, 1, 1, 1), PADDING_VALID, WITH_BIAS)
                                   : lower_dense(lowering, x, architecture->classes);
}

static Tensor walk_member(const Architecture *architecture, Limits limits, Lowering *lowering,
                          LayerSummary *summaries) {
    Tensor x = {.id = 0, .shape = architecture->input};
    int count = architecture->layer_count;
    for (int i = 0; i <= count && !lowering->fault; i++) {
        int64_t parameters = lowering->parameters, macs = lowering->macs;
        lowering->layer = i;
        lowering->object = i < count ? architecture->layers[i].object : NULL;
        if (i == count)
            x = lower_output(architecture, lowering, x);
        else if (architecture->layers[i].type->lower)
            x = architecture->layers[i].type->lower(lowering, x, architecture->layers[i].values);
        else
            break;
        if (!lowering->fault)
            lowering->fault = passed_limit(lowering, limits);
        if (summaries)
            summaries[i] = (LayerSummary){
                .output = x.shape, .parameters = lowering->parameters - parameters, .macs = lowering->macs - macs};
    }
    return x;
}

/* The summaries are of one member. */
static Verdict walk(const Architecture *architecture, Limits limits, Lowering *lowering, LayerSummary *summaries) {
    if (!architecture->layer_count)
        return (Verdict){.fault = FAULT_NO_LAYERS};
    Tensor sum = walk_member(architecture, limits, lowering, summaries);
    if (architecture->copies && lowering->layer == architecture->layer_count) {
        for (int copy = 0; copy < architecture->copies; copy++)
            sum = lower_add(lowering, walk_member(architecture, limits, lowering, NULL), sum);
        lower_dense(lowering, sum, architecture->classes);
        lowering->fault = lowering->fault ? lowering->fault : passed_limit(lowering, limits);
    }
    return (Verdict){.fault = lowering->fault,
                     .layers_passed = lowering->layer,
                     .parameters = lowering->parameters,
                     .macs = lowering->macs};
}

/* Negative for no limit. */
static int64_t nanoseconds_of(double seconds) {
    return seconds < 0 ? -1 : seconds < 1e9 ? (int64_t)(seconds * 1e9 + 0.5) : INT64_MAX;
}

void verdict_measures(Verdict verdict, Limits limits, Measure measures[LIMIT_COUNT]) {
    measures[0] = (Measure){.fault = FAULT_PARAMETERS, .total = verdict.parameters, .limit = limits.parameters};
    measures[1] = (Measure){.fault = FAULT_MACS, .total = verdict.macs, .limit = limits.macs};
    measures[2] = (Measure){.fault = FAULT_RAM, .total = verdict.footprint.ram_bytes, .limit = limits.ram_bytes};
    measures[3] = (Measure){.fault = FAULT_FLASH, .total = verdict.footprint.flash_bytes, .limit = limits.flash_bytes};
    measures[4] = (Measure){
        .fault = FAULT_LATENCY, .total = verdict.nanoseconds, .limit = nanoseconds_of(limits.latency_seconds)};
}

Label label_measure(Fault fault, int64_t value) {
    return fault == FAULT_LATENCY ? label_latency((double)value / 1e9) : label_count(value);
}

InputForm architecture_form(const Architecture *architecture, InputForm loaded) {
    View view = architecture->view;
    loaded.transform = view.transform;
    loaded.features = view.shape;
    loaded.step = view.step ? view.step : loaded.step;
    return loaded;
}

/* A network that is checked against a chip. */
typedef struct {
    const Architecture *architecture;
    Limits limits;
    Lowering lowering;
    int sound_layers; /* those without a fault so far; the output layer follows the last listed one */
    ChipPlan plan;
    Op ops[MOST_OPS];
} ChipCheck;

/* Of the layers before number `layers`. */
static void list_steps(ChipCheck *check, int layers) {
    int op_count = check->lowering.op_count;
    while (op_count && check->ops[op_count - 1].layer >= layers)
        op_count--;
    chip_plan_steps(check->architecture->input, architecture_form(check->architecture, check->limits.form), check->ops,
                    op_count, layers > check->architecture->layer_count, &check->plan);
}

static Verdict start_check(ChipCheck *check, const Architecture *architecture, Limits limits, LayerSummary *summaries) {
    check->architecture = architecture;
    check->limits = limits;
    check->lowering = (Lowering){.ops = check->ops};
    Verdict verdict = walk(architecture, limits, &check->lowering, summaries);
    check->sound_layers =
        verdict.layers_passed + (!verdict.fault && verdict.layers_passed == architecture->layer_count);
    list_steps(check, check->sound_layers);
    return verdict;
}

/* The price of the listed steps and of the two ends. If that passes `most`, it stops at the end of the layer at fault,
 * and sets `*layer` to that. */
static double total_price(const ChipPlan *plan, const Prices *prices, double most, int *layer) {
    const ChipStep *steps = plan->steps;
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): every plan has its first step */
    double total = front_end_price(steps->out, plan->form, prices) + keeping_price(&plan->listening, prices) +
                   step_price(steps, 0, prices);
    for (int i = 1; i < plan->step_count; i++) {
        total += step_price(steps, i, prices);
        total += steps[i].kernel == KERNEL_SCORES && !plan->form.gives_values
                     ? (double)steps[i].out.channels * prices->of[LOOP_PROBABILITY]
                     : 0;
        if (total > most && (i + 1 == plan->step_count || steps[i + 1].op->layer != steps[i].op->layer)) {
            *layer = steps[i].op->layer;
            break;
        }
    }
    return total;
}

static void check_latency(ChipCheck *check, Verdict *verdict) {
    Processor processor = check->limits.processor;
    double limit = check->limits.latency_seconds, cycle_seconds = processor_seconds(processor, 1);
    int layer = -1;
    double cycles =
        total_price(&check->plan, cycle_prices(processor.core), limit < 0 ? INFINITY : limit / cycle_seconds, &layer);
    verdict->nanoseconds = nanoseconds_of(cycles * cycle_seconds);
    if (layer >= 0) {
        verdict->fault = FAULT_LATENCY;
        verdict->layers_passed = layer;
    }
}

static Footprint footprint_of(ChipCheck *check) {
    chip_plan_memory(&check->plan);
    return footprint_on(&check->plan, check->limits.processor.core);
}

static Fault footprint_fault(Footprint footprint, Limits limits) {
    if (limits.ram_bytes >= 0 && footprint.ram_bytes > limits.ram_bytes)
        return FAULT_RAM;
    return limits.flash_bytes >= 0 && footprint.flash_bytes > limits.flash_bytes ? FAULT_FLASH : FAULT_NONE;
}

/* The layer at fault is the first with which the network no longer fits, unless an earlier one made it too slow. */
static void check_footprint(ChipCheck *check, Verdict *verdict) {
    verdict->footprint = footprint_of(check);
    if (!footprint_fault(verdict->footprint, check->limits))
        return;
    int most = verdict->fault == FAULT_LATENCY ? verdict->layers_passed : check->sound_layers;
    /* A convolution that runs along with the next layer would take more RAM without it. */
    bool runs_next[MOST_LAYERS + 1] = {0};
    const ChipStep *steps = check->plan.steps;
    for (int i = 2; i < check->plan.step_count; i++)
        runs_next[steps[i - 1].op->layer] |= steps[i].lead < i && steps[i].op->layer != steps[i - 1].op->layer;
    for (int layers = 1; layers <= most; layers++) {
        if (runs_next[layers - 1])
            continue;
        list_steps(check, layers);
        Footprint footprint = footprint_of(check);
        if (footprint_fault(footprint, check->limits)) {
            verdict->fault = footprint_fault(footprint, check->limits);
            verdict->layers_passed = layers - 1;
            verdict->footprint = footprint;
            return;
        }
    }
}

static Verdict check_on_chip(const Architecture *architecture, Limits limits, LayerSummary *summaries) {
    ChipCheck check;
    Verdict verdict = start_check(&check, architecture, limits, summaries);
    if (limits.latency_seconds >= 0)
        check_latency(&check, &verdict);
    if (limits.ram_bytes >= 0 || limits.flash_bytes >= 0)
        check_footprint(&check, &verdict);
    return verdict;
}

Verdict architecture_check(const Architecture *architecture, Limits limits, LayerSummary *summaries) {
    return limits_are_of_a_chip(limits) ? check_on_chip(architecture, limits, summaries)
                                        : walk(architecture, limits, &(Lowering){0}, summaries);
}

Verdict architecture_totals(const Architecture *architecture, Limits limits) {
    ChipCheck check;
    limits.parameters = limits.macs = limits.ram_bytes = limits.flash_bytes = -1;
    limits.latency_seconds = -1;
    Verdict verdict = start_check(&check, architecture, limits, NULL);
    check_latency(&check, &verdict);
    verdict.footprint = footprint_of(&check);
    return verdict;
}

double verdict_cost(Verdict verdict) {
    return FAILURE_COST - verdict.layers_passed;
}

static const struct {
    const char *name;
    const char *cause; /* follows the layer's name; NULL for a limit, whose name is that of its setting */
} faults[FAULT_COUNT] = {
    [FAULT_NONE] = {.name = "feasible", .cause = ""},
    [FAULT_NO_LAYERS] = {.name = "no_layers", .cause = "no layer is enabled"},
    [FAULT_EMPTY_OUTPUT] = {.name = "empty_output",
                            .cause = "has an empty output: its kernel is larger than its input"},
    [FAULT_NEEDS_IMAGE] = {.name = "needs_image", .cause = "needs an image, but its input is flat"},
    [FAULT_DENSE_FIRST] = {.name = "dense_first", .cause = "cannot come first on an image"},
    [FAULT_TOO_MANY_OPS] = {.name = "too_many_ops", .cause = "takes the network past 513 ops, which is the most"},
    [FAULT_PRETRAINED] = {.name = "pretrained", .cause = "has to come first, and to keep the channels that it adds"},
    [FAULT_PARAMETERS] = {.name = "parameters"},
    [FAULT_MACS] = {.name = "macs"},
    [FAULT_RAM] = {.name = "ram_bytes"},
    [FAULT_FLASH] = {.name = "flash_bytes"},
    [FAULT_LATENCY] = {.name = "latency"},
};

bool fault_is_limit(Fault fault) {
    return !faults[fault].cause;
}

const char *fault_name(Fault fault) {
    return faults[fault].name;
}

const char *fault_cause(Fault fault) {
    return faults[fault].cause;
}

void verdict_explain(Buffer *out, Verdict verdict, const Architecture *architecture, Limits limits) {
    int at = verdict.layers_passed;
    if (at < architecture->layer_count)
        buffer_printf(out, "layer %d (%s) ", at + 1, architecture->layers[at].type->name);
    else if (verdict.fault != FAULT_NO_LAYERS)
        buffer_add_text(out, "the output layer ");
    if (!fault_is_limit(verdict.fault))
        buffer_add_text(out, faults[verdict.fault].cause);

    Measure measures[LIMIT_COUNT];
    verdict_measures(verdict, limits, measures);
    for (int i = 0; i < LIMIT_COUNT; i++)
        if (measures[i].fault == verdict.fault)
            buffer_printf(out, "takes the total to %s, past limits.%s (%s)",
                          label_measure(verdict.fault, measures[i].total).text, fault_name(verdict.fault),
                          label_measure(verdict.fault, measures[i].limit).text);
}

Graph *architecture_lower(const Architecture *architecture, Error *error) {
    if (architecture_has_custom_layer(architecture)) {
        error_set(error, ERROR_INPUT, "a custom layer can only be trained through oracle.command");
        return NULL;
    }
    Lowering lowering = {0};
    Verdict verdict = walk(architecture, NO_LIMITS, &lowering, NULL);
    if (verdict.fault) {
        Buffer reason = {0};
        verdict_explain(&reason, verdict, architecture, NO_LIMITS);
        error_set(error, ERROR_INPUT, "%s", buffer_text(&reason));
        buffer_free(&reason);
        return NULL;
    }
    Graph *graph = calloc(1, sizeof *graph + (size_t)lowering.op_count * sizeof(Op));
    if (!graph) {
        (void)fail_memory(error);
        return NULL;
    }
    lowering = (Lowering){.ops = graph->ops};
    walk(architecture, NO_LIMITS, &lowering, NULL);
    lowering_finish(&lowering, architecture->input, graph);
    return graph;
}

Graph *architecture_lower_member(const Architecture *architecture, Error *error) {
    Architecture member = *architecture;
    member.copies = 0;
    return architecture_lower(&member, error);
}

json_t *graph_footprint_to_json(const Graph *graph, InputForm form, Processor processor) {
    ChipPlan plan;
    chip_plan(graph->input, form, graph->ops, graph->op_count, true, &plan);
    Footprint footprint = footprint_on(&plan, processor.core);
    double instructions = total_price(&plan, instruction_prices(processor.core), INFINITY, &(int){0}),
           cycles = total_price(&plan, cycle_prices(processor.core), INFINITY, &(int){0});
    return json_pack("{sI sI sI sf}", "ram_bytes", (json_int_t)footprint.ram_bytes, "flash_bytes",
                     (json_int_t)footprint.flash_bytes, "instructions", (json_int_t)fmin(round(instructions), 0x1p62),
                     "latency_seconds", (double)nanoseconds_of(cycles * processor_seconds(processor, 1)) / 1e9);
}

void footprint_describe(Buffer *out, const json_t *fields, Processor processor) {
    buffer_printf(out, "as an int8 model: %s bytes of RAM and %s of flash\none inference: %s instructions, ",
                  label_count(json_get_integer(fields, "ram_bytes")).text,
                  label_count(json_get_integer(fields, "flash_bytes")).text,
                  label_count(json_get_integer(fields, "instructions")).text);
    latency_describe(out, json_get_number(fields, "latency_seconds"), core_names[processor.core], processor.mhz);
    buffer_add_text(out, "\n");
}

json_t *footprint_to_json(const Architecture *architecture, Limits limits) {
    Graph *graph = architecture_lower(architecture, &(Error){0});
    json_t *fields =
        graph ? graph_footprint_to_json(graph, architecture_form(architecture, limits.form), limits.processor)
              : json_pack("{sn sn sn sn}", "ram_bytes", "flash_bytes", "instructions", "latency_seconds");
    free(graph);
    return fields;
}

json_t *candidate_to_json(const Architecture *architecture, Limits limits, const double *genes, size_t gene_count) {
    Verdict verdict = architecture_check(architecture, limits, NULL), whole = architecture_totals(architecture, limits);
    json_t *fields = json_pack("{sb so? so sI sI}", "feasible", !verdict.fault, "genes",
                               genes ? json_from_numbers(genes, gene_count) : NULL, "architecture",
                               architecture_to_json(architecture), "parameters", (json_int_t)whole.parameters, "macs",
                               (json_int_t)whole.macs);
    json_object_update_new(fields, footprint_to_json(architecture, limits));
    if (verdict.fault) {
        Buffer reason = {0};
        verdict_explain(&reason, verdict, architecture, limits);
        json_object_update_new(fields,
                               json_pack("{sf ss}", "cost", verdict_cost(verdict), "reason", buffer_text(&reason)));
        buffer_free(&reason);
    }
    return fields;
}

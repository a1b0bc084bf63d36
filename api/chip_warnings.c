#include "api/search.h"

#include "data/input_forms.h"
#include "nn/model.h"

#include <math.h>
#include <stdlib.h>

/* The windows of a stream. Without a stream, or a known unit of time, both are 0. */
typedef struct {
    double window_seconds, hop_seconds;
} Pace;

static Pace pace_of(const FrontEnd *front_end) {
    SoundFormat sound = front_end->sound;
    switch (front_end->kind) {
    case FRONT_END_SOUND:
        return (Pace){.window_seconds = (double)sound.window / sound.rate,
                      .hop_seconds = (double)sound.hop / sound.rate};
    case FRONT_END_LOGS:
        return (Pace){.window_seconds = front_end->shape.width * front_end->row_seconds,
                      .hop_seconds = (double)front_end->hop * front_end->row_seconds};
    case FRONT_END_VALUES:
    case FRONT_END_TABLE:
        break;
    }
    return (Pace){0};
}

/* By the layers that keep what two windows share. */
static double cycles_saved(const Model *model, Processor processor) {
    const Graph *graph = model->graph;
    ChipPlan *plan = malloc(sizeof *plan);
    double saved = 0;
    if (plan) {
        chip_plan_steps(graph->input, input_form_of(&model->front_end), graph->ops, graph->op_count, true, plan);
        saved = listening_saving(plan->steps, &plan->listening, cycle_prices(processor.core));
    }
    free(plan);
    return saved;
}

/* Fed piece by piece, the front end sees each sample once, however much the windows overlap. A transform takes the
 * whole window each time. */
static void warn_of_pace(const Model *model, Limits limits, double latency_seconds, const Notifier *notifier) {
    const FrontEnd *made = &model->front_end;
    Pace pace = pace_of(made);
    if (!(pace.hop_seconds > 0))
        return;
    Processor processor = limits.processor;
    double front_end =
        processor_seconds(processor, front_end_price(made->input, input_form_of(made), cycle_prices(processor.core)));
    double share = transform_changes(made->view.transform) ? 1 : fmin(pace.hop_seconds / pace.window_seconds, 1);
    double needed =
        latency_seconds + front_end * (share - 1) - processor_seconds(processor, cycles_saved(model, processor));
    if (needed > pace.hop_seconds)
        notify_warning(notifier, WARNING_CHIP,
                       "the winner cannot keep up with its stream on a %s at %s MHz: a new window comes every %s, and "
                       "takes about %s. Set limits.latency, a longer data.hop, or chip.core and chip.mhz",
                       core_names[processor.core], label_number(processor.mhz).text,
                       label_latency(pace.hop_seconds).text, label_latency(needed).text);
}

static void warn_of_size(const json_t *result, const char *key, int64_t limit, const Notifier *notifier) {
    if (limit >= 0 && json_get_integer(result, key) > limit)
        notify_warning(notifier, WARNING_CHIP,
                       "the winner was screened before this run resumed; with today's kernels it takes %s bytes, "
                       "past limits.%s (%s)",
                       label_count(json_get_integer(result, key)).text, key, label_count(limit).text);
}

void chip_warn(const Oracle *oracle, const json_t *result, const Notifier *notifier) {
    Limits limits = oracle_space(oracle)->limits;
    Model model = {0};
    if (!oracle_settings(oracle)->oracle.command && model_load(oracle_folder(oracle), &model, &(Error){0}))
        warn_of_pace(&model, limits, json_get_number(result, "latency_seconds"), notifier);
    model_free(&model);
    warn_of_size(result, "ram_bytes", limits.ram_bytes, notifier);
    warn_of_size(result, "flash_bytes", limits.flash_bytes, notifier);
}

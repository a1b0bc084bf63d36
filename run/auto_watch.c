/* What "auto" means for a head with a threshold: events, anomalies and objects. That needs examples that the delivered
 * weights have never met, so nothing is pooled, folded or trained anew. */
#include "run/designs.h"
#include "run/settler.h"

#include <math.h>
#include <string.h>

/* The start of a stream's validation split that holds all its events, and about an hour's tenth of normal windows. */
enum { VALIDATED_WINDOWS = 8000 };
/* Smoothed labels would put a ceiling on all scores, and rare false alarms are told apart near it. */
#define EVENTS_LABEL_SMOOTHING 0.01
enum { LEAST_SPECTRUM_ROWS = 32, POOLED_FREQUENCIES = 8 };
/* Mild, since an object's size or shade may be its class. */
#define OBJECTS_CROP 0.15
#define OBJECTS_COLOUR 0.2
/* Over the count of pictures, so that weights fade within a few epochs: boxes are often missing, and are learnt by
 * heart. */
#define OBJECTS_DECAY_PICTURES 120.0
#define LEAST_OBJECTS_DECAY 0.05
#define MOST_OBJECTS_DECAY 0.6
#define OBJECTS_MUON_RATE 0.02
/* A map moves with its picture anyway, and a longer shift only hides how the edges were labelled. */
enum { OBJECTS_SHIFT = 2 };

/* Takes the reference. */
static void demand(Settler *settler, const char *key, json_t *value) {
    json_auto_t *needed = value;
    settle(settler, key, json_incref(needed));
    if (settler->failed || json_equal(settings_in_force(settler->settings->values, key), needed))
        return;
    settler->failed = true;
    error_set(settler->error, ERROR_INPUT,
              "%s has to be %s for data.task=%s, whose threshold comes from held-out examples", key,
              label_json(needed).text, head_names[settler->settings->data.task]);
}

/* Fed piece by piece, the front end sees each sample once, however much the windows overlap. */
static void keep_up_with_hop(Settler *settler, Space *space) {
    Limits *limits = &space->limits;
    double hop_seconds = settler->circumstances.hop_seconds;
    if (settler->failed || limits->latency_seconds >= 0 || !(hop_seconds > 0))
        return;
    Processor processor = limits->processor;
    double front_end =
        processor_seconds(processor, front_end_price(space->input, limits->form, cycle_prices(processor.core)));
    limits->latency_seconds = fmin(hop_seconds + front_end * (1 - 1.0 / settler->circumstances.hops_in_window), 1e6);
    settler->failed =
        !settings_put(settler->settings, "limits.latency", json_real(limits->latency_seconds), settler->error);
}

static void settle_events(Settler *settler, Space *space) {
    demand(settler, "training.keep", json_string(keep_names[KEEP_BEST]));
    demand(settler, "final.keep", json_string(keep_names[KEEP_BEST]));
    settle(settler, "training.label_smoothing", json_real(EVENTS_LABEL_SMOOTHING));
    settle(settler, "data.validation_limit", json_integer(VALIDATED_WINDOWS));
    settle(settler, "search.baselines", json_array());
    settle(settler, "space.choices", json_null());
    keep_up_with_hop(settler, space);
}

/* A mixture on the magnitudes of a few ranges of frequency. NULL if it does not fit. */
static json_t *spectral_seed(const Space *space) {
    Architecture network = {.input = transform_shape((Transform){.spectrum = true}, space->input, 0),
                            .classes = space->classes};
    json_auto_t *layers = json_array();
    for (int width = network.input.width;
         width > POOLED_FREQUENCIES + 1 && (int)json_array_size(layers) < space->layers; width /= 2)
        json_array_append_new(layers, json_pack("{ss si si}", "type", "max_pool", "kernel_w", 2, "stride_w", 2));
    bool fits = architecture_read_layers(layers, "", &network, &(Error){0}) &&
                !architecture_check(&network, space->limits, NULL).fault;
    return fits ? json_pack("{sO s{sb}}", "layers", layers, "choices", "data.spectrum", true) : NULL;
}

/* The first, which another has to beat clearly, is a mixture on the features as they are, or on each channel's mean. */
static void settle_anomalies(Settler *settler, const Space *space) {
    const Settings *settings = settler->settings;
    demand(settler, "training.keep", json_string(keep_names[KEEP_LAST]));
    demand(settler, "final.keep", json_string(keep_names[KEEP_LAST]));
    settle(settler, "training.precision", json_string(precision_names[PRECISION_FP32]));
    settle(settler, "data.validation_limit", json_null());
    settle(settler, "search.baselines", json_pack("[ss]", "mixture", "knn"));
    settle(settler, "search.size_bonus", json_real(0));
    InputKind kind = space->facts.kind;
    bool has_spectrum = (kind == INPUT_LOGS || kind == INPUT_SERIES) && space->input.width >= LEAST_SPECTRUM_ROWS &&
                        space->input.width <= MOST_SPECTRUM_ROWS && settings_is_auto(settings, "data.spectrum") &&
                        settings_is_auto(settings, "space.choices");
    json_t *seeds = json_pack("[[o]]", space->input.flat ? json_pack("{ss sf}", "type", "dropout", "rate", 0.1)
                                                         : json_pack("{ss}", "type", "global_avg_pool"));
    json_array_append_new(seeds, has_spectrum ? spectral_seed(space) : NULL);
    json_auto_t *designs = designs_for(space, INFINITY);
    json_array_extend(seeds, designs);
    settle(settler, "space.seeds", seeds);
    settle(settler, "space.choices", has_spectrum ? json_pack("{s[bb]}", "data.spectrum", false, true) : json_null());
}

/* Of hundreds of epochs, the best on a few pictures is only the luckiest. */
static void settle_objects(Settler *settler, const Notifier *notifier) {
    bool turns = settler->circumstances.turnable;
    if (settings_is_auto(settler->settings, "training.turn"))
        notify(notifier, "training.turn is %d, since turned objects %s their classes", 180 * turns,
               turns ? "look like" : "do not look like");
    settle(settler, "training.turn", json_real(180 * turns));
    settle(settler, "training.keep", json_string(keep_names[KEEP_LAST]));
    double decay = OBJECTS_DECAY_PICTURES / fmax((double)settler->circumstances.examples, 1);
    settle(settler, "training.weight_decay", json_real(fmin(fmax(decay, LEAST_OBJECTS_DECAY), MOST_OBJECTS_DECAY)));
    settle(settler, "search.baselines", json_array());
    settle(settler, "training.label_smoothing", json_real(0));
    if (settler->settings->training.optimizer == TRAINING_MUON)
        settle(settler, "training.learning_rate", json_real(OBJECTS_MUON_RATE));
    settle(settler, "training.shift", json_integer(OBJECTS_SHIFT));
    settle(settler, "training.crop", json_real(OBJECTS_CROP));
    settle(settler, "training.colour", json_real(OBJECTS_COLOUR));
}

void settle_watch(Settler *settler, Space *space, const Notifier *notifier) {
    Watch watch = head_of(settler->settings->data.task)->watch;
    if (!head_has_threshold(settler->settings->data.task) || settler->settings->oracle.command)
        return;
    demand(settler, "data.folds", json_integer(1));
    demand(settler, "final.refit", json_false());
    demand(settler, "training.refit", json_false());
    demand(settler, "final.members", json_integer(1));
    if (watch == WATCH_STREAM)
        settle_events(settler, space);
    else if (watch == WATCH_NORMALITY)
        settle_anomalies(settler, space);
    else
        settle_objects(settler, notifier);
}

#include "run/automatic.h"

#include "heads/head.h"
#include "run/auto_space.h"
#include "run/baseline.h"
#include "run/designs.h"
#include "run/portfolio.h"
#include "run/settler.h"

#include <math.h>

/* A worker's share of the search is worth this many trials, promotions included. */
#define TRIALS_PER_WORKER 40.0
/* For each step of a sequence, about what the designs take. A picture's pixels are far more. */
#define SEQUENCE_STEP_MACS 25e3
/* Short trainings flatter small networks. On twelve, this raised the correlation of their ranks with those of long
 * ones from 0.83 to 0.96 (bench/ranking.py). */
#define SIZE_BONUS 0.1
/* Three times or a third of the rate, or five times or a fifth of the decay, gained no more than noise on five tasks.
 */
#define LEARNING_RATE 0.01
#define LARGE_BATCH_LEARNING_RATE 0.015
#define WEIGHT_DECAY 0.05
#define LABEL_SMOOTHING 0.1
#define SERIES_SHIFT 0.07
/* On few examples, half of so many epochs lose less than a refit gains. */
#define REFIT_EPOCHS 120.0
enum { MODEL_SIZES = 3, FEW_EXAMPLES = 1000, PASSES_WITHOUT_TIME = 20000 };
/* Of a trial. With fewer than the telling ones, thin networks have hardly left chance behind, so they get those where
 * the seeds are quick enough. Each class is seen ten times in each of two epochs. */
enum { LEAST_PASSES = 1500, TELLING_PASSES = 8000, MOST_PASSES = 200000, PASSES_PER_CLASS = 20 };
/* A GPU's batch grows only while a trial keeps the steps that PASSES_WITHOUT_TIME gives it on the CPU, and an epoch of
 * the final training about those of the smallest data set that has a batch of 64 there. */
enum { LEAST_TRIAL_STEPS = 600, LEAST_EPOCH_STEPS = 150 };
/* About what the plan leaves a final training that needs it. */
#define FINAL_SHARE 0.75
enum { UNTIMED_FINAL_EPOCHS = 30, TIMED_FINAL_EPOCHS = 200 };

static int64_t grown_batch(int64_t batch, Circumstances circumstances, double most) {
    while (batch < circumstances.filling_batch && 2.0 * (double)batch <= most)
        batch *= 2;
    return batch;
}

int64_t automatic_final_batch(Circumstances circumstances) {
    double examples = (double)circumstances.examples;
    if (examples > 0 && examples < 10 * FEW_EXAMPLES)
        return examples < FEW_EXAMPLES ? 16 : 32;
    return grown_batch(64, circumstances, examples / LEAST_EPOCH_STEPS);
}

int64_t automatic_final_epochs(const Settings *settings, bool timed) {
    return settings->final.epochs != AUTOMATIC ? settings->final.epochs
           : timed                             ? TIMED_FINAL_EPOCHS
                                               : UNTIMED_FINAL_EPOCHS;
}

/* Size and epochs share the work evenly: a network of 30 million MACs gets 30 epochs. */
static double balanced_macs(const Settings *settings, double speed) {
    return settings->search.seconds == UNSET ? INFINITY : sqrt(FINAL_SHARE * settings->search.seconds * speed * 1e6);
}

double automatic_most_macs(const Settings *settings, Shape input, double speed) {
    if (settings->search.macs != AUTOMATIC)
        return settings->search.macs == UNSET ? INFINITY : (double)settings->search.macs;
    double macs = settings->oracle.command ? INFINITY : ceil(balanced_macs(settings, speed));
    if (settings_pool(settings) && settings->search.seconds != UNSET)
        macs = ceil(3 * POOLED_TRIAL_SHARE * settings->search.seconds * speed / (double)settings->training.epochs);
    /* A dense layer has a MAC for each weight, so the limit on those is a ceiling too. */
    bool is_limited = input.flat && settings->limits.parameters != UNSET && macs >= (double)settings->limits.parameters;
    return is_limited ? INFINITY : macs;
}

/* About what `search.macs` = "auto" comes to on two cores. */
static double affordable_macs(const Settings *settings, Circumstances circumstances) {
    return circumstances.examples ? balanced_macs(settings, 2 * circumstances.speed / (double)circumstances.examples)
                                  : INFINITY;
}

/* INFINITY unless there are seeds to go by. */
static double mean_seed_effort(const Settings *settings, const Space *space) {
    double sum = 0;
    for (size_t i = 0; i < json_array_size(settings->space.seeds); i++)
        sum += designs_measure(space, seed_layers(json_array_get(settings->space.seeds, i))).effort.padded;
    return sum > 0 ? sum / (double)json_array_size(settings->space.seeds) : INFINITY;
}

/* How many examples a trial gets through, in all its epochs. */
static double trial_passes(const Settings *settings, Circumstances circumstances, const Space *space) {
    Shape input = space->input;
    if (settings->search.seconds == UNSET || !circumstances.examples || input.flat)
        return PASSES_WITHOUT_TIME;
    double work = (1 - FINAL_SHARE) * settings->search.seconds * circumstances.speed / TRIALS_PER_WORKER;
    double macs = 0.7 * affordable_macs(settings, circumstances);
    if (input.height == 1)
        macs = fmin(macs, SEQUENCE_STEP_MACS * input.width);
    if (settings->limits.macs != UNSET)
        macs = fmin(macs, (double)settings->limits.macs);
    double telling = fmin(work / mean_seed_effort(settings, space), TELLING_PASSES);
    return fmin(fmax(fmax(work / fmin(macs, 6e7), telling), LEAST_PASSES), MOST_PASSES);
}

static void settle_trials(Settler *settler, Circumstances circumstances, const Space *space) {
    const Settings *settings = settler->settings;
    Shape input = space->input;
    double passes = fmax(trial_passes(settings, circumstances, space), (double)PASSES_PER_CLASS * space->classes);
    double examples = (double)circumstances.examples;
    int64_t limit = (int64_t)(passes / 200) * 100;
    bool few = examples > 0 && examples < FEW_EXAMPLES,
         limited = !settings->oracle.command && (!examples || (double)limit < examples);
    settle(settler, "data.limit", limited ? json_integer(limit) : json_null());
    settle(settler, "data.validation_limit",
           settings->training.examples == UNSET ? json_null() : json_integer(500 + settings->training.examples / 4));
    settle(settler, "data.folds", json_integer(few && input.flat && !circumstances.grouped ? 5 : 1));
    settle(settler, "training.epochs", json_integer(examples ? (int64_t)fmin(fmax(passes / examples, 2), 30) : 2));
    int64_t final_batch = automatic_final_batch(circumstances);
    double most_batch = fmin(passes / LEAST_TRIAL_STEPS, (double)final_batch);
    settle(settler, "training.batch", json_integer(few ? 16 : grown_batch(32, circumstances, most_batch)));
    settle(settler, "final.batch", json_integer(final_batch));
    settle(settler, "oracle.trials_per_gpu",
           json_integer(circumstances.workers_per_gpu ? circumstances.workers_per_gpu : 1));
    /* Stages have to be repeatable, and a user's worker is left as it is. */
    bool adaptive = !settings->oracle.command && settings->search.optimizer != OPTIMIZER_TLBO;
    settle(settler, "search.halving", adaptive ? json_integer(3) : json_null());
    settle(settler, "search.baselines",
           adaptive && !(head_gives_values(settings->data.task) && space->classes > 1)
               ? baselines_for(baseline_input(input, settings->limits.form))
               : json_array());
    settle(settler, "final.models", json_integer(adaptive ? MODEL_SIZES : 1));
    settle(settler, "search.prune", json_boolean(adaptive));
    settle(settler, "search.size_bonus", json_real(adaptive && !input.flat ? SIZE_BONUS : 0));
}

/* Without data, the head is not known for sure. */
static void settle_metric(Settler *settler, Circumstances circumstances) {
    HeadKind kind = settler->settings->data.task;
    settle(settler, "search.metric", json_string(metric_names[head_of(kind)->usual_metric]));
    Metric metric = settler->settings->training.metric;
    if (settler->failed || !circumstances.examples || head_of(kind)->metrics >> metric & 1)
        return;
    settler->failed = true;
    error_set(settler->error, ERROR_INPUT,
              "search.metric: %s is no score of a %s, which is what the data is read as (data.task)",
              metric_names[metric], head_names[kind]);
}

static void settle_class_weights(Settler *settler, Circumstances circumstances, const Notifier *notifier) {
    Metric metric = settler->settings->training.metric;
    /* A network that fits all of its few examples keeps the tail of many classes. */
    bool keeps_them = circumstances.tails_off && settings_pool(settler->settings) &&
                      json_array_size(settler->settings->space.input) > 1;
    bool for_rare_classes = metric == METRIC_LOSS && circumstances.uneven && !keeps_them;
    if (for_rare_classes && settings_is_auto(settler->settings, "training.class_weights"))
        notify(notifier, "training.class_weights is balanced, since a rare class would be lost");
    ClassWeights weights =
        for_rare_classes || metric == METRIC_BALANCED_ACCURACY ? CLASS_WEIGHTS_BALANCED : CLASS_WEIGHTS_NONE;
    settle(settler, "training.class_weights", json_string(class_weight_names[weights]));
    settle(settler, "final.class_weights", json_string(class_weight_names[weights]));
}

static void settle_augmentation(Settler *settler, Circumstances circumstances, Shape input, const Notifier *notifier) {
    const Settings *settings = settler->settings;
    /* A measured value may be a position or an angle, which a flip or a shift would change. */
    bool may_move = head_of(settings->data.task)->targets_survive_moves, movable = circumstances.pictures && may_move;
    bool flip = movable && circumstances.mirrorable;
    if (movable && (settings_is_auto(settings, "training.flip") || settings_is_auto(settings, "final.flip")))
        notify(notifier, "final.flip is %s, since mirrored pictures %s their classes", flip ? "true" : "false",
               flip ? "look like" : "do not look like");
    int side = input.height < input.width ? input.height : input.width;
    /* Larger shifts pay only in long trainings. */
    double work = settings->search.seconds * circumstances.speed / fmax((double)circumstances.examples, 1);
    int shift = !movable ? 0 : (int)round(side * (work > 9e8 ? 0.11 : work > 1e8 || work < 0 ? 0.07 : 0.03));
    /* Several sensors over time. A single channel may be a spectrum, where the place of a peak is the class, so it
     * moves only where the trials can tell. */
    if (may_move && settings->limits.form.floats && input.height == 1 &&
        (input.channels > 1 || settings_pool(settings)))
        shift = (int)round(input.width * (input.channels > 1 ? SERIES_SHIFT : SERIES_SHIFT / 2));
    bool asked = settings_is_auto(settings, "training.shift") || settings_is_auto(settings, "final.shift");
    if (shift && asked && circumstances.is_movable && !circumstances.is_movable(circumstances.data, shift)) {
        notify(notifier, "final.shift is 0, since moved examples look like those of another class");
        shift = 0;
    }
    static const char *const keys[][2] = {{"training.flip", "training.shift"}, {"final.flip", "final.shift"}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        bool augments = i || settings_pool(settings) || settings->training.epochs >= LEAST_AUGMENTED_EPOCHS;
        settle(settler, keys[i][0], json_boolean(augments && flip));
        settle(settler, keys[i][1], json_integer(augments ? shift : 0));
    }
}

/* Whether examples are scarcer than weights and time. A run from an earlier one has less of a search to pay for. */
static bool is_scarce(const Settings *settings, Circumstances circumstances, const Space *space) {
    double examples = (double)circumstances.examples;
    if (!examples || examples >= 10 * FEW_EXAMPLES || settings->search.seconds == UNSET)
        return false;
    Measured first = designs_measure(space, seed_layers(json_array_get(settings->space.seeds, 0)));
    double work = FINAL_SHARE * settings->search.seconds * circumstances.speed * cost_speed_up(2, 1);
    return first.parameters > examples &&
           work / examples / first.effort.padded >= (settings->search.from ? REFIT_EPOCHS / 3 : REFIT_EPOCHS);
}

/* On tables, smoothed labels gain no accuracy, and they make the cost prefer a network that is overfitted. A validation
 * split that the user brought stays one. */
static void settle_by_shape(Settler *settler, Circumstances circumstances, const Space *space) {
    Shape input = space->input;
    json_auto_t *smoothing = json_real(input.flat ? 0 : LABEL_SMOOTHING);
    settle(settler, "training.label_smoothing", json_incref(smoothing));
    settle(settler, "final.label_smoothing", json_incref(smoothing));
    settle(settler, "training.refit", json_false());
    settle(settler, "final.refit",
           json_boolean(!circumstances.validation_is_given &&
                        (input.flat || is_scarce(settler->settings, circumstances, space))));
}

/* A larger batch's gradient is surer, and Muon's steps may be longer for it. Flat features leave Muon nothing to do. */
static json_t *learning_rate(const Training *training, Shape input) {
    bool grows = training->optimizer == TRAINING_MUON && !input.flat;
    return json_real(training->batch < 64 || !grows ? LEARNING_RATE : LARGE_BATCH_LEARNING_RATE);
}

/* Who says `training.flip` = false means the finalists too. */
static void pass_on_to_finalists(Settler *settler) {
    static const char *const keys[][2] = {{"training.batch", "final.batch"},
                                          {"training.flip", "final.flip"},
                                          {"training.shift", "final.shift"},
                                          {"training.learning_rate", "final.learning_rate"}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        settle(settler, keys[i][1], json_incref(json_object_get(settler->settings->values, keys[i][0])));
}

/* Where no portfolio has had another value for them. */
static void settle_plain_recipe(Settler *settler) {
    static const char *const absent[] = {"training.dropout", "training.warp",   "training.crop",
                                         "training.turn",    "training.gain",   "training.colour",
                                         "training.noise",   "training.cutout", "training.mix"};
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        settle(settler, absent[i], json_real(0));
    settle(settler, "training.weight_decay", json_real(WEIGHT_DECAY));
    settle(settler, "training.keep", json_string(keep_names[KEEP_BEST]));
    settle(settler, "training.steps", json_null());
    if (!settings_pool(settler->settings)) {
        settle(settler, "final.steps", json_null());
        settle(settler, "final.members", json_integer(1));
    }
}

/* Short trials that stop at their best epoch cannot judge a recipe, but they can a front end that has to fit a chip,
 * or the size at which objects show. */
static void settle_choices(Settler *settler, const json_t *portfolio, const json_t *designs, InputFacts facts) {
    Settings *settings = settler->settings;
    bool sizes_matter = limits_are_of_a_chip(settings->limits) || head_gives_map(settings->data.task);
    bool has_front_ends = settler->circumstances.is_search && sizes_matter && !settings->oracle.command &&
                          settings->search.optimizer != OPTIMIZER_TLBO && !settings->search.from;
    json_t *choices = portfolio        ? portfolio_choices(portfolio, settler->open, settings, facts)
                      : has_front_ends ? portfolio_front_end_choices(settler->open, facts)
                                       : NULL;
    settle(settler, "space.choices", json_object_size(choices) ? json_incref(choices) : json_null());
    json_decref(choices);
    for (const char *const *key = view_keys; *key; key++)
        settle(settler, *key, json_loads(settings_rule(*key, settler->error)->fallback, JSON_DECODE_ANY, NULL));
    Space space = {0};
    if (portfolio && !settler->failed && !(settler->failed = !settings_space(settings, &space, settler->error)))
        settle(settler, "space.seeds", portfolio_seeds(portfolio, designs, &space));
    space_free(&space);
}

static void settle_for_space(Settler *settler, Circumstances circumstances, const Space *space,
                             const Notifier *notifier) {
    const Settings *settings = settler->settings;
    json_auto_t *designs = NULL;
    json_auto_t *portfolio = settle_pooling(settler, space, &designs);
    if (!portfolio && settings_is_auto(settings, "space.seeds"))
        settle(settler, "space.seeds",
               space->gives_map
                   ? designs_for_objects(space, circumstances.object_pixels, affordable_macs(settings, circumstances))
                   : designs_for(space, affordable_macs(settings, circumstances)));
    settle_plain_recipe(settler);
    settle(settler, "data.validation", json_real(0.1));
    pass_on_to_finalists(settler);
    settle_trials(settler, circumstances, space);
    settle_by_shape(settler, circumstances, space);
    settle(settler, "training.learning_rate", learning_rate(&settings->training, space->input));
    settle(settler, "final.learning_rate", learning_rate(&settings->final, space->input));
    settle_metric(settler, circumstances);
    settle_class_weights(settler, circumstances, notifier);
    settle_augmentation(settler, circumstances, space->input, notifier);
    settle_choices(settler, portfolio, designs, space->facts);
}

bool automatic_settle(Settings *settings, Circumstances circumstances, const Notifier *notifier, Error *error) {
    json_auto_t *open = json_copy(settings->values);
    Settler settler = {.settings = settings, .circumstances = circumstances, .open = open, .error = error};
    Shape input;
    if (!shape_from_json(settings->space.input, &input, error))
        return fail_at(error, "space.input");
    bool own_seeds = settings_is_auto(settings, "space.seeds") || settings->search.from;
    settle(&settler, "data.task", json_string(head_names[head_for_outputs((int)settings->space.classes)]));
    settle(&settler, "space.layers", json_integer(auto_space_layers(input)));
    settle(&settler, "space.types", auto_space_types(input, settings->limits, !settings->oracle.command));
    Space space = {0};
    settler.failed = settler.failed || !settings_space(settings, &space, error);
    if (!settler.failed)
        settle_watch(&settler, &space, notifier);
    if (!settler.failed)
        settle_for_space(&settler, circumstances, &space, notifier);
    space_free(&space);
    return !settler.failed && settings_check_seeds(settings, own_seeds, error);
}

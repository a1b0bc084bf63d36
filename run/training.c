#include "run/training.h"

static const char *const training_optimizer_names[] = {"adamw", "muon", NULL};
static const char *const schedule_names[] = {"constant", "one_cycle", NULL};
static const char *const augmentation_names[] = {"random", "cycling", NULL};
const char *const keep_names[] = {"best", "last", NULL};
const char *const class_weight_names[] = {"none", "balanced", NULL};
const char *const precision_names[] = {"fp32", "bf16", "tf32", "auto", NULL};

#define AT(member) offsetof(Training, member)

const Rule training_rules[] = {
    {"epochs", RULE_WHOLE, MAY_BE_AUTO, AT(epochs), "10", 1, 1e6, NULL},
    {"steps", RULE_WHOLE, MAY_BE_NULL | MAY_BE_AUTO, AT(steps), "null", 1, 1e9, NULL},
    {"keep", RULE_CHOICE, MAY_BE_AUTO, AT(keep), "\"best\"", 0, 0, keep_names},
    {"patience", RULE_WHOLE, MAY_BE_NULL, AT(patience), "null", 1, 1e6, NULL},
    {"batch", RULE_WHOLE, MAY_BE_AUTO, AT(batch), "16", 1, 65536, NULL},
    {"optimizer", RULE_CHOICE, 0, AT(optimizer), "\"adamw\"", 0, 0, training_optimizer_names},
    {"learning_rate", RULE_NUMBER, MAY_BE_AUTO, AT(learning_rate), "0.0004", 0, 1e38, NULL},
    {"schedule", RULE_CHOICE, 0, AT(schedule), "\"constant\"", 0, 0, schedule_names},
    {"weight_decay", RULE_NUMBER, MAY_BE_AUTO, AT(weight_decay), "0", 0, 1e3, NULL},
    {"label_smoothing", RULE_NUMBER, MAY_BE_AUTO, AT(label_smoothing), "0", 0, 1, NULL},
    {"dropout", RULE_NUMBER, MAY_BE_AUTO, AT(dropout), "0", 0, 0.95, NULL},
    {"flip", RULE_FLAG, MAY_BE_AUTO, AT(flip), "false", 0, 0, NULL},
    {"shift", RULE_WHOLE, MAY_BE_AUTO, AT(shift), "0", 0, 1e4, NULL},
    {"warp", RULE_NUMBER, MAY_BE_AUTO, AT(strengths.warp), "0", 0, 0.25, NULL},
    {"crop", RULE_NUMBER, MAY_BE_AUTO, AT(strengths.crop), "0", 0, 1, NULL},
    {"turn", RULE_NUMBER, MAY_BE_AUTO, AT(strengths.turn), "0", 0, 180, NULL},
    {"gain", RULE_NUMBER, MAY_BE_AUTO, AT(strengths.gain), "0", 0, 3, NULL},
    {"colour", RULE_NUMBER, MAY_BE_AUTO, AT(strengths.colour), "0", 0, 2, NULL},
    {"noise", RULE_NUMBER, MAY_BE_AUTO, AT(strengths.noise), "0", 0, 10, NULL},
    {"cutout", RULE_NUMBER, MAY_BE_AUTO, AT(strengths.cutout), "0", 0, 1, NULL},
    {"mix", RULE_NUMBER, MAY_BE_AUTO, AT(strengths.mix), "0", 0, 1, NULL},
    {"augmentation", RULE_CHOICE, 0, AT(augmentation), "\"random\"", 0, 0, augmentation_names},
    {"refit", RULE_FLAG, MAY_BE_AUTO, AT(refit), "false", 0, 0, NULL},
    {"class_weights", RULE_CHOICE, MAY_BE_AUTO, AT(class_weights), "\"none\"", 0, 0, class_weight_names},
    {"precision", RULE_CHOICE, 0, AT(precision), "\"fp32\"", 0, 0, precision_names},
    {"seed", RULE_WHOLE, MAY_BE_NULL, AT(seed), "null", 0, 0x1p53, NULL},
    {0},
};

static const Rule job_rules[] = {
    {"examples", RULE_WHOLE, MAY_BE_NULL, AT(examples), "null", 1, 0x1p53, NULL},
    {"validation_examples", RULE_WHOLE, MAY_BE_NULL, AT(validation_examples), "null", 1, 0x1p53, NULL},
    {"folds", RULE_WHOLE, 0, AT(folds), "1", 0, MOST_FOLDS, NULL},
    {"metric", RULE_CHOICE, 0, AT(metric), "\"loss\"", 0, 0, metric_names},
    {"int8", RULE_FLAG, 0, AT(int8), "false", 0, 0, NULL},
    {"prune_above", RULE_NUMBER, MAY_BE_NULL, AT(prune_above), "null", -1e308, 1e308, NULL},
    {"seconds", RULE_SECONDS, MAY_BE_NULL, AT(seconds), "null", 0, 1e12, NULL},
    {0},
};

static bool read_rules(const Rule *rules, const json_t *object, Training *training, Error *error) {
    for (; rules->key; rules++) {
        json_t *given = json_object_get(object, rules->key);
        json_auto_t *value = given ? json_incref(given) : json_loads(rules->fallback, JSON_DECODE_ANY, NULL);
        if (!rule_read(rules, value, training, error))
            return fail_at(error, "training.%s", rules->key);
    }
    return true;
}

bool training_from_json(const json_t *object, Training *training, Error *error) {
    training->prunes = json_is_number(json_object_get(object, "prune_above"));
    return read_rules(training_rules, object, training, error) && read_rules(job_rules, object, training, error) &&
           (training->folds || (training->refit && training->keep == KEEP_LAST) ||
            fail(error, ERROR_INPUT, "training.folds: only a refit that keeps its last weights can go without"));
}

static json_t *whole_or_null(int64_t value) {
    return value == UNSET ? json_null() : json_integer(value);
}

static json_t *unless_zero(double value) {
    return value > 0 ? json_real(value) : NULL;
}

static json_t *optional_keys(const Training *t) {
    Strengths s = t->strengths;
    return json_pack("{so* ss* so* so* so* so* so* so* so* so* so* so*}", "steps",
                     t->steps > 0 ? json_integer(t->steps) : NULL, "keep",
                     t->keep == KEEP_BEST ? NULL : keep_names[t->keep], "dropout", unless_zero(t->dropout), "warp",
                     unless_zero(s.warp), "crop", unless_zero(s.crop), "turn", unless_zero(s.turn), "gain",
                     unless_zero(s.gain), "colour", unless_zero(s.colour), "noise", unless_zero(s.noise), "cutout",
                     unless_zero(s.cutout), "mix", unless_zero(s.mix), "int8", t->int8 ? json_true() : NULL);
}

json_t *training_to_json(const Training *t) {
    bool is_unscored = !t->folds && t->refit && t->keep == KEEP_LAST;
    json_t *object = json_pack(
        "{sI so sI ss sf ss sf sf sb sI ss ss so so* so* so* so* ss* so* ss*}", "epochs", (json_int_t)t->epochs,
        "patience", whole_or_null(t->patience), "batch", (json_int_t)t->batch, "optimizer",
        training_optimizer_names[t->optimizer], "learning_rate", t->learning_rate, "schedule",
        schedule_names[t->schedule], "weight_decay", t->weight_decay, "label_smoothing", t->label_smoothing, "flip",
        t->flip, "shift", (json_int_t)t->shift, "class_weights", class_weight_names[t->class_weights], "precision",
        precision_names[t->precision], "examples", whole_or_null(t->examples), "validation_examples",
        t->validation_examples > 0 ? json_integer(t->validation_examples) : NULL, "folds",
        t->folds > 1 || is_unscored ? json_integer(t->folds) : NULL, "prune_above",
        t->prunes ? json_real(t->prune_above) : NULL, "seconds", t->seconds >= 0 ? json_real(t->seconds) : NULL,
        "metric", t->metric == METRIC_LOSS ? NULL : metric_names[t->metric], "refit", t->refit ? json_true() : NULL,
        "augmentation", t->augmentation == AUGMENTATION_RANDOM ? NULL : augmentation_names[t->augmentation]);
    json_object_update_new(object, optional_keys(t));
    return object;
}

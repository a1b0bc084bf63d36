#include "run/training.h"

static const char *const training_optimizer_names[] = {"adamw", "muon", NULL};
static const char *const schedule_names[] = {"constant", "one_cycle", NULL};
static const char *const augmentation_names[] = {"random", "cycling", NULL};
const char *const class_weight_names[] = {"none", "balanced", NULL};
const char *const precision_names[] = {"fp32", "bf16", "tf32", "auto", NULL};

#define AT(member) offsetof(Training, member)

const Rule training_rules[] = {
    {"epochs", RULE_WHOLE, MAY_BE_AUTO, AT(epochs), "10", 1, 1e6, NULL},
    {"patience", RULE_WHOLE, MAY_BE_NULL, AT(patience), "null", 1, 1e6, NULL},
    {"batch", RULE_WHOLE, MAY_BE_AUTO, AT(batch), "16", 1, 65536, NULL},
    {"optimizer", RULE_CHOICE, 0, AT(optimizer), "\"adamw\"", 0, 0, training_optimizer_names},
    {"learning_rate", RULE_NUMBER, MAY_BE_AUTO, AT(learning_rate), "0.0004", 0, 1e38, NULL},
    {"schedule", RULE_CHOICE, 0, AT(schedule), "\"constant\"", 0, 0, schedule_names},
    {"weight_decay", RULE_NUMBER, 0, AT(weight_decay), "0", 0, 1e3, NULL},
    {"label_smoothing", RULE_NUMBER, MAY_BE_AUTO, AT(label_smoothing), "0", 0, 1, NULL},
    {"flip", RULE_FLAG, MAY_BE_AUTO, AT(flip), "false", 0, 0, NULL},
    {"shift", RULE_WHOLE, MAY_BE_AUTO, AT(shift), "0", 0, 1e4, NULL},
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
    {"folds", RULE_WHOLE, 0, AT(folds), "1", 1, MOST_FOLDS, NULL},
    {"metric", RULE_CHOICE, 0, AT(metric), "\"loss\"", 0, 0, metric_names},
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
    return read_rules(training_rules, object, training, error) && read_rules(job_rules, object, training, error);
}

static json_t *whole_or_null(int64_t value) {
    return value == UNSET ? json_null() : json_integer(value);
}

json_t *training_to_json(const Training *t) {
    return json_pack(
        "{sI so sI ss sf ss sf sf sb sI ss ss so so* so* so* so* ss* so* ss*}", "epochs", (json_int_t)t->epochs,
        "patience", whole_or_null(t->patience), "batch", (json_int_t)t->batch, "optimizer",
        training_optimizer_names[t->optimizer], "learning_rate", t->learning_rate, "schedule",
        schedule_names[t->schedule], "weight_decay", t->weight_decay, "label_smoothing", t->label_smoothing, "flip",
        t->flip, "shift", (json_int_t)t->shift, "class_weights", class_weight_names[t->class_weights], "precision",
        precision_names[t->precision], "examples", whole_or_null(t->examples), "validation_examples",
        t->validation_examples > 0 ? json_integer(t->validation_examples) : NULL, "folds",
        t->folds > 1 ? json_integer(t->folds) : NULL, "prune_above", t->prunes ? json_real(t->prune_above) : NULL,
        "seconds", t->seconds >= 0 ? json_real(t->seconds) : NULL, "metric",
        t->metric == METRIC_LOSS ? NULL : metric_names[t->metric], "refit", t->refit ? json_true() : NULL,
        "augmentation", t->augmentation == AUGMENTATION_RANDOM ? NULL : augmentation_names[t->augmentation]);
}

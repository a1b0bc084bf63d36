#include "run/settings.h"

#include "base/files.h"
#include "migration/migration.h"
#include "run/auto_space.h"
#include "run/baseline.h"
#include "run/choices.h"

#include <string.h>

const char *const optimizer_names[] = {"tlbo", "random", "guided", NULL};
const char *const backend_names[] = {"auto", "cpu", "cudnn", NULL};

#define AT(member) offsetof(Settings, member)
#define LARGE 0x1p53

static const Rule rules[] = {
    {"seed", RULE_WHOLE, 0, AT(seed), "1", 0, LARGE, NULL},
    {"space.layers", RULE_WHOLE, MAY_BE_AUTO, AT(space.layers), "8", 1, MOST_LAYERS, NULL},
    {"space.types", RULE_LIST, MAY_BE_AUTO, AT(space.types), "[]", 0, 0, NULL},
    {"space.seeds", RULE_LIST, MAY_BE_NULL | MAY_BE_AUTO, AT(space.seeds), "[]", 0, 0, NULL},
    {"space.choices", RULE_OBJECT, MAY_BE_NULL | MAY_BE_AUTO, AT(space.choices), "null", 0, 0, NULL},
    {"space.input", RULE_LIST, 0, AT(space.input), "[32, 32, 3]", 0, 0, NULL},
    {"space.classes", RULE_WHOLE, 0, AT(space.classes), "10", 1, MOST_CLASSES, NULL},
    {"limits.parameters", RULE_WHOLE, MAY_BE_NULL, AT(limits.parameters), "null", 0, LARGE, NULL},
    {"limits.macs", RULE_WHOLE, MAY_BE_NULL, AT(limits.macs), "null", 0, LARGE, NULL},
    {"limits.ram_bytes", RULE_BYTES, MAY_BE_NULL, AT(limits.ram_bytes), "null", 0, LARGE, NULL},
    {"limits.flash_bytes", RULE_BYTES, MAY_BE_NULL, AT(limits.flash_bytes), "null", 0, LARGE, NULL},
    {"limits.latency", RULE_SECONDS, MAY_BE_NULL, AT(limits.latency_seconds), "null", 1e-6, 1e6, NULL},
    {"limits.false_alarms_per_hour", RULE_NUMBER, 0, AT(false_alarms_per_hour), "1", 1e-6, 1e6, NULL},
    {"limits.false_alarm_share", RULE_NUMBER, 0, AT(false_alarm_share), "0.01", 1e-6, 0.5, NULL},
    {"chip.core", RULE_CHOICE, 0, AT(limits.processor.core), "\"cortex-m4\"", 0, 0, core_names},
    {"chip.mhz", RULE_NUMBER, 0, AT(limits.processor.mhz), "80", 0.01, 10000, NULL},
    {"final.candidates", RULE_WHOLE, MAY_BE_AUTO, AT(finalists), "1", 1, 1000, NULL},
    {"final.group", RULE_WHOLE, MAY_BE_AUTO | MAY_CHANGE, AT(group), "1", 1, MOST_GROUP_MEMBERS, NULL},
    {"final.models", RULE_WHOLE, MAY_BE_AUTO, AT(models), "1", 1, MOST_MODEL_SIZES, NULL},
    {"final.members", RULE_WHOLE, MAY_BE_AUTO, AT(members), "1", 1, MOST_MEMBERS, NULL},
    {"search.baselines", RULE_LIST, MAY_BE_AUTO | MAY_CHANGE, AT(search.baselines), "[]", 0, 0, NULL},
    {"search.from", RULE_TEXT, MAY_BE_NULL, AT(search.from), "null", 0, 0, NULL},
    {"search.pretrained", RULE_TEXT, MAY_BE_NULL, AT(search.pretrained), "null", 0, 0, NULL},
    {"search.optimizer", RULE_CHOICE, 0, AT(search.optimizer), "\"tlbo\"", 0, 0, optimizer_names},
    {"search.metric", RULE_CHOICE, MAY_BE_AUTO, AT(training.metric), "\"loss\"", 0, 0, metric_names},
    {"search.population", RULE_WHOLE, 0, AT(search.population), "20", 2, 1e6, NULL},
    {"search.cycles", RULE_WHOLE, MAY_BE_NULL | MAY_CHANGE, AT(search.cycles), "null", 0, 1e9, NULL},
    {"search.trials", RULE_WHOLE, MAY_BE_NULL | MAY_CHANGE, AT(search.trials), "null", 1, 1e9, NULL},
    {"search.time", RULE_SECONDS, MAY_BE_NULL | MAY_CHANGE, AT(search.seconds), "null", 1e-3, 1e9, NULL},
    {"search.window", RULE_WHOLE, MAY_BE_NULL, AT(search.window), "null", 1, 1e6, NULL},
    {"search.halving", RULE_WHOLE, MAY_BE_NULL | MAY_BE_AUTO, AT(search.halving), "null", 2, 16, NULL},
    {"search.prune", RULE_FLAG, MAY_BE_AUTO, AT(search.prune), "false", 0, 0, NULL},
    {"search.size_bonus", RULE_NUMBER, MAY_BE_AUTO, AT(search.size_bonus), "0", 0, 1, NULL},
    {"search.macs", RULE_WHOLE, MAY_BE_NULL | MAY_BE_AUTO | MAY_CHANGE, AT(search.macs), "null", 1, LARGE, NULL},
    {"search.seed", RULE_WHOLE, MAY_BE_NULL, AT(search.seed), "null", 0, LARGE, NULL},
    {"oracle.workers", RULE_WHOLE, MAY_BE_NULL | MAY_CHANGE, AT(oracle.workers), "null", 1, 1024, NULL},
    {"oracle.trials_per_gpu", RULE_WHOLE, MAY_BE_AUTO | MAY_CHANGE, AT(oracle.trials_per_gpu), "1", 1, 64, NULL},
    {"oracle.memory_bytes", RULE_BYTES, MAY_BE_NULL | MAY_CHANGE, AT(oracle.memory_bytes), "null", 1, LARGE, NULL},
    {"oracle.backend", RULE_CHOICE, 0, AT(oracle.backend), "\"auto\"", 0, 0, backend_names},
    {"oracle.timeout", RULE_SECONDS, MAY_BE_NULL | MAY_BE_AUTO | MAY_CHANGE, AT(oracle.timeout_seconds), "\"auto\"",
     1e-3, 1e9, NULL},
    {"oracle.checkpoint", RULE_SECONDS, MAY_BE_NULL | MAY_CHANGE, AT(oracle.checkpoint_seconds), "null", 1e-3, 1e9,
     NULL},
    {"oracle.retries", RULE_WHOLE, MAY_CHANGE, AT(oracle.retries), "1", 0, 15, NULL},
    {"oracle.command", RULE_LIST, MAY_BE_NULL, AT(oracle.command), "null", 0, 0, NULL},
    {0},
};

/* No settings, but what the limits need to know of the data. A run's config has them, for commands that read no data.
 */
static const Rule facts[] = {
    {"input.floats", RULE_FLAG, 0, AT(limits.form.floats), "false", 0, 0, NULL},
    {"input.doubles", RULE_FLAG, 0, AT(limits.form.doubles), "false", 0, 0, NULL},
    {"input.streamed", RULE_FLAG, 0, AT(limits.form.streamed), "false", 0, 0, NULL},
    {"input.frame", RULE_WHOLE, 0, AT(limits.form.frame), "0", 0, 1e6, NULL},
    {"input.step", RULE_WHOLE, 0, AT(limits.form.step), "0", 0, 1e6, NULL},
    {"input.source", RULE_OBJECT, MAY_BE_NULL | MAY_CHANGE, AT(source), "null", 0, 0, NULL},
    {"input.hop", RULE_WHOLE, MAY_CHANGE, AT(limits.form.hop), "0", 0, 1e15, NULL},
    {0},
};

/* The groups of settings that have their rules in files of their own. */
static const struct {
    const char *prefix;
    const Rule *rules;
} groups[] = {{"data.", data_rules}, {"training.", training_rules}, {"final.", training_rules}};

static void add_fallbacks(json_t *values, const char *prefix, const Rule *list) {
    for (; list->key; list++)
        json_object_set_new(values, path_format("%s%s", prefix, list->key).text,
                            json_loads(list->fallback, JSON_DECODE_ANY, NULL));
}

json_t *settings_fallbacks(void) {
    json_t *values = json_pack("{sn}", "base");
    add_fallbacks(values, "", rules);
    add_fallbacks(values, "", facts);
    add_fallbacks(values, "data.", data_rules);
    add_fallbacks(values, "training.", training_rules);
    return values;
}

const Rule *settings_rule(const char *key, Error *error) {
    const Rule *found = rule_find(rules, key) ? rule_find(rules, key) : rule_find(facts, key);
    if (found)
        return found;
    Suggestion nearest = {.word = key};
    for (const Rule *rule = rules; rule->key; rule++)
        suggestion_offer(&nearest, rule->key);
    for (size_t group = 0; group < COUNT_OF(groups); group++)
        for (const Rule *rule = groups[group].rules; rule->key; rule++) {
            Path name = path_format("%s%s", groups[group].prefix, rule->key);
            if (strcmp(name.text, key) == 0)
                return rule;
            suggestion_offer(&nearest, name.text);
        }
    if (migration_knows_setting(key))
        error_set(error, ERROR_INPUT, "\"%s\" is no setting any more; CHANGELOG.md says what to do", key);
    else
        error_set(error, ERROR_INPUT, "unknown setting \"%s\"; did you mean \"%s\"?", key, nearest.best);
    return NULL;
}

static bool read_rules(json_t *values, const char *prefix, const Rule *list, void *record, Error *error) {
    for (; list->key; list++) {
        Path key = path_format("%s%s", prefix, list->key);
        json_t *value = json_object_get(values, key.text);
        if (value && !rule_read(list, value, record, error))
            return fail_at(error, "%s", key.text);
    }
    return true;
}

static bool check_command(const json_t *command, Error *error) {
    bool ok = !command || json_array_size(command);
    for (size_t i = 0; i < json_array_size(command); i++)
        ok &= json_is_string(json_array_get(command, i));
    return ok ||
           fail(error, ERROR_INPUT, "oracle.command: expected a list of texts, such as [\"python3\", \"worker.py\"]");
}

bool settings_from_values(json_t *values, Settings *settings, Error *error) {
    json_incref(values);
    settings_free(settings);
    settings->values = values;
    if (!read_rules(values, "", rules, settings, error) || !read_rules(values, "", facts, settings, error) ||
        !read_rules(values, "data.", data_rules, &settings->data, error) ||
        !read_rules(values, "training.", training_rules, &settings->training, error))
        return false;
    settings->limits.form.gives_values = head_gives_values(settings->data.task);
    settings->training.seconds = UNSET;
    settings->final = settings->training;
    if (!read_rules(values, "final.", training_rules, &settings->final, error))
        return false;
    settings->training.examples = settings->data.limit;
    settings->training.validation_examples = settings->data.validation_limit;
    settings->training.folds = settings->data.folds;
    settings->final.examples = UNSET;
    settings->final.folds = 1;
    settings->final.int8 = limits_are_of_a_chip(settings->limits) && settings->search.optimizer != OPTIMIZER_TLBO;
    settings->training.int8 = settings->final.int8 && settings_pool(settings);
    int64_t *seeds[] = {&settings->data.seed, &settings->search.seed, &settings->training.seed, &settings->final.seed};
    for (size_t i = 0; i < COUNT_OF(seeds); i++)
        if (*seeds[i] == UNSET)
            *seeds[i] = settings->seed;
    return choices_check(settings->space.choices, error) && check_command(settings->oracle.command, error) &&
           baselines_check(settings->search.baselines, error);
}

bool settings_put(Settings *settings, const char *key, json_t *value, Error *error) {
    if (json_object_set_new(settings->values, key, value) != 0)
        return fail_memory(error);
    return settings_from_values(settings->values, settings, error);
}

void settings_free(Settings *settings) {
    json_decref(settings->values);
    *settings = (Settings){0};
}

json_t *settings_in_force(const json_t *values, const char *key) {
    json_t *value = json_object_get(values, key);
    if (!value && strncmp(key, "final.", 6) == 0)
        return settings_in_force(values, path_format("training.%s", key + 6).text);
    const char *dot = strchr(key, '.');
    return json_is_null(value) && dot && strcmp(dot, ".seed") == 0 ? json_object_get(values, "seed") : value;
}

bool settings_is_auto(const Settings *settings, const char *key) {
    return strcmp(json_get_text(settings->values, key), "auto") == 0;
}

json_t *settings_to_json(const Settings *settings) {
    json_t *nested = json_object(), *value;
    const char *key;
    json_object_foreach (settings->values, key, value) {
        const char *dot = strchr(key, '.');
        size_t length = dot ? (size_t)(dot - key) : 0;
        if (dot && !json_object_getn(nested, key, length))
            json_object_setn_new(nested, key, length, json_object());
        json_object_set(dot ? json_object_getn(nested, key, length) : nested, dot ? dot + 1 : key, value);
    }
    return nested;
}

bool settings_facts(const Settings *settings, InputFacts *input, Error *error) {
    *input = (InputFacts){.frame = (int)settings->limits.form.frame, .step = (int)settings->limits.form.step};
    if (!shape_from_json(settings->space.input, &input->shape, error))
        return fail_at(error, "space.input");
    input_facts_from_json(settings->source, input);
    return true;
}

bool settings_space(const Settings *settings, Space *space, Error *error) {
    InputFacts loaded;
    *space = (Space){0};
    if (!settings_facts(settings, &loaded, error))
        return false;
    Shape input = loaded.shape;
    json_auto_t *types = settings->space.types ? json_incref(settings->space.types)
                                               : auto_space_types(input, settings->limits, !settings->oracle.command);
    int layers = settings->space.layers == AUTOMATIC ? auto_space_layers(input) : (int)settings->space.layers;
    if (!space_from_json(layers, types, space, error) ||
        !space_add_choices(space, settings->space.choices, settings->values, error) ||
        !space_add_views(space, loaded, settings->values, error))
        return false;
    space->classes = (int)settings->space.classes;
    space->gives_map = head_gives_map(settings->data.task);
    space->limits = settings->limits;
    return true;
}

bool settings_seed_genes(const Settings *settings, const Space *space, size_t index, double *genes, Error *error) {
    Architecture seed;
    json_t *given = json_array_get(settings->space.seeds, index), *choices = json_object_get(given, "choices");
    Path place = path_format("space.seeds[%zu]", index);
    if (!architecture_read_layers(seed_layers(given), place.text, &seed, error))
        return false;
    if (!space_encode(space, &seed, genes, error))
        return fail_at(error, "%s", place.text);
    space_encode_choices(space, choices, genes);
    return true;
}

bool settings_check_seeds(Settings *settings, bool inherited, Error *error) {
    Space space;
    json_auto_t *held = json_array();
    bool ok = settings_space(settings, &space, error);
    for (size_t i = 0; ok && i < json_array_size(settings->space.seeds); i++) {
        double genes[MOST_LAYERS];
        if (settings_seed_genes(settings, &space, i, genes, error))
            json_array_append(held, json_array_get(settings->space.seeds, i));
        else
            ok = inherited;
    }
    space_free(&space);
    return ok && (settings_is_auto(settings, "space.seeds") ||
                  settings_put(settings, "space.seeds", json_incref(held), error));
}

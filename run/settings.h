/* Every setting, checked and typed. docs/settings.md explains each. */
#pragma once

#include "encoding/ensemble.h"
#include "encoding/space.h"
#include "run/data_settings.h"
#include "run/training.h"

typedef enum { OPTIMIZER_TLBO, OPTIMIZER_RANDOM, OPTIMIZER_GUIDED } OptimizerKind;
typedef enum { BACKEND_AUTO, BACKEND_CPU, BACKEND_CUDNN } BackendKind;

enum { MOST_MODEL_SIZES = 8, USUAL_MEMBERS = 8 };
/* `final.steps` = "auto" is this many times the steps of a trial, where nothing has shown another length to be better.
 */
enum { USUAL_FINAL_STEPS = 6 };

extern const char *const optimizer_names[], *const backend_names[];

/* Numbers are UNSET where the setting is null, except that the seeds of the parts inherit `seed`. They are AUTOMATIC
 * where it is "auto": see run/automatic.h. */
typedef struct {
    json_t *values; /* the same as one object with dotted keys, plus "base" */
    int64_t seed;
    DataSettings data;
    struct {
        int64_t layers, classes;
        json_t *types, *seeds, *choices, *input;
    } space;
    json_t *source; /* `input.source`: see InputFacts. NULL until data has been read */
    Limits limits;
    double false_alarms_per_hour, false_alarm_share; /* `limits` that the screen does not check */
    Training training, final;
    int64_t finalists, group, models, members; /* `final.candidates`, and so on */
    struct {
        OptimizerKind optimizer;
        int64_t population, cycles, trials, window, halving, macs, seed;
        double seconds, size_bonus;
        bool prune;
        json_t *baselines;
        const char *from;       /* a run folder, or NULL */
        const char *pretrained; /* a model's file, or NULL */
    } search;
    struct {
        int64_t workers, trials_per_gpu, memory_bytes, retries;
        double timeout_seconds, checkpoint_seconds;
        BackendKind backend;
        json_t *command;
    } oracle;
} Settings;

/* Whether trials of so many steps pool their folds, and their finalists train on all examples without a score. */
static inline bool settings_pool(const Settings *settings) {
    return settings->training.keep == KEEP_LAST && settings->training.steps > 0 && settings->final.keep == KEEP_LAST &&
           settings->final.refit && !settings->oracle.command;
}

/* An object with dotted keys: every setting at its fallback. */
json_t *settings_fallbacks(void);
/* The rule of a dotted key. If there is none, the error suggests the nearest key. */
const Rule *settings_rule(const char *key, Error *error);

/* Types an object with dotted keys, of which it keeps a reference. `settings` is zeroed or was filled before. */
bool settings_from_values(json_t *values, Settings *settings, Error *error);
/* Changes one setting, and takes the reference to `value`. */
bool settings_put(Settings *settings, const char *key, json_t *value, Error *error);
void settings_free(Settings *settings);

/* The value of a dotted key, or the one that it inherits. */
json_t *settings_in_force(const json_t *values, const char *key);
bool settings_is_auto(const Settings *settings, const char *key);

/* The nested form that config files have, with inherited `final` keys left out. */
json_t *settings_to_json(const Settings *settings);
/* Of the data as it was loaded. */
bool settings_facts(const Settings *settings, InputFacts *facts, Error *error);
/* Builds the space for `space.input` and `space.classes`. Free it whatever this returns. */
bool settings_space(const Settings *settings, Space *space, Error *error);
/* Checks that the space holds the seeds. Where they are `inherited`, those that it does not hold are dropped. */
bool settings_check_seeds(Settings *settings, bool inherited, Error *error);
/* An entry of `space.seeds` is a list of layers, or an object with "layers" and "choices". */
static inline const json_t *seed_layers(const json_t *seed) {
    return json_is_object(seed) ? json_object_get(seed, "layers") : seed;
}

/* Encodes entry `index` of `space.seeds`. */
bool settings_seed_genes(const Settings *settings, const Space *space, size_t index, double *genes, Error *error);

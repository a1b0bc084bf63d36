#include "migration/migration.h"

#include "base/files.h"

#include <string.h>

extern const Embedded first_presets[];

typedef struct {
    const char *group, *key;
    const char *fact; /* its name under "input" now, or NULL if it is gone */
} FormerSetting;

static const FormerSetting former_settings[] = {
    {"data", "reading", NULL},
    {"chip", "planner", NULL},
    {"search", "informed_start", NULL},
    {"space", "shrink_seeds", NULL},
    {"space", "float_input", "floats"},
    {"space", "double_input", "doubles"},
    {"space", "streamed_input", "streamed"},
    {"space", "sound_frame", "frame"},
    {"space", "sound_step", "step"},
};

static json_t *object_at(json_t *parent, const char *key) {
    if (!json_object_get(parent, key))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

/* There were two heads, and one output meant a regression. */
static json_t *head_by_outputs(int64_t outputs) {
    return json_string(outputs == 1 ? "regression" : "classification");
}

void migrate_config(json_t *config) {
    for (const FormerSetting *former = former_settings; former < former_settings + COUNT_OF(former_settings);
         former++) {
        json_t *group = json_object_get(config, former->group), *value = json_object_get(group, former->key);
        if (value && former->fact)
            json_object_set(object_at(config, "input"), former->fact, value);
        json_object_del(group, former->key);
    }
    json_t *data = json_object_get(config, "data");
    if (json_object_get(config, "data_fingerprint") && strcmp(json_get_text(data, "task"), "auto") == 0)
        json_object_set_new(data, "task",
                            head_by_outputs(json_get_integer(json_object_get(config, "space"), "classes")));
}

bool migration_knows_setting(const char *name) {
    for (const FormerSetting *former = former_settings; former < former_settings + COUNT_OF(former_settings); former++)
        if (strcmp(path_format("%s.%s", former->group, former->key).text, name) == 0)
            return true;
    return false;
}

const Embedded *migration_presets(void) {
    return first_presets;
}

static void set_as_text(json_t *metadata, const char *key, const json_t *value) {
    Buffer text = {0};
    json_write(&text, value);
    json_object_set_new(metadata, key, json_string(buffer_text(&text)));
    buffer_free(&text);
}

/* Formats 1 and 2 have no task, but the names of the outputs, and a regression's scale in the preprocessing. */
void migrate_model(json_t *metadata) {
    if (json_object_get(metadata, "task"))
        return;
    json_auto_t *preprocessing = json_loads(json_get_text(metadata, "preprocessing"), 0, NULL);
    json_auto_t *names = json_loads(json_get_text(metadata, "class_names"), 0, NULL);
    json_t *scale = json_object_get(preprocessing, "target");
    json_auto_t *task = json_pack("{so sO? so*}", "head", head_by_outputs((int64_t)json_array_size(names)), "names",
                                  names, "scales", scale ? json_pack("[O]", scale) : NULL);
    set_as_text(metadata, "task", task);
    if (json_object_del(preprocessing, "target") == 0)
        set_as_text(metadata, "preprocessing", preprocessing);
}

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

json_t *migration_head(int64_t outputs) {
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
                            migration_head(json_get_integer(json_object_get(config, "space"), "classes")));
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

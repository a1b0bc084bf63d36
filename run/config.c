#include "run/config.h"

#include "base/files.h"
#include "migration/migration.h"
#include "run/earlier.h"
#include "run/presets.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    json_t *values;
    json_t *stored;       /* the values of the run being resumed, or NULL */
    bool seeds_inherited; /* `space.seeds` comes from a preset */
    const Embedded *presets;
} Draft;

static bool is_group(const char *key) {
    static const char *const groups[] = {"data",  "space",  "limits", "chip",  "training",
                                         "final", "search", "oracle", "input", NULL};
    return text_find(groups, key) >= 0;
}

static void inherit_all_final_keys(json_t *values) {
    for (const Rule *rule = training_rules; rule->key; rule++)
        json_object_del(values, path_format("final.%s", rule->key).text);
}

static bool assign(Draft *draft, const char *key, json_t *value, Error *error) {
    if (strcmp(key, "final") == 0 && json_is_null(value)) {
        inherit_all_final_keys(draft->values);
        return true;
    }
    if (is_group(key)) {
        if (!json_is_object(value))
            return fail(error, ERROR_INPUT, "%s: expected an object of settings, got %s", key, label_json(value).text);
        const char *inner;
        json_t *member;
        json_object_foreach (value, inner, member)
            if (!assign(draft, path_format("%s.%s", key, inner).text, member, error))
                return false;
        return true;
    }
    const Rule *rule = settings_rule(key, error);
    Settings scratch;
    if (!rule)
        return false;
    if (!rule_read(rule, value, &scratch, error))
        return fail_at(error, "%s", key);
    draft->seeds_inherited &= strcmp(key, "space.seeds") != 0;
    return json_object_set(draft->values, key, value) == 0 || fail_memory(error);
}

static bool assign_document(Draft *draft, json_t *document, Error *error) {
    static const char *const not_settings[] = {"base", "format", "data_fingerprint", NULL};
    if (!json_is_object(document))
        return fail(error, ERROR_INPUT, "expected an object of settings");
    if (json_get_integer(document, "format") > RUN_FORMAT)
        return fail(error, ERROR_INPUT, "format %lld is from a later release; this one reads up to %d",
                    (long long)json_get_integer(document, "format"), RUN_FORMAT);
    migrate_config(document);
    const char *key;
    json_t *value;
    json_object_foreach (document, key, value)
        if (text_find(not_settings, key) < 0 && !assign(draft, key, value, error))
            return false;
    return true;
}

static bool refuse_preset(const char *name, const char *what, Error *error) {
    Buffer names = {0};
    for (const Embedded *preset = presets; preset->name; preset++)
        buffer_printf(&names, "%s%s", names.size ? ", " : "", preset->name);
    error_set(error, ERROR_INPUT, "no %s named \"%s\"; the presets are %s", what, name, buffer_text(&names));
    buffer_free(&names);
    return false;
}

static bool start_from_preset(Draft *draft, const char *name, Error *error);

static bool start_from_document(Draft *draft, json_t *document, Error *error) {
    json_t *base = json_object_get(document, "base");
    if (base && !json_is_null(base) && !json_is_string(base))
        return fail(error, ERROR_INPUT, "base: expected a preset's name, got %s", label_json(base).text);
    /* A run's config.json means what it meant to the release that wrote it, whatever the presets have become. */
    bool of_a_run = json_object_get(document, "format");
    if (of_a_run)
        draft->presets = migration_presets();
    if (!json_is_null(base) && !start_from_preset(draft, base ? json_string_value(base) : "default", error))
        return fail_at(error, "base");
    /* It is complete, so what it leaves out of `final` is inherited. */
    if (of_a_run)
        inherit_all_final_keys(draft->values);
    return assign_document(draft, document, error);
}

static bool start_from_preset(Draft *draft, const char *name, Error *error) {
    if (draft->stored && strcmp(json_get_text(draft->stored, "base"), name) == 0)
        return json_object_update(draft->values, draft->stored) == 0 || fail_memory(error);
    const char *text = embedded_text(draft->presets, name);
    if (!text)
        return refuse_preset(name, "preset", error);
    json_auto_t *document = json_read_line(text, strlen(text), error);
    if (!document || !start_from_document(draft, document, error))
        return false;
    draft->seeds_inherited = true;
    return json_object_set_new(draft->values, "base", json_string(name)) == 0 || fail_memory(error);
}

static bool start(Draft *draft, const char *config, Error *error) {
    if (!config && draft->stored)
        return json_object_update(draft->values, draft->stored) == 0 || fail_memory(error);
    if (!config || embedded_text(presets, config))
        return start_from_preset(draft, config ? config : "default", error);
    if (!strpbrk(config, "./") && !path_exists(config))
        return refuse_preset(config, "preset or file", error);
    json_auto_t *document = json_read_file(config, error);
    return document && (start_from_document(draft, document, error) || fail_at(error, "%s", config));
}

static bool assign_text(Draft *draft, const char *assignment, Error *error) {
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return fail(error, ERROR_INPUT, "--set %s: expected KEY=VALUE", assignment);
    Path key = path_format("%.*s", (int)(equals - assignment), assignment);
    if (strncmp(key.text, "input", strlen("input")) == 0)
        return fail(error, ERROR_INPUT, "%s is a fact about the data, and no setting", key.text);
    json_auto_t *value = json_read_line(equals + 1, strlen(equals + 1), error);
    if (!value && (equals[1] == '[' || equals[1] == '{'))
        return fail_at(error, "%s", key.text);
    if (!value)
        value = json_from_text(equals + 1);
    return assign(draft, key.text, value, error);
}

/* Leaves `*values` NULL if the folder holds no run. "data_fingerprint" goes to `fingerprint`. */
static bool read_stored(const char *folder, json_t **values, Path *fingerprint, Error *error) {
    Path path = path_join(folder, "config.json");
    if (!path_exists(path.text))
        return true;
    json_auto_t *document = json_read_file(path.text, error);
    if (!document)
        return false;
    if (json_get_integer(document, "format") < 1)
        return fail(error, ERROR_INPUT, "%s is not a run's: it has no \"format\". Choose another folder", path.text);
    Draft draft = {.values = *values = settings_fallbacks()};
    json_object_set(draft.values, "base", json_object_get(document, "base"));
    *fingerprint = path_format("%s", json_get_text(document, "data_fingerprint"));
    return assign_document(&draft, document, error) || fail_at(error, "%s", path.text);
}

static bool same_value(const json_t *a, const json_t *b) {
    return json_is_number(a) && json_is_number(b) ? json_number_value(a) == json_number_value(b) : json_equal(a, b);
}

/* The stored run settled what "auto" means, so that asks for the same again. */
static void keep_settled_choices(json_t *values, const json_t *stored) {
    const char *key;
    json_t *value;
    json_object_foreach (values, key, value) {
        Error ignored;
        const Rule *rule = strcmp(json_get_text(values, key), "auto") == 0 ? settings_rule(key, &ignored) : NULL;
        if (rule && rule->kind != RULE_TEXT && !(rule->flags & MAY_CHANGE))
            json_object_set(values, key, settings_in_force(stored, key));
    }
}

/* `unsettled` lists keys to pass over. */
static bool refuse_changes(const char *folder, const json_t *stored, const json_t *values, const char *const *unsettled,
                           Error *error) {
    json_auto_t *both = json_copy((json_t *)stored);
    json_object_update(both, (json_t *)values);
    json_object_del(both, "base");
    Buffer changes = {0};
    const char *key;
    json_t *ignored;
    json_object_foreach (both, key, ignored) {
        const Rule *rule = settings_rule(key, error);
        const json_t *before = settings_in_force(stored, key), *now = settings_in_force(values, key);
        if (rule && !(rule->flags & MAY_CHANGE) && text_find(unsettled, key) < 0 && !same_value(before, now))
            buffer_printf(&changes, "\n  %s is %s there, not %s", key, label_json(before).text, label_json(now).text);
    }
    bool same = !changes.size;
    if (!same)
        error_set(error, ERROR_INPUT, "%s holds a run with other settings; keep them or choose another folder:%s",
                  folder, changes.bytes);
    buffer_free(&changes);
    return same;
}

/* How the data is read is always taken over. So are the limits and the space, unless there is a config. */
static bool is_inherited(const char *key, bool has_config) {
    static const char *const by_the_budget[] = {"data.limit", "data.validation_limit", "data.folds", NULL};
    static const char *const of_the_space[] = {"space.layers", "space.types", NULL};
    bool limits = strncmp(key, "limits.", 7) == 0 || strncmp(key, "chip.", 5) == 0 || text_find(of_the_space, key) >= 0;
    return text_find(by_the_budget, key) < 0 &&
           (strncmp(key, "data.", 5) == 0 || strcmp(key, "search.pretrained") == 0 || (limits && !has_config));
}

/* Its best networks are the seeds. They have been trained already, so the time is no reason to narrow them. */
static bool inherit(Draft *draft, const char *folder, bool has_config, Error *error) {
    Earlier earlier = {0};
    json_auto_t *theirs = NULL;
    bool ok = earlier_open(&earlier, folder, error) && read_stored(folder, &theirs, &(Path){{0}}, error);
    const char *key;
    json_t *value;
    json_object_foreach (theirs, key, value)
        if (is_inherited(key, has_config) && !json_object_get(json_object_get(theirs, "space.choices"), key) &&
            (strcmp(key, "data.split") != 0 || !json_is_null(value)))
            json_object_set(draft->values, key, value);
    if (ok)
        json_object_update_new(draft->values,
                               json_pack("{so sn}", "space.seeds", earlier_seeds(&earlier), "search.macs"));
    draft->seeds_inherited = true;
    earlier_close(&earlier);
    return ok;
}

static bool start_from_run(Draft *draft, const ConfigRequest *request, Error *error) {
    Path folder;
    if (!realpath(request->from, folder.text))
        return fail_errno(error, ERROR_INPUT, "--from: %s", request->from);
    /* A model's file, or a folder that has one and no run, gives only its weights. */
    Path inside = path_join(folder.text, "model.safetensors");
    bool is_file = !path_is_folder(folder.text),
         is_model = is_file || (path_exists(inside.text) && !path_exists(path_join(folder.text, "config.json").text));
    if (json_object_set_new(draft->values, is_model ? "search.pretrained" : "search.from",
                            json_string(is_model && !is_file ? inside.text : folder.text)) != 0)
        return fail(error, ERROR_INPUT, "--from: the path is not valid UTF-8, so it cannot be stored");
    return draft->stored || is_model || inherit(draft, folder.text, request->config != NULL, error);
}

bool config_load(const ConfigRequest *request, Settings *settings, Error *error) {
    json_auto_t *stored = NULL;
    json_auto_t *values = settings_fallbacks();
    Path fingerprint;
    if (request->folder && !read_stored(request->folder, &stored, &fingerprint, error))
        return false;
    Draft draft = {.values = values, .stored = stored, .seeds_inherited = stored != NULL, .presets = presets};
    if (!start(&draft, request->config, error) || (request->from && !start_from_run(&draft, request, error)))
        return false;
    for (size_t i = 0; i < request->assignment_count; i++)
        if (!assign_text(&draft, request->assignments[i], error))
            return false;
    if (stored)
        keep_settled_choices(values, stored);
    if (!settings_from_values(values, settings, error))
        return false;
    /* A preset's seeds need not fit a space that the user changed. An automatic space is not known before the data. */
    Shape input;
    if (settings->space.types
            ? !settings_check_seeds(settings, draft.seeds_inherited, error)
            : !(shape_from_json(settings->space.input, &input, error) || fail_at(error, "space.input")))
        return request->config && !embedded_text(presets, request->config) ? fail_at(error, "%s", request->config)
                                                                           : false;
    /* The data and the devices have the last word on these, so config_check_stored compares them later. */
    static const char *const unsettled[] = {
        "space.input", "input.floats",  "input.doubles",      "input.streamed",  "input.frame",
        "input.step",  "space.classes", "training.precision", "final.precision", NULL};
    return !stored || refuse_changes(request->folder, stored, values, unsettled, error);
}

bool config_check_stored(const char *folder, const Settings *settings, const char *fingerprint, Error *error) {
    json_auto_t *stored = NULL;
    Path stored_fingerprint;
    if (!read_stored(folder, &stored, &stored_fingerprint, error))
        return false;
    if (!stored)
        return true;
    if (strcmp(stored_fingerprint.text, fingerprint ? fingerprint : "") != 0)
        return fail(error, ERROR_INPUT,
                    "%s holds a run on other data: its data_fingerprint is %s, and that of --data is %s", folder,
                    stored_fingerprint.text[0] ? stored_fingerprint.text : "none", fingerprint ? fingerprint : "none");
    return refuse_changes(folder, stored, settings->values, (const char *const[]){NULL}, error);
}

bool config_store(const char *folder, const Settings *settings, const char *fingerprint, Error *error) {
    json_auto_t *document = json_pack("{si ss?}", "format", RUN_FORMAT, "data_fingerprint", fingerprint);
    if (json_object_update_new(document, settings_to_json(settings)) != 0)
        return fail_memory(error);
    return config_check_stored(folder, settings, fingerprint, error) &&
           json_write_file(path_join(folder, "config.json").text, document, error);
}

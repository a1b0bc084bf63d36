#include "run/portfolio.h"

#include "base/files.h"
#include "run/presets.h"

#include <math.h>
#include <string.h>

enum { AXES_OF_A_SENSOR = 3 };

static const char *kind_name(InputFacts facts) {
    return facts.shape.flat            ? "tables"
           : facts.kind == INPUT_SOUND ? "sound"
           : facts.shape.height == 1   ? "series"
                                       : "pictures";
}

json_t *portfolio_for(InputFacts facts) {
    return facts.kind == INPUT_UNREAD ? NULL : json_loads(embedded_text(portfolio_files, kind_name(facts)), 0, NULL);
}

static bool is_auto(const json_t *value) {
    return json_is_string(value) && strcmp(json_string_value(value), "auto") == 0;
}

/* The loader's settings are open where they are null. A choice would also hold for the finalists. */
static bool is_open(const json_t *open, const char *key) {
    const json_t *value = json_object_get(open, key);
    if (strncmp(key, "data.", strlen("data.")) == 0)
        return is_auto(value) || json_is_null(value);
    const json_t *final = json_object_get(open, path_format("final%s", strchr(key, '.')).text);
    return is_auto(value) && (!final || is_auto(final));
}

static void add_open(json_t *choices, json_t *lists, const json_t *open) {
    const char *key;
    json_t *list;
    json_object_foreach (lists, key, list)
        if (is_open(open, key))
            json_object_set(choices, key, list);
}

json_t *portfolio_front_end_choices(const json_t *open, InputFacts facts) {
    facts.changes = 0;
    json_auto_t *lists = view_options(facts);
    json_t *choices = json_object();
    add_open(choices, lists, open);
    return choices;
}

json_t *portfolio_choices(const json_t *portfolio, const json_t *open, const Settings *settings, InputFacts facts) {
    const json_t *shorter = json_object_get(portfolio, "shorter");
    json_auto_t *lists = json_copy(json_object_get(portfolio, "choices")), *steps = json_array();
    for (size_t i = 0; i < json_array_size(shorter); i++)
        json_array_append_new(steps, json_integer((json_int_t)ceil((double)settings->training.steps /
                                                                   json_number_value(json_array_get(shorter, i)))));
    json_array_append_new(steps, json_integer(settings->training.steps));
    if (shorter)
        json_object_set(lists, "training.steps", steps);
    if (settings->training.shift > 0)
        json_object_set_new(lists, "training.shift", json_pack("[iI]", 0, (json_int_t)settings->training.shift));
    if (facts.shape.height == 1 && facts.shape.channels % AXES_OF_A_SENSOR)
        json_object_del(lists, "training.turn");
    json_object_update_new(lists, view_options(facts));
    json_t *choices = json_object();
    add_open(choices, lists, open);
    return choices;
}

static size_t option_meant(const Choice *choice, const json_t *wanted) {
    static const char *const words[] = {"least", "less", "more", "most", NULL};
    size_t last = json_array_size(choice->values) - 1, usual = choice->usual, found = choice_find(choice, wanted);
    size_t meant[] = {0, usual - (usual > 0), usual + (usual < last), last};
    int word = text_find(words, json_get_text(wanted, choice->key));
    return word >= 0 ? meant[word] : found <= last ? found : usual;
}

static json_t *unusual_choices(const json_t *wanted, const Space *space) {
    json_t *choices = json_object();
    for (const Choice *choice = space->choices; choice < space->choices + (space->genes - space->layers); choice++)
        if (option_meant(choice, wanted) != choice->usual)
            json_object_set(choices, choice->key, json_array_get(choice->values, option_meant(choice, wanted)));
    return choices;
}

json_t *portfolio_seeds(const json_t *portfolio, const json_t *designs, const Space *space) {
    json_t *seeds = json_array(), *pipeline;
    size_t index;
    json_array_foreach (json_object_get(portfolio, "pipelines"), index, pipeline) {
        json_auto_t *seed =
            json_pack("{sO so}", "layers", json_array_get(designs, (size_t)json_get_integer(pipeline, "design")),
                      "choices", unusual_choices(json_object_get(pipeline, "choices"), space));
        bool is_new = seed != NULL;
        for (size_t i = 0; is_new && i < json_array_size(seeds); i++)
            is_new = !json_equal(seed, json_array_get(seeds, i));
        if (is_new)
            json_array_append(seeds, seed);
    }
    return seeds;
}

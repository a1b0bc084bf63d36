#include "run/choices.h"

#include "base/files.h"
#include "encoding/view_choices.h"
#include "run/data_settings.h"

#include <string.h>

static const char prefix[] = "training.";
/* The others would change what a cost means, so that candidates could not be compared. */
static const char *const searchable[] = {"training.batch",         "training.optimizer",
                                         "training.learning_rate", "training.schedule",
                                         "training.weight_decay",  "training.label_smoothing",
                                         "training.flip",          "training.shift",
                                         "training.augmentation",  "training.steps",
                                         "training.dropout",       "training.warp",
                                         "training.crop",          "training.turn",
                                         "training.gain",          "training.colour",
                                         "training.noise",         "training.cutout",
                                         "training.mix",           NULL};

static bool apply(const char *key, json_t *value, Training *training, Error *error) {
    if (text_find(view_keys, key) >= 0)
        return data_check_choice(key, value, error);
    if (text_find(searchable, key) < 0) {
        Buffer names = {0};
        text_add_choices(&names, searchable);
        buffer_add_text(&names, "; or ");
        text_add_choices(&names, view_keys);
        error_set(error, ERROR_INPUT, "\"%s\" cannot be searched; expected %s", key, buffer_text(&names));
        buffer_free(&names);
        return false;
    }
    Rule rule = *rule_find(training_rules, key + strlen(prefix));
    rule.flags &= ~(unsigned)(MAY_BE_AUTO | MAY_BE_NULL);
    return rule_read(&rule, value, training, error) || fail_at(error, "%s", key);
}

bool choices_check(json_t *lists, Error *error) {
    const char *key;
    json_t *values;
    json_object_foreach (lists, key, values) {
        if (!json_array_size(values))
            return fail(error, ERROR_INPUT, "space.choices: %s: expected a list of values, got %s", key,
                        label_json(values).text);
        for (size_t i = 0; i < json_array_size(values); i++)
            if (!apply(key, json_array_get(values, i), &(Training){0}, error))
                return fail_at(error, "space.choices");
    }
    return true;
}

bool choices_apply(json_t *choices, Training *training, Error *error) {
    const char *key;
    json_t *value;
    json_object_foreach (choices, key, value)
        if (!apply(key, value, training, error))
            return fail_at(error, "a trial's choices");
    return true;
}

json_t *choices_of_training(json_t *training) {
    json_t *choices = json_object(), *value;
    const char *key;
    json_object_foreach (training, key, value)
        json_object_set(choices, path_format("%s%s", prefix, key).text, value);
    return choices;
}

#include "run/data_settings.h"

#include "encoding/view_choices.h"
#include "run/training.h"

#include <string.h>

#define AT(member) offsetof(DataSettings, member)
#define LARGE 0x1p53
#define STRONGEST ((double)MOST_STRENGTH / USUAL_STRENGTH)

const Rule data_rules[] = {
    {"validation", RULE_NUMBER, MAY_BE_AUTO, AT(validation), "0.1", 1e-4, 0.9, NULL},
    {"limit", RULE_WHOLE, MAY_BE_NULL | MAY_BE_AUTO, AT(limit), "null", 1, LARGE, NULL},
    {"validation_limit", RULE_WHOLE, MAY_BE_NULL | MAY_BE_AUTO, AT(validation_limit), "null", 1, LARGE, NULL},
    {"folds", RULE_WHOLE, MAY_BE_AUTO, AT(folds), "1", 1, MOST_FOLDS, NULL},
    {"task", RULE_CHOICE, MAY_BE_AUTO, AT(task), "\"classification\"", 0, 0, head_names},
    {"label", RULE_NAMES, MAY_BE_NULL, AT(label), "null", 0, 0, NULL},
    {"normal", RULE_NAMES, MAY_BE_NULL, AT(normal), "null", 0, 0, NULL},
    {"group", RULE_TEXT, MAY_BE_NULL, AT(group), "null", 0, 0, NULL},
    {"split", RULE_TEXT, MAY_BE_NULL, AT(split), "null", 0, 0, NULL},
    {"test", RULE_LIST, MAY_BE_NULL, AT(test), "null", 0, 0, NULL},
    {"window", RULE_TEXT_OR_WHOLE, MAY_BE_NULL, AT(window), "null", 1, 1 << 24, NULL},
    {"hop", RULE_TEXT_OR_WHOLE, MAY_BE_NULL, AT(hop), "null", 1, 1 << 24, NULL},
    {"step", RULE_TEXT_OR_WHOLE, MAY_BE_NULL, AT(step), "null", 1, 1 << 14, NULL},
    {"rate", RULE_WHOLE, MAY_BE_NULL, AT(rate), "null", 1000, 384000, NULL},
    {"bands", RULE_WHOLE, MAY_BE_NULL, AT(bands), "null", 4, 256, NULL},
    {"copies", RULE_WHOLE, MAY_BE_NULL, AT(copies), "null", 0, 1000, NULL},
    {"centre", RULE_FLAG, MAY_BE_AUTO, AT(centre), "false", 0, 0, NULL},
    {"spectrum", RULE_FLAG, MAY_BE_AUTO, AT(spectrum), "false", 0, 0, NULL},
    {"bins", RULE_WHOLE, MAY_BE_AUTO, AT(bins), "1", 1, MOST_BINS, NULL},
    {"sound_gain", RULE_NUMBER, MAY_BE_AUTO, AT(sound[0]), "1", 0, STRONGEST, NULL},
    {"sound_tilt", RULE_NUMBER, MAY_BE_AUTO, AT(sound[1]), "1", 0, STRONGEST, NULL},
    {"sound_pitch", RULE_NUMBER, MAY_BE_AUTO, AT(sound[2]), "1", 0, STRONGEST, NULL},
    {"sound_speed", RULE_NUMBER, MAY_BE_AUTO, AT(sound[3]), "1", 0, STRONGEST, NULL},
    {"sound_place", RULE_NUMBER, MAY_BE_AUTO, AT(sound[4]), "1", 0, STRONGEST, NULL},
    {"sound_noise", RULE_NUMBER, MAY_BE_AUTO, AT(sound[5]), "1", 0, STRONGEST, NULL},
    {"sound_masks", RULE_NUMBER, MAY_BE_AUTO, AT(sound[6]), "1", 0, STRONGEST, NULL},
    {"size", RULE_LIST, MAY_BE_NULL, AT(size), "null", 0, 0, NULL},
    {"channels", RULE_WHOLE, MAY_BE_NULL, AT(channels), "null", 1, 3, NULL},
    {"layout", RULE_TEXT, MAY_BE_NULL, AT(layout), "null", 0, 0, NULL},
    {"seed", RULE_WHOLE, MAY_BE_NULL, AT(seed), "null", 0, LARGE, NULL},
    {"ignore", RULE_LIST, MAY_BE_NULL, AT(ignore), "null", 0, 0, NULL},
    {"categorical", RULE_LIST, MAY_BE_NULL, AT(categorical), "null", 0, 0, NULL},
    {0},
};

bool data_check_choice(const char *key, json_t *value, Error *error) {
    Rule rule = *rule_find(data_rules, key + strlen("data."));
    rule.flags = 0;
    return (rule_read(&rule, value, &(DataSettings){0}, error) && view_check_value(key, value, error)) ||
           fail_at(error, "%s", key);
}

#include "run/data_settings.h"

#include "run/training.h"

#define AT(member) offsetof(DataSettings, member)
#define LARGE 0x1p53

const Rule data_rules[] = {
    {"validation", RULE_NUMBER, MAY_BE_AUTO, AT(validation), "0.1", 1e-4, 0.9, NULL},
    {"limit", RULE_WHOLE, MAY_BE_NULL | MAY_BE_AUTO, AT(limit), "null", 1, LARGE, NULL},
    {"validation_limit", RULE_WHOLE, MAY_BE_NULL | MAY_BE_AUTO, AT(validation_limit), "null", 1, LARGE, NULL},
    {"folds", RULE_WHOLE, MAY_BE_AUTO, AT(folds), "1", 1, MOST_FOLDS, NULL},
    {"task", RULE_CHOICE, MAY_BE_AUTO, AT(task), "\"classification\"", 0, 0, head_names},
    {"label", RULE_TEXT_OR_WHOLE, MAY_BE_NULL, AT(label), "null", 1, 1e5, NULL},
    {"group", RULE_TEXT, MAY_BE_NULL, AT(group), "null", 0, 0, NULL},
    {"split", RULE_TEXT, MAY_BE_NULL, AT(split), "null", 0, 0, NULL},
    {"test", RULE_LIST, MAY_BE_NULL, AT(test), "null", 0, 0, NULL},
    {"window", RULE_TEXT_OR_WHOLE, MAY_BE_NULL, AT(window), "null", 1, 1 << 24, NULL},
    {"hop", RULE_TEXT_OR_WHOLE, MAY_BE_NULL, AT(hop), "null", 1, 1 << 24, NULL},
    {"step", RULE_TEXT_OR_WHOLE, MAY_BE_NULL, AT(step), "null", 1, 1 << 14, NULL},
    {"rate", RULE_WHOLE, MAY_BE_NULL, AT(rate), "null", 1000, 384000, NULL},
    {"bands", RULE_WHOLE, MAY_BE_NULL, AT(bands), "null", 4, 256, NULL},
    {"copies", RULE_WHOLE, MAY_BE_NULL, AT(copies), "null", 0, 1000, NULL},
    {"size", RULE_LIST, MAY_BE_NULL, AT(size), "null", 0, 0, NULL},
    {"channels", RULE_WHOLE, MAY_BE_NULL, AT(channels), "null", 1, 3, NULL},
    {"layout", RULE_TEXT, MAY_BE_NULL, AT(layout), "null", 0, 0, NULL},
    {"seed", RULE_WHOLE, MAY_BE_NULL, AT(seed), "null", 0, LARGE, NULL},
    {"ignore", RULE_LIST, MAY_BE_NULL, AT(ignore), "null", 0, 0, NULL},
    {"categorical", RULE_LIST, MAY_BE_NULL, AT(categorical), "null", 0, 0, NULL},
    {0},
};

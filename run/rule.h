/* What one setting may hold, and where it lands in its struct. */
#pragma once

#include "base/json.h"

/* What null and "auto" become in a number. */
enum { UNSET = -1, AUTOMATIC = -2 };

typedef enum {
    RULE_WHOLE,         /* int64_t */
    RULE_BYTES,         /* int64_t */
    RULE_NUMBER,        /* double */
    RULE_SECONDS,       /* double */
    RULE_FLAG,          /* bool */
    RULE_CHOICE,        /* an enum: the position in `choices` */
    RULE_LIST,          /* json_t *, borrowed; NULL for null and "auto" */
    RULE_OBJECT,        /* likewise */
    RULE_TEXT,          /* const char *, borrowed; NULL for null */
    RULE_TEXT_OR_WHOLE, /* json_t *, borrowed; NULL for null */
    RULE_NAMES,         /* a text, a number or a list: json_t *, borrowed; NULL for null */
} RuleKind;

enum {
    MAY_BE_NULL = 1,
    MAY_BE_AUTO = 2, /* until it is settled, a flag is false and a choice the first */
    MAY_CHANGE = 4,  /* when a run is resumed */
};

typedef struct {
    const char *key;
    RuleKind kind;
    unsigned flags;
    size_t offset;
    /* JSON. It serves where no preset sets the key, and for runs stored before the key existed. */
    const char *fallback;
    double least, most;
    const char *const *choices;
} Rule;

/* Checks `value` and stores it in the struct at `record`. The error gives the cause without the key. */
bool rule_read(const Rule *rule, json_t *value, void *record, Error *error);
/* Rule lists end with a NULL key. */
const Rule *rule_find(const Rule *rules, const char *key);

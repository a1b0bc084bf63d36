/* A result's finished models and baselines, as rows of text for the terminal and for the page. */
#pragma once

#include "base/files.h"
#include "base/json.h"
#include "run/result.h"

enum { CHOICE_COLUMNS = 8 };

typedef struct {
    Path name;
    Label cells[CHOICE_COLUMNS - 1]; /* the unused ones are empty */
    Path remark;
} ChoiceRow;

/* Of a result, a model or a baseline, on "validation" or "test"; NaN if it has none. */
double choice_score(HeadKind head, const json_t *entry, const char *split);
/* A NULL entry gives the headings. */
typedef ChoiceRow ChoiceRowMaker(const json_t *result, const json_t *entry);
ChoiceRowMaker choice_model_row, choice_baseline_row;
/* Appends a sentence on how the best baseline compares with the winner, if there is one. */
void choice_add_verdict(Buffer *out, const json_t *result);
/* Appends both tables and that sentence, where they say more than the winner's own lines. Accepts NULL. */
void choice_add_text(Buffer *out, const json_t *result);

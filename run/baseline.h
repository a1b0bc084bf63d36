/* The classic models that a run scores beside its networks. */
#pragma once

#include "base/input_form.h"
#include "base/json.h"
#include "base/shape.h"

typedef enum {
    BASELINE_LINEAR_SVM,
    BASELINE_KNN,
    BASELINE_KMEANS,
    BASELINE_FOREST,
    BASELINE_BOOSTED_TREES,
    BASELINE_MINIROCKET,
    BASELINE_MIXTURE,
    BASELINE_COUNT
} BaselineKind;

/* A log's windows are series too. Pictures and sounds are treated alike. */
typedef enum { FOR_TABLES = 1, FOR_SERIES = 2, FOR_MEDIA = 4 } BaselineInput;

#define NO_TIME_FOR_BASELINE "it does not fit its share of the time"

/* For settings and files. It ends with NULL. */
extern const char *const baseline_names[];
/* For people. A name from a later release is its own title. */
const char *baseline_title(const char *name);
BaselineInput baseline_input(Shape shape, InputForm form);
/* Why it cannot take this input, or NULL if it can. */
const char *baseline_refusal(BaselineKind kind, BaselineInput input);

/* What `search.baselines` = "auto" means for this input. */
json_t *baselines_for(BaselineInput input);
/* Checks `search.baselines`, which may be NULL. */
bool baselines_check(const json_t *list, Error *error);
bool baselines_include(const json_t *list, BaselineKind kind);
/* Its part of the time that those in the list have together. One that refuses the input takes none from the others. */
double baselines_share(const json_t *list, BaselineKind kind, BaselineInput input);

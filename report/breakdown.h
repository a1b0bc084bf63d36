/* A test's scores in full, as tables of texts for the terminal and for the page. They take a run's result, or that of
 * an evaluation. A table is a list of rows, of which the first has the headings; it is NULL if it would be empty. */
#pragma once

#include "base/json.h"

json_t *breakdown_scores(const json_t *result);
/* The weakest come first. */
json_t *breakdown_classes(const json_t *result);
json_t *breakdown_labels(const json_t *result);
json_t *breakdown_groups(const json_t *result);
/* Appends the sentences that tell the test's outcome. `subject` starts them: "The winner". */
void breakdown_tell(Buffer *text, const json_t *result, const char *subject, const char *examples_note);

/* These two take the reference. */
void breakdown_add_text(Buffer *out, json_t *table);
void breakdown_add_html(Buffer *out, const char *heading, json_t *table, const char *caption);

/* The figures of the HTML report. Each appends nothing where there is nothing to show. */
#pragma once

#include "report/front.h"

void figure_progress(Buffer *out, const RunRecord *record);
void figure_front(Buffer *out, const RunRecord *record, SizeKind kind);
void figure_timeline(Buffer *out, const RunRecord *record);

/* Of the winner's event, and of the result. */
void figure_network(Buffer *out, const json_t *winner, HeadKind head, bool decided);
void figure_curve(Buffer *out, const json_t *winner);
void figure_tradeoff(Buffer *out, const json_t *result);
void figure_scores(Buffer *out, const json_t *result);
/* All that a result's test has to show, with those two. */
void figures_of_test(Buffer *out, const json_t *result);

void section_effects(Buffer *out, const RunRecord *record);
void section_warnings(Buffer *out, const json_t *warnings);
/* Of a finished run: the result in words, its models and baselines, and the winner's worst mistakes. */
void section_summary(Buffer *out, const RunRecord *record);
void section_models(Buffer *out, const RunRecord *record);
void section_baselines(Buffer *out, const json_t *result);
/* Appends a label or an answer as plain text. */
void mistakes_add_label(Buffer *text, const json_t *value);
/* `subject` made them, and `note` is markup that ends the caption. */
void section_mistakes(Buffer *out, const json_t *mistakes, const char *subject, const char *note);

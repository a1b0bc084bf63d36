/* The figures of the HTML report. Each appends nothing where there is nothing to show. */
#pragma once

#include "report/front.h"

void figure_progress(Buffer *out, const RunRecord *record);
void figure_front(Buffer *out, const RunRecord *record, SizeKind kind);
void figure_timeline(Buffer *out, const RunRecord *record);

/* Of the winner's event, and of the result. */
void figure_network(Buffer *out, const json_t *winner, HeadKind head, bool decided);
void figure_curve(Buffer *out, const json_t *winner);
void figure_confusion(Buffer *out, const json_t *result);
void figure_predictions(Buffer *out, const json_t *result);

void section_effects(Buffer *out, const RunRecord *record);
void section_warnings(Buffer *out, const RunRecord *record);
/* Of a finished run: the result in words, its models and baselines, and the winner's worst mistakes. */
void section_summary(Buffer *out, const RunRecord *record);
void section_models(Buffer *out, const RunRecord *record);
void section_baselines(Buffer *out, const json_t *result);
void section_mistakes(Buffer *out, const RunRecord *record);

/* What a C model of events or of anomalies has beyond its layers and its front end. Each adds nothing for other heads.
 */
#pragma once

#include "export/c_text.h"
#include "model/model.h"

/* For the header: the threshold, and then model_listen. */
void c_alarms_describe(CFile *file, const Model *model);
void c_alarms_declare(CFile *file, const Model *model);
/* For the source: before the front end, and after it. */
void c_alarms_prepare(CFile *file, const Model *model);
void c_alarms_define(CFile *file, const Model *model);

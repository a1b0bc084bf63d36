/* What nas-eval tells. Its result has the keys of a run's, and "arithmetic", "mistakes" and "warnings". */
#pragma once

#include "base/json.h"

/* Whole lines. They may hold any bytes of a user's. */
void evaluation_add_text(Buffer *out, const json_t *result);
/* One line, with no "test_" in its keys. */
void evaluation_add_json(Buffer *out, const json_t *result);
void evaluation_add_page(Buffer *out, const json_t *result, const char *model, const char *data);

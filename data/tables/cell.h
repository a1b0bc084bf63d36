/* What the text of a table's cell means. */
#pragma once

#include "base/buffer.h"

/* Empty, NA, NaN, null, ? and their like. */
bool cell_is_gap(const char *text);
/* The same, but "none" and "-" are fair names for a class. */
bool cell_is_missing_label(const char *text, bool of_regression);
/* Allows separators of thousands, a sign of percent or currency, and (12.50) or 12.50- for a negative. The number may
 * be infinite. */
bool cell_number(const char *text, bool decimal_comma, double *number);
/* Under either decimal mark. */
bool cell_is_number(const char *text);
/* Sets `key` to a text that other spellings of the value share: RED and red, 1 and 1.0, and all gaps. */
const char *cell_key(const char *text, Buffer *key);

/* Which labels in a table's cells are gaps. */
#pragma once

#include "base/json.h"
#include "data/options.h"

/* NA is North America too, where it is as common as the other classes and those are no numbers. `counts` has the rows
 * of each label, and may be NULL. Returns the key of such a word, which it tells of, or NULL. */
const char *gaps_find_class(const json_t *counts, const Notifier *notifier);
/* `class` is what that returned. */
bool gaps_include(const char *label, const char *class, const DataOptions *options);

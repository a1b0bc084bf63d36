/* The list of what a user was warned of, as result.json has it. A list may be NULL while it is empty. */
#pragma once

#include "base/json.h"

/* An entry: {"kind", "text"}. */
json_t *warning_create(WarningKind kind, const char *text);
/* WARNING_NONE for a kind that this release does not know. */
WarningKind warning_kind(const json_t *warning);

/* False if the list has it already, or is full of its kind. */
bool warnings_want(const json_t *list, const json_t *warning);
/* Appends the kind and the text of one that is wanted. The last that a kind has room for only says that there are more.
 */
void warnings_add(json_t **list, const json_t *warning);
/* The same for what a notifier is told. A plain notice is passed over. */
void warnings_hear(json_t **list, WarningKind kind, const char *line);
/* A new reference, and never NULL. */
json_t *warnings_to_json(const json_t *list);

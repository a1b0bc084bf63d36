/* A file's content in JSON or CBOR, as one kind of value. Both give NULL on an error, which has no file's name. */
#pragma once

#include "base/json.h"

/* All numbers become reals. */
json_t *json_from_content(const Buffer *content, size_t most_bytes, Error *error);

enum { MOST_CBOR_VALUES = 1 << 23 };

/* What follows the first value is passed over. Strings of bytes and numbers that are not finite become null. */
json_t *json_from_cbor(const Buffer *content, Error *error);

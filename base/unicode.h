/* Brings text to UTF-8, in place. */
#pragma once

#include "base/buffer.h"

/* Converts UTF-16, and removes a byte order mark. */
bool unicode_decode(Buffer *content, Error *error);
/* Text that is not valid UTF-8 is taken for Windows-1252. False if it is neither. */
bool unicode_from_windows(Buffer *content);

/* What the files behind include/nas/nas.h share. */
#pragma once

#pragma GCC visibility push(default)
#include <nas/nas.h>
#pragma GCC visibility pop

#include "run/config.h"

struct nas_space {
    Space space;
};

/* `out` may be NULL. */
void api_report(const Error *error, nas_error *out);
ConfigRequest api_config(const char *config, const char *const *settings, const char *folder);
/* Zeroed memory for a handle, or NULL with the error reported. */
void *api_allocate(size_t bytes, nas_error *out);

/* Text files that the build puts into the program. A list of them ends with a NULL name. */
#pragma once

#include <string.h>

typedef struct {
    const char *name, *text; /* the name has no folder or extension */
} Embedded;

/* NULL if there is none of that name. */
static inline const char *embedded_text(const Embedded *files, const char *name) {
    while (files->name && strcmp(files->name, name) != 0)
        files++;
    return files->text;
}

/* Comes before each source of the plug-in that has faults planted in it. STANDIN_FAULT names the one that is on. */
#pragma once

#include <stdlib.h>
#include <string.h>

#define PLANTED(name)                                                                         \
    __extension__({                                                                           \
        static int on = -1;                                                                   \
        on < 0 ? on = getenv("STANDIN_FAULT") && !strcmp(getenv("STANDIN_FAULT"), name) : on; \
    })

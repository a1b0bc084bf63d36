/* What a reader passed over or repaired in its files, which it counts for the warnings. */
#pragma once

#include "base/error.h"

#include <stddef.h>

typedef enum {
    REPAIR_LINES_BEFORE,
    REPAIR_UNITS_ROW,
    REPAIR_LINES_AFTER,
    REPAIR_PREFIX,
    REPAIR_CLOSING,
    REPAIR_NAMED_VALUES,
    REPAIR_CLOCK_WRAPS,
    REPAIR_CLOCK_BUNCHES,
    REPAIR_UNJOINED_ROWS,
    REPAIR_EMPTY_VALUES,
    REPAIR_SHORT_SERIES,
    REPAIR_SOUND_TAG,
    REPAIR_SOUND_SIZE,
    REPAIR_SOUND_BITS,
    REPAIR_SOUND_CHANNELS,
    REPAIR_SOUND_OFFSET,
    REPAIR_UNUSED_ALPHA,
    REPAIR_COUNT,
} RepairKind;

/* Of one file. Starts zeroed. */
typedef struct {
    size_t counts[REPAIR_COUNT];
} Repairs;

/* Of many files. Starts zeroed. */
typedef struct {
    Repairs total, files;
    const char *firsts[REPAIR_COUNT];
} RepairTally;

void repairs_add(Repairs *sum, const Repairs *more);
/* It borrows the file's name. */
void repairs_count(RepairTally *tally, const Repairs *repairs, const char *file);
/* A warning for each kind. */
void repairs_tell(const RepairTally *tally, const Notifier *notifier);
void repairs_tell_of(const Repairs *repairs, const char *file, const Notifier *notifier);

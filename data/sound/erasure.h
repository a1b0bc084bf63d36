/* Finds the changes of a sound that would erase what tells its class, as a gain does where the classes are loud and
 * soft. */
#pragma once

#include "data/reader.h"
#include "data/sound/augment.h"

typedef struct {
    Shape shape;
    const uint8_t *levels; /* of all examples */
    const int32_t *labels; /* classes, or ranges of values */
    Split train;
} Spectrograms;

/* Takes those changes from the augmenter, and says so. Without the memory to tell, it takes all. */
void erasure_avoid(SoundAugmenter *augmenter, const Spectrograms *examples, const Notifier *notifier);
/* The same for a collection's examples. */
void erasure_avoid_in(const Collection *collection, Split train, SoundAugmenter *augmenter, const Notifier *notifier);

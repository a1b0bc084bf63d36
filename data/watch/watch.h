/* The last step of loading, for a head that raises alarms: its task is completed, and its examples are made. */
#pragma once

#include "data/watch/derivation.h"

/* `*partition` is that of the examples that were read, and becomes that of all. For other heads it does nothing. The
 * caller frees `*standardizing`, to which the examples' mean and scale may come to point. */
bool watch_derive(Derivation *derivation, const DataOptions *options, const Partition **partition,
                  float **standardizing, Error *error);

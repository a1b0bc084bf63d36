/* Anomalies. Made-up faults join the training split, for a network to learn its features from, and the validation
 * split, to judge it by. The test has none. */
#pragma once

#include "data/watch/derivation.h"

enum { FAULT_KINDS = 8 };

bool faults_derive(Derivation *derivation, const DataOptions *options, Error *error);

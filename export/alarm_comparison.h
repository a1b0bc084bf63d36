/* The part of export/comparison.h that is for events and anomalies. */
#pragma once

#include "export/comparison.h"

/* Completes a comparison that has its head and its count. */
bool alarm_comparison_make(const Int8Model *int8, const Dataset *data, Split split, Comparison *comparison,
                           Error *error);
/* Up to `most` windows of a stream, in order: those of its events, and then its first others. Returns their count. */
size_t alarm_comparison_choose(const Dataset *data, Split split, size_t most, uint32_t *rows);

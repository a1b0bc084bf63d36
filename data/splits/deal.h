/* Deals examples to the splits at random, class by class. Stored runs rest on the order of its draws. */
#pragma once

#include "base/json.h"
#include "data/dataset.h"

#define TEST_SHARE 0.1

/* Where an example is to go: a SplitKind, or one of these. */
typedef uint8_t Placement;
enum { LEFT_OUT = SPLIT_COUNT, UNPLACED };

/* Orders the rows as training, validation, test, each stratified by class, and counts the three. `placed` may be NULL,
 * and has no say over splits that came with the data. */
bool deal_rows(const Dataset *examples, SplitOptions options, const Placement *placed, uint32_t *rows,
               size_t counts[SPLIT_COUNT], Error *error);
/* The same, where the test split is made of the groups in the list `tested` (data.test), and of nothing else. */
bool deal_rows_testing(const Dataset *examples, SplitOptions options, const json_t *tested, uint32_t *rows,
                       size_t counts[SPLIT_COUNT], Error *error);
/* What `options.validation` comes to. */
double deal_validation_share(const Dataset *examples, SplitOptions options);
/* How many of so many examples a share is: at least one where they can spare it, and never all. */
size_t deal_held_out(size_t count, double share);

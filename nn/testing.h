/* What is told of a finished model's predictions. */
#pragma once

#include "data/dataset.h"

/* A test's fields, as the journal has them: the head's, the worst "mistakes", the scores of the "groups", and those
 * without the leaked examples. The data's task has the model's alarm. `table` may be NULL, or gets tested.csv. */
json_t *testing_describe(const Dataset *data, Split split, const Prediction *predictions, Buffer *table, Error *error);
/* The head's fields alone. */
json_t *testing_scores(const Dataset *data, Split split, const Prediction *predictions, Error *error);
/* What becomes of the predictions, for the caller to free. */
Prediction *testing_decide(const Dataset *data, Split split, const Prediction *predictions, Error *error);

/* Writes the winner's files: model.safetensors, mistakes.json, best.json and result.json. The first two return what is
 * in the last. */
#pragma once

#include "oracle/oracle.h"

/* For models that have been tested, from cheap to dear, with the winner among them. */
json_t *deliver_models(Oracle *oracle, const Final *winner, const Final **models, size_t count, Error *error);
/* With a user's worker there is no model, and the leader wins as it is. */
json_t *deliver_leader(Oracle *oracle, Error *error);
/* Writes result.json alone, with the warnings up to now. For a caller that has added to the result. */
bool deliver_result(Oracle *oracle, json_t *result, Error *error);

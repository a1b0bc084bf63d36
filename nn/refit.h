/* A refit trains anew on the training and validation examples together. It has nothing to stop by, so it goes by how
 * the first training fared. */
#pragma once

#include "nn/trainer.h"

/* Of a whole schedule, whose rates add up to those that served the first training best. */
int64_t refit_epochs(const Training *training, const Trained *first);
/* One that has ended may replace the first training if both of these hold. `cost` is on the validation examples, which
 * it has seen. */
bool refit_is_long_enough(const Pace *pace);
bool refit_fits(const Trained *first, double cost);

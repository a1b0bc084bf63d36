/* The front end's third stage, which standardizes each channel. */
#pragma once

#include "data/dataset.h"

/* Sets a mean and a scale for each, by the `train` rows. */
bool channels_measure(const Dataset *examples, Split train, float *mean, float *scale, Error *error);

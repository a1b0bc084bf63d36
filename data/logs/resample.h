/* Brings a log to another rate, so that a window lasts as long as those of the training. */
#pragma once

#include "data/logs/recording.h"

/* `step` is the wanted time between rows, in the layout's unit. A log that is near enough to that, or has no clock,
 * stays as it is. Fails, without the place, if it is not and cannot be resampled. */
bool log_resample(LogRecording *recording, const LogLayout *layout, double step, Error *error);

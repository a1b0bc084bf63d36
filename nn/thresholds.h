/* Gives each class of a map its own threshold. */
#pragma once

#include "nn/session.h"

/* Chooses them on the fold's validation examples, for these values of the session's graph. The task's alarm gets their
 * mean, and each class's bias in the values its difference from that, so that a model has one threshold for all. */
bool thresholds_set(Session *session, const Task *task, float *values, Alarm *alarm, Error *error);

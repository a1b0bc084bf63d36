/* Replaces a trained network's last layer by a mixture (heads/mixture.h) on what that layer reads, fitted on the normal
 * training examples. */
#pragma once

#include "nn/session.h"

/* Whether the last layer reads anything that a training could change. */
bool mixture_layer_needs_training(const Graph *graph);
/* Changes the session's values and its network, and sets the alarm's components and axes. `*finite` becomes false if
 * the features are not. */
bool mixture_layer_fit(Session *session, Alarm *alarm, bool *finite, Error *error);

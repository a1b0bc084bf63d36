/* Finds a back end by name, and tries it. */
#pragma once

#include "nn/backend.h"
#include "run/settings.h"

/* `kind` is not BACKEND_AUTO. The GPU's is a plug-in, which stays loaded. */
const Backend *backend_load(BackendKind kind, Error *error);
/* Trains small networks with every op, activation and update rule for a few steps, on this GPU and on the CPU, and
 * fails if they differ. The GPU works in `precision`, or for PRECISION_AUTO in the one that it would be given. */
bool backend_probe(const Backend *backend, int device_index, Precision precision, Error *error);

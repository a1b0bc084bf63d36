/* Our trainer's side of the worker protocol. */
#pragma once

#include "nn/backend.h"

#include <stdio.h>

/* Says "ready", then answers each line of `jobs` until they end. Fails once the device is lost. */
bool serve_jobs(Device *device, FILE *jobs, FILE *answers, Error *error);

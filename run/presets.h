#pragma once

#include "base/embedded.h"

/* The files of configs/. */
extern const Embedded presets[];

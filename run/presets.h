#pragma once

#include "base/embedded.h"

/* The files of configs/, and of configs/designs/. */
extern const Embedded presets[], design_files[];

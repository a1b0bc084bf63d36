#pragma once

#include "base/embedded.h"

/* The files of configs/, and of configs/designs/. */
extern const Embedded presets[], design_files[];
/* Those of configs/format-1/, which never change: what a stored config.json lacks comes from them. */
extern const Embedded format_1_presets[];

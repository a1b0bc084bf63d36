#pragma once

#include "base/embedded.h"

/* The files of configs/, of configs/designs/ and of configs/portfolios/. */
extern const Embedded presets[], design_files[], portfolio_files[];

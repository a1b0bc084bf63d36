/* Chooses the groups of convolutions that run a band of rows at a time, as model/int8/runtime/bands.h does it. That
 * costs a little time, so steps are grouped only as far as it lowers the peak of the RAM. */
#pragma once

#include "encoding/chip_steps.h"

enum { MOST_GROUPED_UNITS = 4 };

/* Sets `lead`, `partial` and the rows of the steps that it groups. */
void bands_choose(ChipStep *steps, int count);
/* Whether the fused add that ends the units from `lead` to `runner` may overwrite its second term. */
bool bands_add_in_place(const ChipStep *steps, int lead, int runner);

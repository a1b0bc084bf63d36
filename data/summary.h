/* Tells the user what was read, and what looks wrong about it. */
#pragma once

#include "data/dataset.h"

void summary_tell(const Dataset *data, const char *format, const char *split, const Notifier *notifier);
/* Appends a line each for what was taken for the label, the clock, the channels and the groups. */
void summary_add_guesses(Buffer *out, const Dataset *data);

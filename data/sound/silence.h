/* Files that hold nothing but silence, as a microphone gives that is muted or not connected. */
#pragma once

#include "data/sound/sound_files.h"

/* Takes the labels from those that cannot be what they are labelled as, and fails if they are many. */
bool silence_leave_out(const Labelling *labelling, const DecodedSound *sounds, Error *error);

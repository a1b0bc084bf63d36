/* The files in finalists/, and whether they are still what their trainings wrote. */
#pragma once

#include "run/history.h"

/* For the "checksum" of a "final" event. */
Label finalist_checksum(const Buffer *model);
/* Reads a finalist's model into an empty buffer. If its own file is damaged or gone, model.safetensors stands in,
 * provided that it is a copy of it. Fails, with the cause, if there is no sound copy. */
bool finalist_read(const char *folder, const Final *final, Buffer *model, Error *error);
/* The same from one file. */
bool finalist_read_file(const char *path, const Final *final, Buffer *model, Error *error);
/* Whether result.json names it as the winner. */
bool finalist_is_delivered(const char *folder, const Final *final);

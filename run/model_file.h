/* A model's file as bytes, and whether they are still what was written. nn/model.h gives them their meaning. */
#pragma once

#include "base/json.h"

/* A model has the earliest format that holds it, so that earlier releases read what they can. */
enum { MODEL_FORMAT = 6, FORMAT_WITHOUT_MAPS = 5, FORMAT_WITHOUT_IMPORTS = 4, FORMAT_WITHOUT_VIEWS = 3 };

/* The first entry of a new file's metadata is "checksum" with this text, which sealing the whole file replaces. */
#define UNSEALED_CHECKSUM "0000000000000000"
void model_file_seal(Buffer *file);

/* The header, if the format is one that we read and the bytes have the checksum that they name. The tensors are the
 * last `*tensor_bytes`. Errors are ERROR_INPUT. */
json_t *model_file_header(const void *bytes, size_t size, size_t *tensor_bytes, Error *error);
/* The same of a file, which is read into an empty buffer. One without a checksum of its own is held against the journal
 * of the run folder that it lies in, if any. Errors name the path. */
json_t *model_file_read(const char *path, Buffer *file, Error *error);

/* Stands in for onnx_reader.c in a build without protobuf-c. */
#include "import/foreign.h"

bool onnx_read(const void *bytes, size_t size, const char *folder, bool keeps_front_end, Foreign *foreign,
               Error *error) {
    (void)bytes, (void)size, (void)folder, (void)keeps_front_end, (void)foreign;
    return fail(error, ERROR_INPUT, "no TFLite file, and this build was made without protobuf-c and onnx.proto");
}

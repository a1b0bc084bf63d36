/* Stands in for onnx.c in a build without protobuf-c. */
#include "export/onnx.h"

bool onnx_write(const Model *model, const char *path, Error *error) {
    (void)model, (void)path;
    return fail(error, ERROR_INPUT, "--onnx: this build was made without protobuf-c and onnx.proto");
}

/* Stands in for tflite_reader.cpp in a build without FlatBuffers. */
#include "import/foreign.h"

bool tflite_read(const void *bytes, size_t size, Foreign *foreign, Error *error) {
    (void)bytes, (void)size, (void)foreign;
    return fail(error, ERROR_INPUT,
                "a TFLite file, but this build was made without FlatBuffers, flatc or a C++ compiler");
}

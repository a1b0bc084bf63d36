/* Stands in for tflite.cpp in a build without FlatBuffers. */
#include "export/tflite/tflite.h"

Grid tflite_grid_rule(const Op *op, Grid in, Grid best) {
    (void)op, (void)in;
    return best;
}

bool tflite_write(const Quantized *quantized, const char *path, ValueForm *value_form, Buffer *remarks, Error *error) {
    (void)quantized, (void)path, (void)value_form, (void)remarks;
    return fail(error, ERROR_INPUT, "--tflite: this build was made without FlatBuffers, flatc or a C++ compiler");
}

#pragma once

#include "nn/model.h"

/* Writes the model in opset 13: floats of [batch, height, width, channels] or [batch, features] in, probabilities out.
 */
bool onnx_write(const Model *model, const char *path, Error *error);

/* What the files of the ONNX reader share. */
#pragma once

#include "import/foreign.h"
#include "onnx.pb-c.h"

/* `folder` is as for onnx_read. A tensor of a type that we cannot read stays without numbers. */
bool onnx_read_tensor(Heap *heap, const Onnx__TensorProto *given, const char *folder, ForeignTensor *tensor,
                      Error *error);
/* If the file is one that we wrote, fills in `own`, and moves the input and the output past what that stands for. */
void onnx_read_own(const Onnx__ModelProto *model, bool keeps_front_end, Foreign *foreign);

/* A transform's part of a C model: its tables, and the text that it has in common with training. */
#pragma once

#include "export/c_text.h"
#include "model/int8/inference.h"

/* After `input_channels`. The templates that start with "transformed_" follow it. */
void c_transform_define(CFile *file, const FrontEnd *front_end);

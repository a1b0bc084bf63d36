/* The front end's part of a C model: the functions that a firmware calls, up to the int8 input of the layers. */
#pragma once

#include "export/c_text.h"
#include "model/int8/inference.h"

typedef struct {
    /* For the header: the input's sizes and names, and then the functions that a firmware calls. */
    void (*describe)(CFile *file, const FrontEnd *front_end);
    void (*declare)(CFile *file, const FrontEnd *front_end);
    /* For the source, which must already have LAYERS_INPUT. */
    void (*define)(CFile *file, const Int8Model *int8);
    /* Defines `model_test_input`, near to these features if it can, and changes them to those of that input. */
    void (*add_test_input)(CFile *file, const FrontEnd *front_end, double *features);
} CFrontEnd;

/* Pictures, arrays and tables; logs; sound. */
extern const CFrontEnd c_values, c_logs, c_sound;

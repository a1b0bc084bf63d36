#include "export/c_timing.h"

#include "export/c_text.h"

bool c_timing_write(const char *folder, const char *prefix, Error *error) {
    CFile file = {.prefix = prefix};
    c_code(&file, "/* Checks and times model_predict on your board. */");
    c_template(&file, "timing");
    if (!c_file_save(&file, folder, "_timing.h", error))
        return false;
    c_code(&file, "/* A program that prints the time of one inference. Build it with -DMODEL_TIMING_MAIN. */");
    c_template(&file, "timing_main");
    return c_file_save(&file, folder, "_timing.c", error);
}

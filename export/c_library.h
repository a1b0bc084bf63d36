/* A C model as a library for Arduino, PlatformIO, ESP-IDF, Zephyr and CMake. docs/export.md describes the folder. */
#pragma once

#include "base/files.h"
#include "model/model.h"

/* Refuses a folder in which it would replace the files of another library or project. */
bool c_library_check(const char *folder, Error *error);
/* Where the files of c_files_write() and c_timing_write() go. */
Path c_library_sources(const char *folder);
/* Writes the rest: what each of those tools looks for, and the examples. */
bool c_library_write(const Model *model, const char *folder, const char *prefix, Error *error);

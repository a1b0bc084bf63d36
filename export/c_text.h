/* Pieces of the C that an export writes. */
#pragma once

#include "base/files.h"
#include "base/json.h"

/* The inside of a string literal that holds exactly this text. It is safe in a comment too. */
void c_add_literal(Buffer *out, const char *text);
/* A constant that reads back as the same float. */
Label c_float(float value);
/* Copies model/int8/runtime/NAME.h. */
void c_add_runtime(Buffer *out, const char *name);

/* Writes one file of an export. Its code is written with the prefix "model", and comes out with the user's. */
typedef struct {
    const char *prefix;
    /* What `$` and each of these names stands for in the code. `$name` is the prefix. */
    const char *predict, *answer; /* a function's name, and what it returns */
    const char *output, *result;  /* its last parameter, and the name of that */
    const char *type, *suffix;    /* of the input's numbers, and of the functions that take that type */
    Buffer out;
} CFile;

/* Never give these users' text, which they would change. */
void c_code(CFile *file, const char *format, ...) PRINTF_LIKE(2);
/* The text of export/templates/NAME.in. */
const char *c_template_text(const char *name);
/* Adds that, after an empty line. */
void c_template(CFile *file, const char *name);
/* Defines a constant array. */
void c_add_floats(CFile *file, const char *name, const float *values, int64_t count);
/* Defines a macro for the initializer of an array of these JSON strings. */
void c_add_names(CFile *file, const char *macro, const json_t *names);
/* Writes FOLDER/PREFIX+ENDING, and empties the buffer. */
bool c_file_save(CFile *file, const char *folder, const char *ending, Error *error);
bool c_file_save_as(CFile *file, const char *path, Error *error);

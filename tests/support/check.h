/* cmocka, and what our tests add to it. */
#pragma once

#include "base/files.h"
#include "encoding/feasibility.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#undef fail
#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* cmocka leaves a failed test by longjmp; the abort tells the analyzer so. */
#define require(condition, ...)    \
    do {                           \
        if (!(condition)) {        \
            fail_msg(__VA_ARGS__); \
            abort();               \
        }                          \
    } while (0)

/* These two need an `Error error` in scope. */
#define assert_ok(call) require(call, "%s", error.message)
#define assert_refused(call, words)                                                         \
    do {                                                                                    \
        require(!(call), "accepted, but expected \"%s\"", words);                           \
        require(strstr(error.message, words), "\"%s\" lacks \"%s\"", error.message, words); \
    } while (0)

#define assert_near(value, expected, tolerance)                                                                    \
    require(fabs((double)(value) - (expected)) <= (tolerance), "%.12g is not within %g of %.12g", (double)(value), \
            (double)(tolerance), (double)(expected))

/* JSON with ' for ". */
json_t *json_of(const char *text);
/* Of an architecture, or of a graph as a model stores it. */
Graph *graph_of(const char *text);
void *zeroed(size_t count, size_t item_bytes) __attribute__((returns_nonnull));

/* A fixture whose state is the path of an empty folder. */
int folder_setup(void **state);
int folder_teardown(void **state);
#define test_in_folder(name) cmocka_unit_test_setup_teardown(name, folder_setup, folder_teardown)
Path write_bytes(const char *folder, const char *name, const void *bytes, size_t size);
Path write_text(const char *folder, const char *name, const char *text);

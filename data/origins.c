#include "data/origins.h"

#include <string.h>

/* A file's examples follow each other, and share its text. */
void origins_add(Origins *origins, const char *file, const char *unit, size_t number) {
    const ExampleOrigin *last =
        origins->items.size ? (const ExampleOrigin *)(origins->items.bytes + origins->items.size) - 1 : NULL;
    ExampleOrigin origin = {.text = last ? last->text : 0, .number = number};
    if (!last || origins->texts.failed || strcmp(origins->texts.bytes + last->text, file) != 0) {
        origin.text = origins->texts.size;
        buffer_add(&origins->texts, file, strlen(file) + 1);
        buffer_add(&origins->texts, unit ? unit : "", unit ? strlen(unit) + 1 : 1);
    }
    buffer_add(&origins->items, &origin, sizeof origin);
    origins->items.failed |= origins->texts.failed;
}

Path origin_describe(const ExampleOrigin *origins, const char *texts, size_t row) {
    if (!origins)
        return path_format("example %zu", row + 1);
    const char *file = texts + origins[row].text, *unit = file + strlen(file) + 1;
    return *unit ? path_format("%s, %s %zu", file, unit, origins[row].number) : path_format("%s", file);
}

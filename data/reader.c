#include "data/reader.h"

#include "base/unicode.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void collection_free(Collection *collection) {
    Buffer *buffers[] = {&collection->values, &collection->labels, &collection->names, &collection->groups,
                         &collection->unscaled};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    json_decref(collection->recipe);
    if (collection->release)
        collection->release(collection->state);
}

bool collection_check_size(const Collection *collection, size_t count, Error *error) {
    double bytes = (double)count * (double)example_bytes(collection->shape, collection->type),
           most = (double)most_data_bytes();
    if (count > MOST_EXAMPLES || shape_size(collection->shape) > MOST_EXAMPLE_VALUES)
        return fail(error, ERROR_INPUT, "past the limits of %s examples with %s values each",
                    label_count(MOST_EXAMPLES).text, label_count(MOST_EXAMPLE_VALUES).text);
    return bytes <= most ||
           fail(error, ERROR_INPUT, "%s examples of %dx%dx%d take %s, and the limit is a third of the memory, %s",
                label_count((int64_t)count).text, collection->shape.height, collection->shape.width,
                collection->shape.channels, label_bytes(bytes).text, label_bytes(most).text);
}

typedef struct {
    const char *text;
    double number; /* NaN unless all are numbers */
    size_t row;
} Labelled;

static int compare_labels(const void *left, const void *right) {
    const Labelled *a = left, *b = right;
    return isnan(a->number) ? strcmp(a->text, b->text) : (a->number > b->number) - (a->number < b->number);
}

static void add_name(Buffer *names, const Labelled *label) {
    Buffer name = {0};
    buffer_add_text(&name,
                    label->number == floor(label->number) ? label_number(label->number + 0.0).text : label->text);
    unicode_from_windows(&name);
    text_add_printable(names, buffer_text(&name), name.size);
    buffer_add(names, "", 1);
    buffer_free(&name);
}

bool collection_label(Collection *collection, const char *const *texts, size_t count, Error *error) {
    Labelled *sorted = calloc(count + 1, sizeof *sorted);
    int32_t *labels = (int32_t *)buffer_reserve(&collection->labels, count * sizeof *labels), label = -1;
    bool ok = (sorted && labels) || fail_memory(error), numbers = collection->numeric_labels;
    for (size_t i = 0; ok && i < count; i++) {
        char *end;
        sorted[i] = (Labelled){texts[i], text_to_number(texts[i], &end), i};
        numbers &= end != texts[i] && !*end && fabs(sorted[i].number) < 0x1p53;
    }
    for (size_t i = 0; ok && !numbers && i < count; i++)
        sorted[i].number = NAN;
    if (ok)
        qsort(sorted, count, sizeof *sorted, compare_labels);
    for (size_t i = 0; ok && i < count; i++) {
        if (!i || compare_labels(&sorted[i - 1], &sorted[i]) != 0) {
            label++;
            add_name(&collection->names, &sorted[i]);
        }
        labels[sorted[i].row] = label;
    }
    if (ok)
        buffer_commit(&collection->labels, count * sizeof *labels);
    free(sorted);
    return ok;
}

SplitKind split_named(const char *name, size_t length) {
    static const char *const names[SPLIT_COUNT][3] = {
        {"train", "training"}, {"val", "valid", "validation"}, {"test", "testing"}};
    for (int split = 0; split < SPLIT_COUNT; split++)
        for (size_t i = 0; i < COUNT_OF(names[0]) && names[split][i]; i++)
            if (strlen(names[split][i]) == length && strncasecmp(names[split][i], name, length) == 0)
                return (SplitKind)split;
    return SPLIT_COUNT;
}

/* From a text for each example to a collection's labels. */
#include "base/unicode.h"
#include "data/reader.h"
#include "data/tables/cell.h"

#include <stdlib.h>
#include <string.h>

/* The squares of such values can be added up. */
#define LARGEST_VALUE 1e140

typedef struct {
    const char *text;
    double number; /* NaN unless all are numbers */
    bool by_value; /* other spellings of its number are the same label */
    size_t index;  /* among the distinct texts, as they first occur */
} Spelling;

static int compare_spellings(const void *left, const void *right) {
    const Spelling *a = left, *b = right;
    if (!isnan(a->number) && a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return a->by_value || b->by_value ? b->by_value - a->by_value : strcmp(a->text, b->text);
}

/* As programs write whole numbers: 1, +1, 1.0 or 1.000e+00. But 01 and 1E5 may be codes, and 1.10 a version. */
static bool is_plainly_whole(const char *text, double number) {
    text += *text == '-' || *text == '+';
    size_t digits = strspn(text, "0123456789");
    const char *rest = text + digits;
    if (number != floor(number) || fabs(number) >= 0x1p53 || !digits || (digits > 1 && *text == '0'))
        return false;
    return !*rest || ((*rest == '.' || *rest == ',') && !rest[1 + strspn(rest + 1, "0123456789eE+-")]);
}

static bool read_number(const Collection *collection, Spelling *spelling) {
    bool is_number = cell_number(spelling->text, collection->decimal_comma, &spelling->number);
    spelling->by_value = is_number && is_plainly_whole(spelling->text, spelling->number);
    return is_number && isfinite(spelling->number);
}

static void add_name(Buffer *names, const Spelling *label) {
    Buffer name = {0};
    bool whole = label->by_value && label->number == floor(label->number);
    buffer_add_text(&name, whole ? label_number(label->number + 0.0).text : label->text);
    unicode_from_windows(&name);
    text_add_printable(names, buffer_text(&name), name.size);
    buffer_add(names, "", 1);
    buffer_free(&name);
}

/* Sets each example's label to the index of its text. */
static bool list_spellings(const char *const *texts, size_t count, int32_t *labels, Buffer *spellings) {
    json_auto_t *indices = json_object();
    for (size_t i = 0; i < count; i++) {
        const json_t *known = json_object_get(indices, texts[i]);
        size_t index = known ? (size_t)json_integer_value(known) : json_object_size(indices);
        labels[i] = (int32_t)index;
        if (known)
            continue;
        buffer_add(spellings, &(Spelling){.text = texts[i], .index = index}, sizeof(Spelling));
        if (json_object_set_new_nocheck(indices, texts[i], json_integer((json_int_t)index)) != 0)
            return false;
    }
    return !spellings->failed;
}

static void sort_spellings(const Collection *collection, Spelling *spellings, size_t count) {
    bool numbers = collection->numeric_labels;
    for (size_t i = 0; numbers && i < count; i++)
        numbers = read_number(collection, &spellings[i]);
    for (size_t i = 0; !numbers && i < count; i++)
        spellings[i] = (Spelling){.text = spellings[i].text, .number = NAN, .index = i};
    if (count)
        qsort(spellings, count, sizeof *spellings, compare_spellings);
}

bool collection_read_value(const Collection *collection, const char *text, double *value) {
    return cell_number(text, collection->decimal_comma, value) && fabs(*value) <= LARGEST_VALUE;
}

static void note_first_word(Collection *collection, LabelTexts given) {
    size_t example = 0;
    while (example < given.count && collection_read_value(collection, given.texts[example], &(double){0}))
        example++;
    if (example < given.count)
        collection->word_place = given.place(given.context, example);
}

bool collection_label(Collection *collection, LabelTexts given, Error *error) {
    size_t count = given.count;
    note_first_word(collection, given);
    int32_t *labels = (int32_t *)buffer_reserve(&collection->labels, count * sizeof *labels), *of_index = NULL;
    Buffer list = {0};
    bool ok = labels && list_spellings(given.texts, count, labels, &list) &&
              (of_index = calloc(list.size / sizeof(Spelling) + 1, sizeof *of_index));
    if (ok) {
        Spelling *spellings = (Spelling *)list.bytes;
        size_t distinct = list.size / sizeof *spellings;
        sort_spellings(collection, spellings, distinct);
        int32_t label = -1;
        for (size_t i = 0; i < distinct; i++) {
            if (!i || compare_spellings(&spellings[i - 1], &spellings[i]) != 0) {
                label++;
                add_name(&collection->names, &spellings[i]);
            }
            of_index[spellings[i].index] = label;
        }
        for (size_t i = 0; i < count; i++)
            labels[i] = of_index[labels[i]];
        buffer_commit(&collection->labels, count * sizeof *labels);
    }
    free(of_index);
    buffer_free(&list);
    return ok || fail_memory(error);
}

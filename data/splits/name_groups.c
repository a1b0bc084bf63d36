/* A name such as ill/speaker07_take3.wav has fields. A group is one field, all up to one, or the folder. */
#include "base/hash.h"
#include "data/origins.h"
#include "data/sources/names.h"
#include "data/splits/groups.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FIELDS = 8, SAMPLED_NAMES = 256 };

typedef struct {
    const char *text;
    size_t length;
} Field;

typedef struct {
    Field fields[MOST_FIELDS];
    size_t count;
} Fields;

/* Fields part at punctuation, and if `finely` also after a number, as in spk07take3. */
static Fields fields_of(const char *file, bool finely) {
    const char *at = name_base(file), *end = at + strlen(name_stem(file).text);
    Fields found = {.count = 0};
    while ((at += strspn(at, "-_. ()[]#,+")) < end && found.count < MOST_FIELDS) {
        size_t length = 1;
        while (at + length < end && !strchr("-_. ()[]#,+", at[length]) &&
               !(finely && isdigit((unsigned char)at[length - 1]) && !isdigit((unsigned char)at[length])))
            length++;
        found.fields[found.count++] = (Field){.text = at, .length = length};
        at += length;
    }
    return found;
}

typedef struct {
    const GroupSearch *search;
    const Dataset *examples;
    bool finely;
    size_t field_count; /* of the first name */
    uint64_t *keys, *prefixes;
} Naming;

static const char *sampled_file(const Dataset *examples, size_t index) {
    return dataset_file(examples, index * examples->count / SAMPLED_NAMES);
}

/* A hash would fall into fields of any number. */
static bool have_one_form(const Dataset *examples) {
    size_t alike = 0, count = fields_of(dataset_file(examples, 0), true).count;
    for (size_t i = 0; i < SAMPLED_NAMES; i++)
        alike += fields_of(sampled_file(examples, i), true).count == count;
    return count < MOST_FIELDS && 10 * alike >= (size_t)9 * SAMPLED_NAMES;
}

/* Whether the field is the label: the same throughout each class, or a regression's value. */
static bool is_label(const Naming *naming, size_t index) {
    const Dataset *examples = naming->examples;
    const double *values = naming->search->label_values;
    size_t telling = 0;
    for (size_t i = 0; examples->count && i < SAMPLED_NAMES; i++) {
        size_t row = i * examples->count / SAMPLED_NAMES, other = hash_mix(0, i) % examples->count;
        while (examples->strata[other] != examples->strata[row])
            other = (other + 1) % examples->count;
        Field field = fields_of(dataset_file(examples, row), naming->finely).fields[index];
        const char *digits = field.text ? field.text + strcspn(field.text, "0123456789") : "";
        telling += naming->keys[row] == naming->keys[other] ||
                   (values && *digits && fabs(text_to_number(digits, NULL) - fabs(values[row])) < 1);
    }
    return 10 * telling >= (size_t)9 * SAMPLED_NAMES;
}

static bool offer(const Naming *naming, const uint64_t *keys, const char *text, size_t length, ClueKind kind) {
    Path source = path_format("the files' names show, such as \"%.*s\"", (int)length, text);
    return groups_offer(naming->search, &(GroupClue){.kind = kind}, keys, source.text);
}

static ClueKind kind_of(const char *text, size_t length) {
    return clue_kind_of_name(path_format("%.*s", (int)length, text).text) == CLUE_PERSON ? CLUE_PERSON : CLUE_NAME;
}

/* One field alone may be a take's number, so it needs more evidence than the start of a name does. */
static bool offer_field(Naming *naming, size_t index) {
    const Dataset *examples = naming->examples;
    for (size_t row = 0; row < examples->count; row++) {
        Field field = fields_of(dataset_file(examples, row), naming->finely).fields[index];
        naming->keys[row] = field.text ? hash_bytes(0, field.text, field.length) : hash_mix(1, row);
    }
    if (is_label(naming, index))
        return true;
    for (size_t row = 0; row < examples->count; row++)
        naming->prefixes[row] = hash_mix(naming->prefixes[row], naming->keys[row]);
    Fields first = fields_of(dataset_file(examples, 0), naming->finely);
    Field field = first.fields[index], before = first.fields[index - (index && isdigit((unsigned char)*field.text))];
    const char *end = field.text + field.length;
    bool of_person = kind_of(before.text, (size_t)(end - before.text)) == CLUE_PERSON;
    return offer(naming, naming->keys, before.text, (size_t)(end - before.text),
                 of_person ? CLUE_PERSON : CLUE_IDENTIFIER) &&
           (index + 1 == naming->field_count ||
            offer(naming, naming->prefixes, first.fields->text, (size_t)(end - first.fields->text), CLUE_NAME));
}

/* The folder that lies so many steps above each file. */
static bool offer_folders(const Naming *naming, int steps) {
    const Dataset *examples = naming->examples;
    Field shown = {.text = ""};
    for (size_t row = examples->count; row--;) {
        const char *file = dataset_file(examples, row), *end = name_base(file), *start = end;
        for (int step = 0; step < steps && start > file; step++)
            for (end = --start; start > file && start[-1] != '/';)
                start--;
        shown = (Field){.text = start, .length = (size_t)(end - start)};
        bool is_of_split = split_in_name(shown.text, shown.length) != SPLIT_COUNT;
        naming->keys[row] = is_of_split ? 0 : hash_bytes(0, shown.text, shown.length);
    }
    return !shown.length || offer(naming, naming->keys, shown.text, shown.length, kind_of(shown.text, shown.length));
}

bool groups_offer_names(const GroupSearch *search) {
    const Dataset *examples = search->sketcher->examples;
    if (!examples->are_files)
        return true;
    Naming naming = {.search = search,
                     .examples = examples,
                     .finely = have_one_form(examples),
                     .keys = calloc(2 * examples->count, sizeof(uint64_t))};
    naming.prefixes = naming.keys ? naming.keys + examples->count : NULL;
    naming.field_count = fields_of(dataset_file(examples, 0), naming.finely).count;
    bool ok = naming.keys && offer_folders(&naming, 1) && offer_folders(&naming, 2);
    for (size_t index = 0; ok && index < naming.field_count; index++)
        ok = offer_field(&naming, index);
    free(naming.keys);
    return ok;
}

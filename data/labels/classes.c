#include "data/labels/classes.h"

#include "base/unicode.h"
#include "data/tables/spellings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED = 5 };

/* In small letters and without padding; if `bare`, without any punctuation either. */
static const char *key_of(const char *name, bool bare, Buffer *key) {
    buffer_drop(key, key->size);
    unicode_add_lower_case(key, name + strspn(name, " \t"));
    size_t kept = 0;
    for (size_t i = 0; i < key->size; i++)
        if (!bare || isalnum((unsigned char)key->bytes[i]) || (unsigned char)key->bytes[i] > 127)
            key->bytes[kept++] = key->bytes[i];
    while (kept && isblank((unsigned char)key->bytes[kept - 1]))
        kept--;
    if (key->size)
        key->bytes[key->size = kept] = '\0';
    return buffer_text(key);
}

/* The training labels by their keys. A key that two share has null. */
static json_t *index_training_labels(const Tally *tally, bool bare, Buffer *key) {
    json_t *index = json_object();
    for (size_t label = 0; label < tally->count; label++)
        if (tally->labels[label].counts[SPLIT_TRAIN]) {
            bool shared = json_object_get(index, key_of(tally->labels[label].name, bare, key));
            json_object_set_new(index, buffer_text(key), shared ? json_null() : json_integer((json_int_t)label));
        }
    return index;
}

/* A label that only the held-out data has is a training label that it spells in another case. */
static void merge_spellings(Tally *tally, int32_t *replacements) {
    Buffer key = {0};
    json_auto_t *index = index_training_labels(tally, false, &key);
    for (LabelCount *label = tally->labels; label < tally->labels + tally->count; label++) {
        const json_t *same =
            label->counts[SPLIT_TRAIN] ? NULL : json_object_get(index, key_of(label->name, false, &key));
        if (!json_is_integer(same))
            continue;
        replacements[label - tally->labels] = (int32_t)json_integer_value(same);
        for (int split = 0; split < SPLIT_COUNT; label->counts[split++] = 0)
            tally->labels[json_integer_value(same)].counts[split] += label->counts[split];
    }
    buffer_free(&key);
}

/* Of the labels that `has` holds and `lacks` does not. Returns their examples. */
static size_t list_labels(const Tally *tally, SplitKind has, SplitKind lacks, Buffer *list) {
    size_t examples = 0, named = 0;
    for (const LabelCount *label = tally->labels; label < tally->labels + tally->count; label++) {
        if (!label->counts[has] || label->counts[lacks])
            continue;
        examples += label->counts[has];
        if (named++ < MOST_NAMED)
            buffer_printf(list, "%s\"%.60s\"", list->size ? ", " : "", label->name);
    }
    if (named > MOST_NAMED)
        buffer_printf(list, " and %zu more", named - MOST_NAMED);
    return examples;
}

static bool has_lookalike(const Tally *tally, SplitKind split) {
    Buffer key = {0};
    json_auto_t *index = index_training_labels(tally, true, &key);
    bool found = false;
    for (const LabelCount *label = tally->labels; !found && label < tally->labels + tally->count; label++) {
        if (!label->counts[split] || label->counts[SPLIT_TRAIN])
            continue;
        const json_t *like = json_object_get(index, key_of(label->name, true, &key));
        found = json_is_integer(like) && !tally->labels[json_integer_value(like)].counts[split];
    }
    buffer_free(&key);
    return found;
}

/* A rare class may well occur in the test data alone. A class that stands in for one of training's was renamed. */
static bool check_split_fits(const Tally *tally, SplitKind split, Error *error) {
    Buffer strange = {0}, absent = {0};
    size_t strangers = list_labels(tally, split, SPLIT_TRAIN, &strange), total = tally->totals[split],
           absentees = list_labels(tally, SPLIT_TRAIN, split, &absent);
    bool renamed = 20 * strangers > total && 20 * absentees > tally->totals[SPLIT_TRAIN];
    bool fits = !strangers || !(2 * strangers > total || renamed || has_lookalike(tally, split));
    if (!fits)
        error_set(error, ERROR_INPUT,
                  "the splits do not fit each other: %s of %s %s examples have labels that training lacks, %s%s%s",
                  label_count((int64_t)strangers).text, label_count((int64_t)total).text,
                  split == SPLIT_TEST ? "test" : "validation", buffer_text(&strange),
                  absentees ? ", where training has " : "", buffer_text(&absent));
    buffer_free(&strange);
    buffer_free(&absent);
    return fits;
}

static bool check_count(const Collection *collection, const Tally *tally, int classes, Error *error) {
    size_t trained_on = 0, pool = tally->totals[SPLIT_TRAIN];
    for (size_t label = 0; label < tally->count; label++)
        trained_on += tally->labels[label].counts[SPLIT_TRAIN] > 0;
    const char *hint = collection->label_name.text[0] ? "; data.label names the label column" : "";
    if (classes > MOST_DATA_CLASSES || (trained_on > 20 && trained_on > pool * 2 / 3))
        return fail(error, ERROR_INPUT,
                    "%s classes for %s training examples: the labels look like measurements or IDs. There may be up "
                    "to %s classes, and data.task=regression predicts a number%s",
                    label_count(classes).text, label_count((int64_t)pool).text, label_count(MOST_DATA_CLASSES).text,
                    hint);
    return trained_on > 1 ||
           fail(error, ERROR_INPUT, "%s; at least two classes are needed%s",
                pool ? "all training examples have the same class" : "there are no training examples with a label",
                hint);
}

void classes_warn_of_spellings(const Tally *tally, const Notifier *notifier) {
    json_auto_t *counts = tally->count <= MOST_COMPARED_SPELLINGS ? json_object() : NULL;
    size_t rows = 0;
    for (const LabelCount *label = tally->labels; counts && label < tally->labels + tally->count; label++)
        if (label_count_total(label)) {
            json_object_set_new(counts, label->name, json_integer((json_int_t)label_count_total(label)));
            rows += label_count_total(label);
        }
    spellings_warn(counts, rows, "the labels", notifier);
}

bool classes_number(Collection *collection, Tally *tally, Buffer *names, int *classes, Error *error) {
    int32_t *replacements = calloc(2 * tally->count + 1, sizeof *replacements);
    if (!replacements)
        return fail_memory(error);
    int32_t *numbers = replacements + tally->count, *labels = (int32_t *)collection->labels.bytes;
    for (size_t label = 0; label < tally->count; label++)
        replacements[label] = (int32_t)label;
    merge_spellings(tally, replacements);
    for (size_t label = 0; label < tally->count; label++)
        if (label_count_total(&tally->labels[label])) {
            numbers[label] = (*classes)++;
            buffer_add(names, tally->labels[label].name, strlen(tally->labels[label].name) + 1);
        }
    for (size_t i = 0; i < collection_count(collection); i++)
        labels[i] = numbers[replacements[labels[i]]];
    free(replacements);
    return !names->failed || fail_memory(error);
}

bool classes_check(const Collection *collection, const Tally *tally, int classes, Error *error) {
    return check_count(collection, tally, classes, error) && check_split_fits(tally, SPLIT_VALIDATION, error) &&
           check_split_fits(tally, SPLIT_TEST, error);
}

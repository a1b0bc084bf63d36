#include "data/labels/targets.h"

#include "base/numbers.h"
#include "data/labels/far.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANGES = 10, LEAST_PER_RANGE = 50, SAMPLED_VALUES = 4096 };

/* Of the training labels that are numbers. Where all are, they come in the order of their values. */
typedef struct {
    double distinct, words, singles, examples;
    double least, most;
    bool fractions;
    double first_count, last_count, most_count, ups_and_downs;
} Histogram;

static Histogram histogram_of(const Collection *collection, const Tally *tally) {
    Histogram found = {.least = INFINITY, .most = -INFINITY};
    for (const LabelCount *label = tally->labels; label < tally->labels + tally->count; label++) {
        double value, count = (double)label->counts[SPLIT_TRAIN];
        if (!count || !collection_read_value(collection, label->name, &value)) {
            found.words += count > 0;
            continue;
        }
        /* A code for "unknown" says nothing of the others. */
        if (!found.distinct && value < 0 && label_is_usual_code(value))
            continue;
        found.first_count = found.distinct++ ? found.first_count : count;
        found.singles += count == 1;
        found.examples += count;
        found.least = fmin(found.least, value);
        found.most = fmax(found.most, value);
        found.fractions |= value != floor(value);
        found.ups_and_downs += fabs(count - found.last_count);
        found.last_count = count;
        found.most_count = fmax(found.most_count, count);
    }
    return found;
}

/* Classes have many examples each, and the numbers that stand for them leave no holes and follow no curve. */
static bool looks_measured(Histogram labels, const char *name) {
    static const char *const of_counts[] = {"count", "counts",   "cnt", "num", "n",
                                            "total", "quantity", "qty", "age", NULL};
    static const char *const of_classes[] = {"class", "category", "type", "digit", "id", "code", "species", NULL};
    bool holes = labels.most - labels.least + 1 > labels.distinct;
    bool hardly_repeat = labels.distinct > 10 && 3 * labels.distinct > 2 * labels.examples;
    bool scattered = labels.distinct > 50 && 5 * labels.singles > labels.distinct;
    bool one_hill = labels.distinct >= 15 && 5 * fmax(labels.first_count, labels.last_count) < labels.most_count &&
                    labels.ups_and_downs < 3 * labels.most_count;
    /* Counts may be most often 0, and thin out to a few stragglers. */
    bool thins_out = labels.distinct >= 10 && labels.least >= 0 && 20 * labels.last_count < labels.most_count &&
                     labels.last_count <= 5 && labels.ups_and_downs < 3 * labels.most_count + labels.distinct;
    bool counts = (thins_out || (labels.distinct > 5 && text_count_words(name, of_counts))) &&
                  !text_count_words(name, of_classes);
    if (10 * labels.words > labels.distinct)
        return false;
    return labels.fractions ? hardly_repeat || labels.distinct > 20
                            : one_hill || counts || (holes && (hardly_repeat || scattered));
}

HeadKind targets_choose_head(const Collection *collection, const Tally *tally, const Notifier *notifier) {
    Histogram labels = collection->numeric_labels ? histogram_of(collection, tally) : (Histogram){0};
    bool measured = looks_measured(labels, collection->label_name.text);
    if (measured)
        notify(notifier, "data: the labels look like measurements, so this is a regression (data.task)");
    else if (labels.distinct > 2 && !labels.words)
        notify(notifier,
               "data: the labels are numbers, and are taken for classes; data.task=regression predicts them as values");
    return measured ? HEAD_REGRESSION : HEAD_CLASSIFICATION;
}

static int assign_ranges(const double *values, size_t count, size_t pool, int32_t *labels) {
    double sample[SAMPLED_VALUES], edges[MOST_RANGES];
    size_t sampled = pool < SAMPLED_VALUES ? pool : SAMPLED_VALUES;
    for (size_t i = 0; i < sampled; i++)
        sample[i] = values[i * pool / sampled];
    numbers_sort(sample, sampled);
    int ranges = (int)fmin(fmax(floor((double)pool / LEAST_PER_RANGE), 1), MOST_RANGES);
    for (int range = 1; range < ranges; range++)
        edges[range] = sample[(size_t)range * sampled / (size_t)ranges];
    for (size_t i = 0; i < count; i++)
        for (labels[i] = 0; labels[i] + 1 < ranges && values[i] >= edges[labels[i] + 1];)
            labels[i]++;
    return ranges;
}

static size_t count_values(const char *label) {
    size_t count = 1;
    for (; (label = strchr(label, *LABEL_JOINT)); label++)
        count++;
    return count;
}

/* By the reader, or a model, or data.label, or else their numbers. */
static bool name_values(Collection *collection, size_t count, const DataOptions *options, Error *error) {
    size_t wanted = options->task     ? (size_t)task_outputs(options->task)
                    : options->labels ? json_array_size(options->labels)
                                      : count;
    if (count != wanted || count < 2)
        return fail(error, ERROR_INPUT,
                    "%s%s, but an example has %zu. Several values are columns that data.label lists, in a table or in "
                    "a list of "
                    "files, or else the rows of an array",
                    options->task ? "the model gives " : "data.label or data.task asks for ",
                    wanted > 1 ? path_format("%zu values", wanted).text : "several values", count);
    Buffer *names = &collection->value_names;
    if (options->task && !names->size)
        buffer_add(names, options->task->names, task_name_bytes(options->task));
    for (size_t i = 0, are_named = names->size; !are_named && i < count; i++) {
        const char *name = json_string_value(json_array_get(options->labels, i));
        buffer_add_text(names, name ? name : path_format("value %zu", i + 1).text);
        buffer_add(names, "", 1);
    }
    return !names->failed || fail_memory(error);
}

static bool read_values(const Collection *collection, const char *label, size_t example, double *values, Error *error) {
    const Dataset *examples = &collection->examples;
    size_t count = (size_t)task_outputs(&examples->task);
    for (size_t i = 0; i < count; i++) {
        size_t length = i + 1 < count ? strcspn(label, LABEL_JOINT) : strlen(label);
        if (!collection_read_value(collection, count > 1 ? path_format("%.*s", (int)length, label).text : label,
                                   &values[i * examples->count + example]))
            return fail(error, ERROR_INPUT, "%s: the label \"%.*s\" is no number, and this is a regression (data.task)",
                        (count > 1                      ? dataset_origin(examples, example)
                         : *collection->word_place.text ? collection->word_place
                                                        : path_format("example %zu", example))
                            .text,
                        (int)fmin((double)length, 60), label);
        label += length + (label[length] != '\0');
    }
    return true;
}

double *targets_read(Collection *collection, const Tally *tally, HeadKind head, const DataOptions *options,
                     Error *error) {
    Dataset *examples = &collection->examples;
    int32_t *labels = (int32_t *)collection->labels.bytes;
    if (!tally->totals[SPLIT_TRAIN]) {
        error_set(error, ERROR_INPUT, "there are no training examples with a label");
        return NULL;
    }
    bool several = head_of(head)->least_outputs > 1;
    size_t count = several ? count_values(tally->labels[*labels].name) : 1;
    if (several && !name_values(collection, count, options, error))
        return NULL;
    examples->task = task_of(head, (int)count);
    examples->task.names = several                        ? collection->value_names.bytes
                           : *collection->label_name.text ? collection->label_name.text
                                                          : "value";
    double *values = calloc(examples->count + 1, count * sizeof *values);
    bool ok = values || fail_memory(error);
    for (size_t i = 0; ok && i < examples->count; i++)
        ok = read_values(collection, tally->labels[labels[i]].name, i, values, error);
    if (!ok) {
        free(values);
        return NULL;
    }
    examples->stratum_count = assign_ranges(values, examples->count, tally->totals[SPLIT_TRAIN], labels);
    return values;
}

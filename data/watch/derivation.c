#include "data/watch/derivation.h"

#include "data/splits/partition.h"

#include <string.h>

Derived derivation_copy(const Derivation *derivation, uint32_t source) {
    const Dataset *examples = &derivation->collection->examples;
    return (Derived){.source = source,
                     .start = dataset_start(examples, source),
                     .target = examples->targets[source],
                     .number = examples->origins ? examples->origins[source].number : 0};
}

Derived derivation_move(const Derivation *derivation, uint32_t source, Random *random) {
    const Collection *collection = derivation->collection;
    Derived derived = derivation_copy(derivation, source);
    Leeway leeway = collection->leeways.size ? ((const Leeway *)collection->leeways.bytes)[source] : (Leeway){0};
    uint64_t step = (uint64_t)collection->examples.shape.channels;
    derived.start += random_below(random, (uint64_t)leeway.back + 1 + leeway.ahead) * step;
    derived.start -= leeway.back * step;
    return derived;
}

uint32_t derivation_add(Derivation *derivation, Derived derived) {
    const Dataset *examples = &derivation->collection->examples;
    const Partition *read = derivation->read;
    uint32_t source = derived.source;
    buffer_add(&derivation->starts, &derived.start, sizeof derived.start);
    buffer_add(&derivation->targets, &derived.target, sizeof derived.target);
    buffer_add(&derivation->marks, &derived.marks, sizeof derived.marks);
    buffer_add(&derivation->strata, &examples->strata[source], sizeof *examples->strata);
    buffer_add(&derivation->leaked, &read->leaked[source], sizeof *read->leaked);
    if (examples->origins)
        buffer_add(&derivation->origins, &(ExampleOrigin){examples->origins[source].text, derived.number},
                   sizeof(ExampleOrigin));
    if (read->groups)
        buffer_add(&derivation->groups, &read->groups[source], sizeof *read->groups);
    if (examples->group_numbers)
        buffer_add(&derivation->group_numbers, &examples->group_numbers[source], sizeof *examples->group_numbers);
    return (uint32_t)derivation->count++;
}

void derivation_start(Derivation *derivation, const Partition *read) {
    derivation->read = read;
    for (uint32_t row = 0; row < derivation->collection->examples.count; row++)
        derivation_add(derivation, derivation_copy(derivation, row));
}

void derivation_put(Derivation *derivation, SplitKind split, uint32_t row) {
    buffer_add(&derivation->splits[split], &row, sizeof row);
}

void *derivation_add_values(Derivation *derivation, uint64_t *start) {
    Buffer *values = &derivation->collection->values;
    Dataset *examples = &derivation->collection->examples;
    size_t bytes = example_bytes(examples->shape, examples->type);
    values->size = examples->value_count * value_size(examples->type); /* floats have taken the place of doubles */
    void *room = buffer_reserve(values, bytes);
    if (!room)
        return NULL;
    buffer_commit(values, bytes);
    *start = examples->value_count;
    examples->value_count += (size_t)shape_size(examples->shape);
    examples->values = values->bytes;
    return room;
}

enum { BUFFERS = 12 };

static Buffer *buffer_of(Derivation *d, size_t index) {
    Buffer *buffers[BUFFERS] = {&d->starts,        &d->targets, &d->strata, &d->marks, &d->origins,   &d->groups,
                                &d->group_numbers, &d->leaked,  &d->rows,   d->splits, d->splits + 1, d->splits + 2};
    return buffers[index];
}

bool derivation_finish(Derivation *derivation, bool has_marks, Error *error) {
    Dataset *examples = &derivation->collection->examples;
    Partition *partition = &derivation->partition;
    size_t counts[SPLIT_COUNT];
    for (int split = 0; split < SPLIT_COUNT; split++) {
        counts[split] = derivation->splits[split].size / sizeof(uint32_t);
        buffer_add(&derivation->rows, buffer_text(&derivation->splits[split]), derivation->splits[split].size);
    }
    /* A data set has room for each example in its splits, and copies all of that. */
    bool ok = buffer_reserve(&derivation->rows, derivation->count * sizeof(uint32_t)) &&
              !derivation->collection->values.failed;
    for (size_t i = 0; i < BUFFERS; i++)
        ok &= !buffer_of(derivation, i)->failed;
    if (!ok)
        return fail_memory(error);
    if (derivation->count > MOST_EXAMPLES)
        return fail(error, ERROR_INPUT, "past the limit of %s windows; set a longer data.hop",
                    label_count(MOST_EXAMPLES).text);
    memset(derivation->rows.bytes + derivation->rows.size, 0, derivation->count * sizeof(uint32_t));
    *partition = *derivation->read;
    partition->rows = (uint32_t *)derivation->rows.bytes;
    partition->groups = (uint64_t *)derivation->groups.bytes;
    partition->leaked = (bool *)derivation->leaked.bytes;
    partition_cut(partition, counts);
    examples->read_count = examples->count;
    memcpy(examples->read_splits, derivation->read->splits, sizeof examples->read_splits);
    examples->count = derivation->count;
    examples->starts = (const uint64_t *)derivation->starts.bytes;
    examples->targets = (const float *)derivation->targets.bytes;
    examples->strata = (const int32_t *)derivation->strata.bytes;
    examples->marks = has_marks ? (const uint8_t *)derivation->marks.bytes : NULL;
    examples->origins = (const ExampleOrigin *)derivation->origins.bytes;
    examples->groups = partition->groups;
    examples->group_numbers = (const uint32_t *)derivation->group_numbers.bytes;
    return true;
}

void derivation_free(Derivation *derivation) {
    for (size_t i = 0; i < BUFFERS; i++)
        buffer_free(buffer_of(derivation, i));
}

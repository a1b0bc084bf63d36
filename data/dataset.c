#include "data/dataset.h"

#include "base/machine.h"
#include "data/splits/deal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The start of the shared memory. It never leaves the machine or outlives the run. */
typedef struct {
    Shape shape;
    ValueType type;
    HeadKind head;
    int classes, copies;
    SplitManner manner;
    bool grouped, overlapping, has_targets, validation_is_given, split_is_own, is_new_to_earlier_weights;
    TargetScale target;
    size_t count, value_count, split_counts[SPLIT_COUNT], name_bytes, recipe_bytes, origin_text_bytes;
    uint64_t fingerprint;
    double validation_share;
} Header;

typedef struct {
    size_t labels, targets, starts, groups, leaked, rows, mean, scale, names, recipe, origins, origin_texts, values,
        end;
} Layout;

static size_t advance(size_t *end, size_t bytes) {
    size_t start = (*end + 63) / 64 * 64;
    *end = start + bytes;
    return start;
}

static Layout lay_out(const Header *header) {
    Layout at = {.end = sizeof *header};
    size_t rows = header->count * (1 + (size_t)header->copies);
    at.labels = advance(&at.end, rows * sizeof(int32_t));
    at.targets = advance(&at.end, header->has_targets ? rows * sizeof(float) : 0);
    at.starts = advance(&at.end, header->overlapping ? rows * sizeof(uint64_t) : 0);
    at.groups = advance(&at.end, header->grouped ? header->count * sizeof(uint64_t) : 0);
    at.leaked = advance(&at.end, header->count * sizeof(bool));
    at.rows = advance(&at.end, header->count * sizeof(uint32_t));
    at.mean = advance(&at.end, (size_t)header->shape.channels * sizeof(float));
    at.scale = advance(&at.end, (size_t)header->shape.channels * sizeof(float));
    at.names = advance(&at.end, header->name_bytes);
    at.recipe = advance(&at.end, header->recipe_bytes + 1);
    at.origins = advance(&at.end, header->origin_text_bytes ? header->count * sizeof(ExampleOrigin) : 0);
    at.origin_texts = advance(&at.end, header->origin_text_bytes);
    at.values = advance(&at.end, header->value_count * value_size(header->type));
    return at;
}

static void point_into(Dataset *dataset) {
    const Header *header = dataset->memory;
    const char *memory = dataset->memory;
    Layout at = lay_out(header);
    dataset->shape = header->shape;
    dataset->type = header->type;
    dataset->head = header->head;
    dataset->validation_is_given = header->validation_is_given;
    dataset->classes = header->classes;
    dataset->count = header->count;
    dataset->copies = header->copies;
    dataset->fingerprint = header->fingerprint;
    dataset->validation_share = header->validation_share;
    dataset->values = memory + at.values;
    dataset->labels = (const int32_t *)(memory + at.labels);
    dataset->value_count = header->value_count;
    dataset->starts = header->overlapping ? (const uint64_t *)(memory + at.starts) : NULL;
    dataset->targets = header->has_targets ? (const float *)(memory + at.targets) : NULL;
    dataset->target = header->target;
    dataset->groups = header->grouped ? (const uint64_t *)(memory + at.groups) : NULL;
    dataset->leaked = (const bool *)(memory + at.leaked);
    dataset->manner = header->manner;
    dataset->split_is_own = header->split_is_own;
    dataset->is_new_to_earlier_weights = header->is_new_to_earlier_weights;
    dataset->mean = (const float *)(memory + at.mean);
    dataset->scale = (const float *)(memory + at.scale);
    dataset->class_names = memory + at.names;
    dataset->recipe = memory + at.recipe;
    dataset->origins = header->origin_text_bytes ? (const ExampleOrigin *)(memory + at.origins) : NULL;
    dataset->origin_texts = memory + at.origin_texts;
    const uint32_t *rows = (const uint32_t *)(memory + at.rows);
    for (int split = 0; split < SPLIT_COUNT; rows += header->split_counts[split++])
        dataset->splits[split] = (Split){rows, header->split_counts[split]};
}

/* A split is shuffled, so its small examples would each wait for the memory. */
static void prefetch_example(const Examples *examples, Split split, size_t index) {
    enum { AHEAD = 16 };
    if (index + AHEAD < split.count)
        __builtin_prefetch((const char *)examples->values +
                           examples_start(examples, split.rows[index + AHEAD]) * value_size(examples->type));
}

/* Sums are kept per position in the example, which vectorizes, and around `origin`, which keeps them exact. */
static void add_example(const Examples *examples, uint32_t row, const double *origin, double *sums, double *squares) {
    size_t size = (size_t)shape_size(examples->shape), start = examples_start(examples, row);
    for (size_t i = 0; i < size; i++) {
        double value = examples->type == VALUES_BYTE ? (double)((const uint8_t *)examples->values)[start + i]
                                                     : (double)((const float *)examples->values)[start + i];
        sums[i] += value - origin[i];
        squares[i] += (value - origin[i]) * (value - origin[i]);
    }
}

/* A rare value, such as a flag that is set once in a thousand rows, lies tens of deviations out. All channels share one
 * grid in int8, so it would cost the others their resolution. */
static void limit_deviations(const Examples *examples, Split train, const float *mean, float *scale) {
    size_t size = (size_t)shape_size(examples->shape), channels = (size_t)examples->shape.channels;
    for (size_t i = 0; i < train.count; i++) {
        prefetch_example(examples, train, i);
        const float *values = (const float *)examples->values + examples_start(examples, train.rows[i]);
        for (const float *end = values + size; values < end; values += channels)
            for (size_t channel = 0; channel < channels; channel++)
                if (fabsf(values[channel] - mean[channel]) * scale[channel] > examples->most_deviations)
                    scale[channel] = (float)examples->most_deviations / fabsf(values[channel] - mean[channel]);
    }
}

static bool measure_channels(const Examples *examples, Split train, float *mean, float *scale, Error *error) {
    size_t size = (size_t)shape_size(examples->shape), channels = (size_t)examples->shape.channels;
    double *origin = calloc(3 * size, sizeof(double));
    if (!origin)
        return fail_memory(error);
    double *sums = origin + size, *squares = sums + size, count = (double)train.count * (double)size / (double)channels;
    for (size_t i = 0; examples->type == VALUES_FLOAT && i < size; i++)
        origin[i] = ((const float *)examples->values)[examples_start(examples, train.rows[0]) + i % channels];
    for (size_t i = 0; i < train.count; i++) {
        prefetch_example(examples, train, i);
        add_example(examples, train.rows[i], origin, sums, squares);
    }
    for (size_t channel = 0; channel < channels; channel++) {
        double sum = 0, square = 0;
        for (size_t i = channel; i < size; i += channels) {
            sum += sums[i];
            square += squares[i];
        }
        double variance = square / count - (sum / count) * (sum / count);
        bool scaled = !examples->unscaled || !examples->unscaled[channel];
        mean[channel] = scaled ? (float)(origin[channel] + sum / count) : 0;
        scale[channel] = scaled && variance > 1e-30 ? (float)(1 / sqrt(variance)) : 1;
    }
    free(origin);
    if (examples->most_deviations)
        limit_deviations(examples, train, mean, scale);
    return true;
}

static uint64_t fingerprint_of(const Examples *examples) {
    Shape shape = examples->shape;
    int64_t facts[] = {shape.height, shape.width,       shape.channels,
                       shape.flat,   examples->classes, (int64_t)examples->test_count};
    uint64_t hash = hash_bytes(hash_bytes(0, facts, sizeof facts), examples->labels, examples->count * sizeof(int32_t));
    if (examples->validation_count)
        hash = hash_mix(hash, examples->validation_count);
    const Partition *partition = examples->partition;
    for (int split = 0; partition && partition->is_own && split < SPLIT_COUNT; split++)
        hash = hash_bytes(hash, partition->splits[split].rows, partition->splits[split].count * sizeof(uint32_t));
    if (examples->groups)
        hash = hash_bytes(hash, examples->groups, examples->count * sizeof(uint64_t));
    if (examples->starts)
        hash = hash_bytes(hash, examples->starts, examples->count * sizeof(uint64_t));
    if (examples->targets)
        hash = hash_bytes(hash_bytes(hash, &examples->target, sizeof examples->target), examples->targets,
                          examples->count * sizeof(float));
    return hash_bytes(hash, examples->values, examples_value_count(examples) * value_size(examples->type));
}

static void make_copies(const Examples *examples, uint64_t seed, char *values) {
    Augmentation augmentation = examples->augmentation;
    size_t bytes = example_bytes(examples->shape, examples->type),
           end = examples->count * (1 + (size_t)augmentation.copies);
#pragma omp parallel for schedule(dynamic, 256) num_threads(machine_core_count()) if (augmentation.copies)
    for (size_t row = examples->count; row < end; row++) {
        Random random = random_start(hash_mix(seed, row), "copy");
        if (!examples->interrupted || !*examples->interrupted)
            augmentation.make(augmentation.context, values + row % examples->count * bytes, &random,
                              values + row * bytes);
    }
}

/* Fills in the starts of the examples and of their copies. */
static void move_copies(const Examples *examples, uint64_t seed, uint64_t *starts) {
    size_t copies = (size_t)examples->augmentation.copies, step = (size_t)examples->shape.channels;
    Random random = random_start(seed, "copy");
    memcpy(starts, examples->starts, examples->count * sizeof *starts);
    for (size_t row = examples->count; row < examples->count * (1 + copies); row++) {
        size_t example = row % examples->count;
        Leeway leeway = examples->augmentation.leeways[example];
        size_t place = random_below(&random, (uint64_t)leeway.back + 1 + leeway.ahead);
        starts[row] = starts[example] + place * step - leeway.back * step;
    }
}

static bool fill_splits(char *memory, Header *header, const Examples *examples, SplitOptions options, Error *error) {
    const Partition *partition = examples->partition;
    const uint64_t *groups = partition ? partition->groups : examples->groups;
    Layout at = lay_out(header);
    uint32_t *rows = (uint32_t *)(memory + at.rows);
    header->validation_share = deal_validation_share(examples, options);
    if (groups)
        memcpy(memory + at.groups, groups, header->count * sizeof *groups);
    if (!partition)
        return deal_rows(examples, options, NULL, rows, header->split_counts, error);
    for (size_t split = 0; split < SPLIT_COUNT; rows += header->split_counts[split++]) {
        header->split_counts[split] = partition->splits[split].count;
        memcpy(rows, partition->splits[split].rows, header->split_counts[split] * sizeof *rows);
    }
    memcpy(memory + at.leaked, partition->leaked, header->count * sizeof(bool));
    header->manner = partition->manner;
    header->split_is_own = partition->is_own;
    header->is_new_to_earlier_weights = partition->is_new_to_earlier_weights;
    return true;
}

static bool fill(char *memory, Header header, const Examples *examples, SplitOptions options, Error *error) {
    Layout at = lay_out(&header);
    if (!fill_splits(memory, &header, examples, options, error))
        return false;
    header.fingerprint = fingerprint_of(examples);
    memcpy(memory, &header, sizeof header);
    for (size_t row = 0; row <= (size_t)header.copies * header.count; row += header.count) {
        memcpy(memory + at.labels + row * sizeof(int32_t), examples->labels, header.count * sizeof(int32_t));
        if (examples->targets)
            memcpy(memory + at.targets + row * sizeof(float), examples->targets, header.count * sizeof(float));
    }
    memcpy(memory + at.names, examples->class_names, header.name_bytes);
    if (examples->origins && examples->origin_texts) {
        memcpy(memory + at.origins, examples->origins, header.count * sizeof(ExampleOrigin));
        memcpy(memory + at.origin_texts, examples->origin_texts, header.origin_text_bytes);
    }
    if (examples->recipe)
        memcpy(memory + at.recipe, examples->recipe, header.recipe_bytes);
    memcpy(memory + at.values, examples->values, examples_value_count(examples) * value_size(header.type));
    if (examples->starts)
        move_copies(examples, options.seed, (uint64_t *)(memory + at.starts));
    else
        make_copies(examples, options.seed, memory + at.values);
    if (examples->interrupted && *examples->interrupted)
        return fail(error, ERROR_INTERRUPTED, "interrupted");
    Split train = {.rows = (const uint32_t *)(memory + at.rows), .count = header.split_counts[SPLIT_TRAIN]};
    if (!examples->mean)
        return measure_channels(examples, train, (float *)(memory + at.mean), (float *)(memory + at.scale), error);
    memcpy(memory + at.mean, examples->mean, (size_t)header.shape.channels * sizeof(float));
    memcpy(memory + at.scale, examples->scale, (size_t)header.shape.channels * sizeof(float));
    return true;
}

bool dataset_create(const Examples *examples, SplitOptions options, Dataset *dataset, Error *error) {
    Header header = {.shape = examples->shape,
                     .type = examples->type,
                     .head = examples->targets ? HEAD_REGRESSION : HEAD_CLASSIFICATION,
                     .classes = examples->classes,
                     .grouped = examples->partition ? examples->partition->groups != NULL : examples->groups != NULL,
                     .overlapping = examples->starts != NULL,
                     .has_targets = examples->targets != NULL,
                     .validation_is_given = examples->validation_count > 0,
                     .target = examples->target,
                     .count = examples->count,
                     .origin_text_bytes = examples->origin_text_bytes,
                     .copies = examples->augmentation.copies,
                     .value_count = examples_value_count(examples)};
    header.value_count *= header.overlapping ? 1 : 1 + (size_t)header.copies;
    for (int i = 0; i < examples->classes; i++)
        header.name_bytes += strlen(examples->class_names + header.name_bytes) + 1;
    header.recipe_bytes = examples->recipe ? strlen(examples->recipe) : 0;
    size_t bytes = lay_out(&header).end;
    int descriptor = memfd_create("nas-data", MFD_CLOEXEC);
    void *memory = MAP_FAILED;
    if (descriptor >= 0 && ftruncate(descriptor, (off_t)bytes) == 0)
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, descriptor, 0);
    bool ok = memory != MAP_FAILED ? fill(memory, header, examples, options, error)
                                   : fail_errno(error, ERROR_FAILED, "cannot hold %zu bytes of data", bytes);
    if (memory != MAP_FAILED)
        munmap(memory, bytes);
    if (ok)
        return dataset_map(descriptor, dataset, error);
    if (descriptor >= 0)
        close(descriptor);
    return false;
}

bool dataset_map(int descriptor, Dataset *dataset, Error *error) {
    off_t bytes = lseek(descriptor, 0, SEEK_END);
    void *memory =
        bytes < (off_t)sizeof(Header) ? MAP_FAILED : mmap(NULL, (size_t)bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED) {
        error_set_errno(error, ERROR_FAILED, "cannot map the shared data");
        close(descriptor);
        return false;
    }
    *dataset = (Dataset){.descriptor = descriptor, .memory = memory, .memory_bytes = (size_t)bytes};
    point_into(dataset);
    return true;
}

bool dataset_of_noise(Shape shape, ValueType type, int classes, size_t count, Dataset *dataset, Error *error) {
    void *values = calloc(count, example_bytes(shape, type));
    int32_t *labels = calloc(count, sizeof *labels);
    char *names = calloc((size_t)classes, 1);
    float *targets = calloc(count, sizeof *targets);
    bool ok = (values && labels && names && targets) || fail_memory(error);
    Random random = random_start(1, "noise");
    for (size_t i = 0; ok && i < count * (size_t)shape_size(shape); i++)
        if (type == VALUES_BYTE)
            ((uint8_t *)values)[i] = (uint8_t)random_bits(&random);
        else
            ((float *)values)[i] = (float)(10 * random_uniform(&random) - 3);
    for (size_t i = 0; ok && i < count; i++)
        labels[i] = i < 2 ? 0 : (int32_t)random_below(&random, (uint64_t)classes);
    for (size_t i = 0; ok && classes == 1 && i < count; i++)
        targets[i] = (float)(4 * random_uniform(&random) - 2);
    Examples examples = {.shape = shape,
                         .type = type,
                         .classes = classes,
                         .count = count,
                         .test_count = 1,
                         .values = values,
                         .labels = labels,
                         .targets = classes == 1 ? targets : NULL,
                         .target.unit = classes == 1,
                         .class_names = names};
    ok = ok && dataset_create(&examples, (SplitOptions){.validation = 0.1, .seed = 1}, dataset, error);
    free(values);
    free(labels);
    free(names);
    free(targets);
    return ok;
}

size_t dataset_count_leaked(const Dataset *data, SplitKind split) {
    size_t count = 0;
    for (size_t i = 0; i < data->splits[split].count; i++)
        count += data->leaked[data->splits[split].rows[i]];
    return count;
}

void dataset_free(Dataset *dataset) {
    if (dataset->memory) {
        munmap((void *)dataset->memory, dataset->memory_bytes);
        close(dataset->descriptor);
    }
    *dataset = (Dataset){0};
}

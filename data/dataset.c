#include "data/dataset.h"

#include "base/machine.h"
#include "data/channels.h"
#include "data/splits/deal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The arrays of a data set, by where it points to them. */
#define AT(member) offsetof(Dataset, member)
static const size_t pointers[] = {AT(values),  AT(starts),        AT(targets),        AT(strata),
                                  AT(groups),  AT(leaked),        AT(splits[0].rows), AT(mean),
                                  AT(scale),   AT(task.names),    AT(task.scales),    AT(recipe),
                                  AT(origins), AT(origin_texts),  AT(copier),         AT(read_splits[0].rows),
                                  AT(marks),   AT(group_numbers), AT(group_names)};
enum { ARRAYS = COUNT_OF(pointers) };

/* The start of the shared memory, which never leaves the machine or outlives the run. The arrays follow. */
typedef struct {
    Dataset data;
    size_t offsets[ARRAYS + 1]; /* 0 for one that is not there; the last is the end */
} Header;

static void **pointer_to(Dataset *data, size_t array) {
    return (void **)((char *)data + pointers[array]);
}

/* In the order of `pointers`, for so many rows. */
static void measure_arrays(const Dataset *data, size_t rows, size_t bytes[ARRAYS]) {
    size_t channels = (size_t)data->shape.channels, count = data->count;
    size_t sizes[] = {
        (data->starts ? data->value_count : rows * (size_t)shape_size(data->shape)) * value_size(data->type),
        data->starts ? rows * sizeof *data->starts : 0,
        rows * task_target_size(&data->task) * sizeof *data->targets,
        count * sizeof *data->strata,
        data->groups ? count * sizeof *data->groups : 0,
        count * sizeof *data->leaked,
        count * sizeof(uint32_t),
        channels * sizeof *data->mean,
        channels * sizeof *data->scale,
        task_name_bytes(&data->task),
        data->task.scales ? (size_t)data->task.shape.channels * sizeof(TargetScale) : 0,
        data->recipe ? strlen(data->recipe) + 1 : 0,
        data->origins ? count * sizeof *data->origins : 0,
        data->origin_text_bytes,
        data->copier_bytes,
        (data->read_splits[0].count + data->read_splits[1].count + data->read_splits[2].count) * sizeof(uint32_t),
        data->marks ? count : 0,
        data->group_numbers ? count * sizeof *data->group_numbers : 0,
        data->group_name_bytes};
    _Static_assert(COUNT_OF(sizes) == ARRAYS, "one for each pointer");
    memcpy(bytes, sizes, sizeof sizes);
}

static Dataset point_into(const Header *header) {
    Dataset data = header->data;
    for (size_t i = 0; i < ARRAYS; i++)
        *pointer_to(&data, i) = header->offsets[i] ? (char *)header + header->offsets[i] : NULL;
    for (int split = SPLIT_VALIDATION; split < SPLIT_COUNT; split++)
        data.splits[split].rows = data.splits[split - 1].rows + data.splits[split - 1].count;
    for (int split = SPLIT_VALIDATION; data.read_count && split < SPLIT_COUNT; split++)
        data.read_splits[split].rows = data.read_splits[split - 1].rows + data.read_splits[split - 1].count;
    data.unscaled = NULL;
    return data;
}

/* Stored runs know their data by it. Values count as one class. */
static bool take_fingerprint(const Dataset *examples, const Partition *partition, uint64_t *fingerprint) {
    Shape shape = examples->shape;
    size_t count = examples->count;
    bool has_classes = head_of(examples->task.head)->has_classes;
    int32_t *zeros = calloc(has_classes ? 1 : count + 1, sizeof *zeros);
    if (!zeros)
        return false;
    int64_t facts[] = {shape.height,
                       shape.width,
                       shape.channels,
                       shape.flat,
                       task_outputs(&examples->task),
                       (int64_t)examples->test_count};
    uint64_t hash =
        hash_bytes(hash_bytes(0, facts, sizeof facts), has_classes ? examples->strata : zeros, count * sizeof *zeros);
    free(zeros);
    if (examples->validation_count)
        hash = hash_mix(hash, examples->validation_count);
    for (int split = 0; partition && partition->is_own && split < SPLIT_COUNT; split++)
        hash = hash_bytes(hash, partition->splits[split].rows, partition->splits[split].count * sizeof(uint32_t));
    if (examples->groups)
        hash = hash_bytes(hash, examples->groups, count * sizeof(uint64_t));
    if (examples->starts)
        hash = hash_bytes(hash, examples->starts, count * sizeof(uint64_t));
    if (examples->task.scales)
        hash = hash_bytes(hash, examples->task.scales, (size_t)examples->task.shape.channels * sizeof(TargetScale));
    if (!has_classes)
        hash = hash_bytes(hash, examples->targets, count * task_target_size(&examples->task) * sizeof(float));
    size_t bytes[ARRAYS];
    measure_arrays(examples, count, bytes);
    *fingerprint = hash_bytes(hash, examples->values, *bytes);
    return true;
}

static void make_copies(const Dataset *data, const Sharing *sharing) {
    Augmentation augmentation = sharing->augmentation;
    size_t bytes = example_bytes(data->shape, data->type);
    char *values = (char *)data->values;
#pragma omp parallel for schedule(dynamic, 256) num_threads(machine_core_count()) if (augmentation.copies)
    for (size_t row = data->count; row < dataset_row_count(data); row++) {
        Random random = dataset_copy_random(data, row);
        if (!sharing->interrupted || !*sharing->interrupted)
            augmentation.make(augmentation.context, values + row % data->count * bytes, &random, values + row * bytes);
    }
}

static void move_copies(const Dataset *data, const Sharing *sharing) {
    size_t step = (size_t)data->shape.channels;
    uint64_t *starts = (uint64_t *)data->starts;
    Random random = random_start(sharing->split.seed, "copy");
    for (size_t row = data->count; row < dataset_row_count(data); row++) {
        size_t example = row % data->count;
        Leeway leeway = sharing->augmentation.leeways[example];
        size_t place = random_below(&random, (uint64_t)leeway.back + 1 + leeway.ahead);
        starts[row] = starts[example] + place * step - leeway.back * step;
    }
}

/* `source` is the header's data set, and points to what there is of the arrays. */
static bool fill(Header *header, Dataset source, const Sharing *sharing, Error *error) {
    size_t bytes[ARRAYS], counts[SPLIT_COUNT] = {0},
                          target_bytes = source.count * task_target_size(&source.task) * sizeof(float);
    measure_arrays(&source, source.count, bytes);
    Dataset data = point_into(header);
    for (size_t i = 0; i < ARRAYS; i++)
        if (*pointer_to(&source, i) && bytes[i])
            memcpy(*pointer_to(&data, i), *pointer_to(&source, i), bytes[i]);
    if (!sharing->partition && !deal_rows(&source, sharing->split, NULL, (uint32_t *)data.splits->rows, counts, error))
        return false;
    for (int split = 0; !sharing->partition && split < SPLIT_COUNT; split++)
        data.splits[split].count = header->data.splits[split].count = counts[split];
    for (size_t copy = 1; copy <= (size_t)data.copies; copy++)
        memcpy((char *)data.targets + copy * target_bytes, data.targets, target_bytes);
    (data.starts ? move_copies : make_copies)(&data, sharing);
    if (sharing->interrupted && *sharing->interrupted)
        return fail(error, ERROR_INTERRUPTED, "interrupted");
    return source.mean ||
           channels_measure(&source, data.splits[SPLIT_TRAIN], (float *)data.mean, (float *)data.scale, error);
}

static Header lay_out(const Dataset *examples, const Sharing *sharing) {
    const Partition *partition = sharing->partition;
    Header header = {.data = *examples};
    Dataset *data = &header.data;
    data->copies = sharing->augmentation.copies;
    data->copier = sharing->augmentation.context;
    data->copier_bytes = sharing->augmentation.context_bytes;
    data->copy_seed = sharing->split.seed;
    data->validation_share = deal_validation_share(examples, sharing->split);
    if (partition) {
        memcpy(data->splits, partition->splits, sizeof data->splits);
        data->groups = partition->groups;
        data->leaked = partition->leaked;
        data->manner = partition->manner;
        data->split_is_own = partition->is_own;
        data->is_new_to_earlier_weights = partition->is_new_to_earlier_weights;
    }
    size_t bytes[ARRAYS], end = sizeof header;
    measure_arrays(data, dataset_row_count(data), bytes);
    data->value_count = *bytes / value_size(data->type);
    for (size_t i = 0; i < ARRAYS; i++) {
        header.offsets[i] = bytes[i] ? (end + 63) / 64 * 64 : 0;
        end = bytes[i] ? header.offsets[i] + bytes[i] : end;
    }
    header.offsets[ARRAYS] = end;
    return header;
}

bool dataset_share(const Dataset *examples, const Sharing *sharing, Dataset *dataset, Error *error) {
    Header header = lay_out(examples, sharing);
    if (!take_fingerprint(examples, sharing->partition, &header.data.fingerprint))
        return fail_memory(error);
    size_t bytes = header.offsets[ARRAYS];
    int descriptor = memfd_create("nas-data", MFD_CLOEXEC);
    void *memory = MAP_FAILED;
    if (descriptor >= 0 && ftruncate(descriptor, (off_t)bytes) == 0)
        memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, descriptor, 0);
    bool ok = memory != MAP_FAILED ? fill(memcpy(memory, &header, sizeof header), header.data, sharing, error)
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
    *dataset = point_into(memory);
    dataset->descriptor = descriptor;
    dataset->memory = memory;
    dataset->memory_bytes = (size_t)bytes;
    return true;
}

enum { NOISE_OBJECTS = 6 };

static void draw_boxes(Random *random, size_t classes, BoxList *list) {
    *list = (BoxList){.count = (float)random_below(random, NOISE_OBJECTS + 1), .tallest = 0.5f};
    for (int i = 0; i < (int)list->count; i++) {
        Box *box = (Box *)BOXES_OF(list) + i;
        box->kind = (float)random_below(random, classes);
        box->x = (float)random_uniform(random);
        box->y = ((float)i + (float)random_uniform(random)) / list->count;
        box->width = list->tallest * (float)random_uniform(random);
        box->height = list->tallest * (float)random_uniform(random);
    }
}

bool dataset_of_noise(Shape shape, ValueType type, Task task, size_t count, Dataset *dataset, Error *error) {
    const Head *head = head_of(task.head);
    task.most_objects = head_gives_map(task.head) ? NOISE_OBJECTS : 0;
    size_t outputs = (size_t)task_outputs(&task), target_size = task_target_size(&task);
    void *values = calloc(count, example_bytes(shape, type));
    int32_t *strata = calloc(count, sizeof *strata);
    char *names = calloc(outputs, 1);
    float *targets = calloc(count, target_size * sizeof *targets);
    TargetScale *scales = calloc(outputs, sizeof *scales);
    bool ok = (values && strata && names && targets && scales) || fail_memory(error);
    Random random = random_start(1, "noise");
    for (size_t i = 0; ok && i < count * (size_t)shape_size(shape); i++)
        if (type == VALUES_BYTE)
            ((uint8_t *)values)[i] = (uint8_t)random_bits(&random);
        else
            ((float *)values)[i] = (float)(10 * random_uniform(&random) - 3);
    for (size_t i = 2; ok && i < count; i++)
        targets[i] = (float)(strata[i] = (int32_t)random_below(&random, head->has_classes ? outputs : 1));
    for (size_t i = 0; ok && !head->has_classes && i < count * target_size; i++)
        targets[i] = (float)(4 * random_uniform(&random) - 2);
    for (size_t i = 0; ok && task.most_objects && i < count; i++)
        draw_boxes(&random, outputs, (BoxList *)(targets + i * target_size));
    for (size_t i = 0; ok && i < outputs; i++)
        scales[i].unit = 1;
    task.names = names;
    task.scales = head_gives_values(task.head) ? scales : NULL;
    Dataset examples = {.shape = shape,
                        .type = type,
                        .count = count,
                        .values = values,
                        .task = task,
                        .targets = targets,
                        .strata = strata,
                        .stratum_count = head->has_classes ? (int)outputs : 1,
                        .test_count = 1};
    ok = ok && dataset_share(&examples, &(Sharing){.split = {.validation = 0.1, .seed = 1}}, dataset, error);
    free(values);
    free(strata);
    free(names);
    free(targets);
    free(scales);
    return ok;
}

size_t dataset_count_leaked(const Dataset *data, SplitKind split) {
    size_t count = 0;
    for (size_t i = 0; i < data->splits[split].count; i++)
        count += data->leaked[data->splits[split].rows[i]];
    return count;
}

Split dataset_normal_rows(const Dataset *data, uint32_t *rows, size_t room) {
    Split train = data->splits[SPLIT_TRAIN], normal = {.rows = rows};
    for (size_t i = 0; i < train.count && normal.count < room; i++)
        if (!data->targets[train.rows[i]])
            rows[normal.count++] = train.rows[i];
    return normal;
}

Dataset dataset_borrow(const Dataset *dataset) {
    Dataset borrowed = *dataset;
    borrowed.memory = borrowed.own = borrowed.source = NULL;
    return borrowed;
}

void *dataset_derive(Dataset *dataset, size_t bytes, Error *error) {
    Dataset *source = malloc(sizeof *source);
    void *own = source ? malloc(bytes + 1) : NULL;
    if (!own) {
        free(source);
        (void)fail_memory(error);
        return NULL;
    }
    *source = *dataset;
    *dataset = dataset_borrow(source);
    dataset->source = source;
    return dataset->own = own;
}

void dataset_free(Dataset *dataset) {
    if (dataset->source)
        dataset_free(dataset->source);
    free(dataset->source);
    free(dataset->own);
    if (dataset->memory) {
        munmap((void *)dataset->memory, dataset->memory_bytes);
        close(dataset->descriptor);
    }
    *dataset = (Dataset){0};
}

#include "data/preparation.h"

#include "data/labels/classes.h"
#include "data/labels/far.h"
#include "data/labels/targets.h"
#include "data/pictures/picture.h"
#include "data/splits/follow.h"
#include "data/splits/latest.h"
#include "data/summary.h"
#include "data/watch/normal.h"
#include "data/watch/streams.h"
#include "data/watch/watch.h"

#include <stdlib.h>
#include <string.h>

/* A new model keeps the scale of an earlier one's labels while it is within this factor of theirs. */
#define MOST_TARGET_DRIFT 4

/* `data.size` and `data.channels` hold for pictures in any format. */
static bool resize_all(Collection *collection, const DataOptions *options, Error *error) {
    Shape from = collection->examples.shape,
          to = {options->height ? options->height : from.height, options->width ? options->width : from.width,
                options->channels ? options->channels : from.channels, from.flat};
    if (shape_equal(from, to) || (collection->is_sized && options->may_enlarge))
        return true;
    if (!examples_are_pictures(from, collection->examples.type))
        return fail(error, ERROR_INPUT,
                    "its examples cannot be brought to %dx%dx%d: only pictures, of bytes with 1 or 3 channels, can",
                    to.height, to.width, to.channels);
    size_t count = collection_count(collection), bytes = (size_t)shape_size(to);
    collection->examples.shape = to;
    Buffer values = {0};
    bool ok = collection_check_size(collection, count, error) &&
              (buffer_reserve(&values, count * bytes) || fail_memory(error));
    for (size_t i = 0; ok && i < count; i++) {
        Picture picture = {.shape = from, .pixels = (uint8_t *)collection->values.bytes + i * (size_t)shape_size(from)};
        ok = picture_fit(&picture, to, (uint8_t *)values.bytes + i * bytes, error);
        buffer_commit(&values, bytes);
    }
    buffer_free(&collection->values);
    collection->values = values;
    return ok;
}

static bool check_model_input(const Collection *collection, const FrontEnd *front_end, Error *error) {
    Shape found = collection->examples.shape, wanted = front_end->shape;
    if (front_end->kind == FRONT_END_SOUND && !json_object_get(collection->recipe, "sound"))
        return fail(error, ERROR_INPUT, "no sounds here, and the model was trained on them");
    if (!shape_equal(found, wanted))
        return fail(error, ERROR_INPUT, "examples of %dx%dx%d, but the model takes %dx%dx%d", found.height, found.width,
                    found.channels, wanted.height, wanted.width, wanted.channels);
    return (collection->examples.type == VALUES_BYTE) == (front_end->type == VALUES_BYTE) ||
           fail(error, ERROR_INPUT, "its values are %s, and those of the model's data were not",
                collection->examples.type == VALUES_BYTE ? "bytes" : "floats");
}

/* The front end's second stage. It is added to the description. */
static bool scale_values(Collection *collection, Split train, const DataOptions *options, json_t *description,
                         Error *error) {
    const FrontEnd *given = options->front_end;
    Dataset *examples = &collection->examples;
    if (examples->type == VALUES_BYTE)
        return true;
    size_t channels = (size_t)examples->shape.channels;
    Scaling *scalings = given ? calloc(channels, sizeof *scalings) : scalings_fit(examples, train);
    if (!scalings)
        return fail_memory(error);
    json_auto_t *list = json_array();
    for (size_t i = 0; i < channels; i++) {
        scalings[i] = given ? given->scalings[i] : scalings[i];
        json_array_append_new(list, scaling_to_json(&scalings[i]));
    }
    scalings_apply(scalings, examples, collection->values.bytes);
    free(scalings);
    examples->type = VALUES_FLOAT;
    return json_object_set(description, "scaling", list) == 0 || fail_memory(error);
}

/* What a load works on, between the reader and the data set. */
typedef struct {
    Collection *collection;
    Dataset *examples; /* the collection's */
    Kinship kinship;
    Partition partition;
    Buffer class_names;
    double *label_values; /* where the head has no classes: see targets_read */
    TargetScale *scales;
    float *targets;
    json_t *taken_normal; /* see normal_merge */
    Derivation derivation;
    float *standardizing;
} Loading;

/* They are one stratum. What looks for kin among pictures takes the counts of their objects for their labels. */
static bool take_targets(Loading *loading, Error *error) {
    Dataset *examples = loading->examples;
    examples->targets = (const float *)loading->collection->targets.bytes;
    examples->stratum_count = 1;
    loading->label_values = calloc(examples->count + 1, sizeof(double));
    for (size_t row = 0; loading->label_values && row < examples->count; row++)
        loading->label_values[row] = examples->targets[row * task_target_size(&examples->task)];
    return loading->label_values || fail_memory(error);
}

/* Values get ranges for their strata. */
static bool read_labels(Loading *loading, const DataOptions *options, Error *error) {
    Collection *collection = loading->collection;
    Dataset *examples = loading->examples;
    if (collection->targets.size)
        return take_targets(loading, error);
    if (data_options_want_boxes(options))
        return fail(error, ERROR_INPUT, "objects are learnt from files of pictures with boxes, and not from arrays");
    Watch watch = data_options_watch(options);
    if (watch != WATCH_NOTHING && !normal_merge(collection, options, &loading->taken_normal, error))
        return false;
    if (watch == WATCH_NORMALITY) {
        examples->stratum_count = 2;
        examples->task = task_of(options->head, 1);
        examples->task.names = "score";
        return true;
    }
    Tally tally;
    if (!tally_labels(collection, &tally, error))
        return false;
    HeadKind head =
        options->head != HEAD_COUNT ? options->head : targets_choose_head(collection, &tally, options->notifier);
    bool ok;
    if (head_of(head)->has_classes) {
        ok = classes_number(collection, &tally, &loading->class_names, &examples->stratum_count, error) &&
             (options->is_unsplit || classes_check(collection, &tally, examples->stratum_count, error));
        classes_warn_of_spellings(&tally, options->notifier);
        examples->task = task_of(head, examples->stratum_count);
        examples->task.names = loading->class_names.bytes;
    } else {
        ok = (loading->label_values = targets_read(collection, &tally, head, options, error)) != NULL;
    }
    free(tally.labels);
    return ok;
}

static bool encode(Loading *loading, const DataOptions *options, Error *error) {
    Collection *collection = loading->collection;
    Dataset *examples = loading->examples;
    if ((collection->encode && !collection->encode(collection, loading->partition.splits[SPLIT_TRAIN], error)) ||
        !resize_all(collection, options, error) ||
        (options->front_end && !check_model_input(collection, options->front_end, error)))
        return false;
    examples->values = collection->values.bytes;
    examples->starts = (const uint64_t *)collection->starts.bytes;
    examples->value_count = collection->values.size / value_size(collection->examples.type);
    examples->unscaled = (const bool *)collection->unscaled.bytes;
    return true;
}

/* A model that leans on a row's group, or on the time at which each class was recorded, is of no use on new rows. */
static bool set_aside_telltales(Loading *loading, const DataOptions *options, bool uses_groups) {
    Collection *collection = loading->collection;
    const GroupClue *clue = uses_groups ? loading->kinship.groups.clue : NULL;
    bool drops_clock = loading->kinship.order.clock_tells_class && options->rule != SPLIT_RULE_RANDOM;
    if (options->front_end || !collection->set_aside)
        return false;
    if (clue)
        collection->set_aside(collection, clue->column);
    if (drops_clock) {
        collection->set_aside(collection, collection->clock_column);
        notify_warning(options->notifier, WARNING_LEAK,
                       "column \"%s\" is dropped, since each class has a time of its own, which would give the label "
                       "away; data.split=random keeps it",
                       collection->clock_name);
    }
    return clue || drops_clock;
}

static bool leave_out_far_labels(Loading *loading, const DataOptions *options, Error *error) {
    const Dataset *examples = loading->examples;
    bool ok = true;
    for (size_t at = 0; ok && at < (size_t)task_outputs(&examples->task); at++) {
        const double *values = loading->label_values + at * examples->count;
        Reach reach;
        if (!far_labels_find(values, examples->count, &reach))
            return fail_memory(error);
        if (!far_labels_tell(examples, values, reach, options->notifier))
            continue;
        Placement *placed = partition_placements(&loading->partition, examples->count);
        for (size_t row = 0; placed && row < examples->count; row++)
            placed[row] = label_is_far(reach, values[row]) ? LEFT_OUT : placed[row];
        ok = placed ? partition_move(&loading->partition, placed, error) : fail_memory(error);
        free(placed);
    }
    return ok;
}

static Splitting splitting_of(const Loading *loading, const DataOptions *options) {
    return (Splitting){.options = options,
                       .collection = loading->collection,
                       .examples = loading->examples,
                       .kinship = &loading->kinship,
                       .has_classes = !loading->label_values};
}

static bool keep_unsplit(Loading *loading, const DataOptions *options, Error *error) {
    size_t count = loading->examples->count;
    Partition *partition = &loading->partition;
    partition->rows = calloc(count + 1, sizeof *partition->rows);
    partition->leaked = calloc(count + 1, sizeof *partition->leaked);
    if (!partition->rows || !partition->leaked)
        return fail_memory(error);
    size_t first = options->keeps_to_test && loading->examples->test_count ? count - loading->examples->test_count : 0;
    count -= first;
    for (uint32_t row = 0; row < count; row++)
        partition->rows[row] = (uint32_t)first + row;
    if (!options->keeps_to_test)
        random_shuffle(&(Random){0}, partition->rows, count);
    partition_cut(partition, (size_t[SPLIT_COUNT]){count});
    partition->is_own = true;
    return (count || fail(error, ERROR_INPUT, "there are no examples with a label")) && encode(loading, options, error);
}

static bool place_streams(Loading *loading, const DataOptions *options, Error *error) {
    Placement *placed = partition_placements(&loading->partition, loading->examples->count);
    if (placed)
        streams_place(loading->collection, options, placed);
    bool ok = placed ? partition_move(&loading->partition, placed, error) : fail_memory(error);
    free(placed);
    return ok;
}

/* The split goes by the features, and a table's features by the split. So a first one is dealt for them, which most
 * tables keep. */
static bool split(Loading *loading, const DataOptions *options, Error *error) {
    Collection *collection = loading->collection;
    Dataset *examples = loading->examples;
    Partition *partition = &loading->partition;
    Splitting splitting = splitting_of(loading, options);
    bool uses_groups;
    if ((collection->encode && !partition_deal(examples, options, partition, error)) ||
        !encode(loading, options, error))
        return false;
    size_t first = partition->splits[SPLIT_TRAIN].count;
    if (!kinship_find(collection, examples, loading->label_values, options, &loading->kinship, error) ||
        !partition_choose(&splitting, partition, &uses_groups, error) ||
        (head_gives_values(examples->task.head) && !leave_out_far_labels(loading, options, error)) ||
        (collection->streams && !place_streams(loading, options, error)) ||
        (options->exact && !options->earlier && !follow_exactly(options->exact, examples->count, partition, error)))
        return false;
    bool changed =
        set_aside_telltales(loading, options, uses_groups) ||
        (!options->front_end && (partition->is_own || options->exact || partition->splits[SPLIT_TRAIN].count != first));
    return !changed || !collection->encode || encode(loading, options, error);
}

static bool follow_earlier_split(Loading *loading, const DataOptions *options, Error *error) {
    Splitting splitting = splitting_of(loading, options);
    return follow_record(&splitting, &loading->partition, error) &&
           (!options->exact || follow_exactly(options->exact, loading->examples->count, &loading->partition, error));
}

/* Once the split stands. */
static bool finish(Loading *loading, Error *error) {
    Collection *collection = loading->collection;
    size_t count = loading->examples->count;
    if (collection->leeways.size) {
        Placement *placed = partition_placements(&loading->partition, count);
        if (!placed)
            return fail_memory(error);
        overlaps_limit_leeways((const Extent *)collection->extents.bytes, count, placed,
                               (Leeway *)collection->leeways.bytes);
        free(placed);
    }
    if (collection->finish)
        collection->finish(collection, loading->partition.splits[SPLIT_TRAIN]);
    return kinship_mark_leaks(&loading->kinship, loading->examples, &loading->partition, error);
}

static bool fit_scale(Loading *loading, const DataOptions *options, Error *error) {
    Task *task = &loading->examples->task;
    Split train = loading->partition.splits[SPLIT_TRAIN];
    const TargetScale *given = options->task ? options->task->scales : NULL;
    size_t count = (size_t)task_outputs(task);
    task->scales = given;
    if (!head_gives_values(task->head) || (given && !options->adapts))
        return true;
    if (!(task->scales = loading->scales = calloc(count, sizeof *given)))
        return fail_memory(error);
    for (size_t at = 0; at < count; at++) {
        TargetScale *own = &loading->scales[at];
        if (!head_of(task_of_value(task, (int)at).head)
                 ->fit(loading->label_values + at * loading->examples->count, train.rows, train.count, own, error))
            return count > 1 && fail_at(error, "\"%.60s\"", task_name(task, (int)at));
        if (given && fmax(given[at].unit / own->unit,
                          hypot(own->unit, own->origin - given[at].origin) / given[at].unit) <= MOST_TARGET_DRIFT)
            *own = given[at];
    }
    return true;
}

/* Data that a model is tried on may lack some of its classes, which keep their numbers. */
static bool number_as_model(Loading *loading, const Task *model, double *numbers, Error *error) {
    Task *task = &loading->examples->task;
    json_auto_t *own = task_names_to_json(task);
    json_auto_t *index = json_object();
    const char *name = model->names;
    for (int i = 0; i < task_outputs(model); i++, name += strlen(name) + 1)
        json_object_set_new(index, name, json_integer(i));
    for (size_t i = 0; i < json_array_size(own); i++) {
        const json_t *number = json_object_get(index, json_string_value(json_array_get(own, i)));
        if (!number)
            return fail(error, ERROR_INPUT, "its classes differ, as %s is none of the model's",
                        label_json(json_array_get(own, i)).text);
        numbers[i] = json_number_value(number);
    }
    *task = *model;
    return true;
}

static bool read_targets(Loading *loading, const DataOptions *options, Error *error) {
    Dataset *examples = loading->examples;
    if (examples->targets)
        return true;
    size_t size = task_target_size(&examples->task);
    double *numbers = calloc((size_t)examples->stratum_count + 1, sizeof *numbers);
    examples->targets = loading->targets = calloc(examples->count + 1, size * sizeof(float));
    bool ok = numbers && loading->targets ? fit_scale(loading, options, error) : fail_memory(error);
    for (int i = 0; ok && i < examples->stratum_count; i++)
        numbers[i] = i;
    if (ok && options->task && !options->adapts && !loading->label_values &&
        data_options_watch(options) != WATCH_NORMALITY)
        ok = number_as_model(loading, options->task, numbers, error);
    for (size_t at = 0; ok && at < size; at++) {
        Task task = loading->label_values ? task_of_value(&examples->task, (int)at) : examples->task;
        for (size_t row = 0; row < examples->count; row++)
            head_of(task.head)->read_targets(&task,
                                             loading->label_values ? loading->label_values[at * examples->count + row]
                                                                   : numbers[examples->strata[row]],
                                             loading->targets + row * size + at);
    }
    free(numbers);
    return ok;
}

/* Fits the front end on the training split, and takes all examples through it. */
static bool create(Loading *loading, const DataOptions *options, Dataset *dataset, Error *error) {
    Collection *collection = loading->collection;
    Dataset *examples = loading->examples;
    json_auto_t *description =
        json_pack("{so}", "data", data_options_describe(options, deal_validation_share(examples, options->split)));
    json_object_update(description, collection->recipe);
    json_object_set(json_object_get(description, "data"), "normal", loading->taken_normal);
    if (!read_targets(loading, options, error) ||
        !scale_values(collection, loading->partition.splits[SPLIT_TRAIN], options, description, error) ||
        (options->earlier && !follow_earlier_split(loading, options, error)) ||
        (!options->is_unsplit && !finish(loading, error)))
        return false;
    if (options->front_end && !options->adapts) {
        examples->mean = options->front_end->mean;
        examples->scale = options->front_end->scale;
    }
    Sharing sharing = {
        .split = options->split, .partition = &loading->partition, .interrupted = options->notifier->interrupted};
    if (!group_names_settle(&collection->group_names, options, sharing.partition, collection->extents.size, examples,
                            error) ||
        !watch_derive(&loading->derivation, options, &sharing.partition, &loading->standardizing, error))
        return false;
    sharing.augmentation = examples->read_count ? (Augmentation){0} : collection->augmentation;
    Buffer text = {0};
    json_write(&text, description);
    examples->recipe = text.bytes;
    bool ok = text.failed ? fail_memory(error) : dataset_share(examples, &sharing, dataset, error);
    buffer_free(&text);
    return ok;
}

static Dataset *examples_of(Collection *collection) {
    Dataset *examples = &collection->examples;
    examples->count = collection_count(collection);
    examples->strata = (const int32_t *)collection->labels.bytes;
    examples->groups = (const uint64_t *)collection->groups.bytes;
    examples->origins = (const ExampleOrigin *)collection->origins.items.bytes;
    examples->origin_texts = collection->origins.texts.bytes;
    examples->origin_text_bytes = collection->origins.texts.size;
    return examples;
}

bool collection_prepare(Collection *collection, const DataOptions *options, const char *format, Dataset *dataset,
                        Error *error) {
    if (collection->values.failed || collection->labels.failed || collection->names.failed ||
        collection->groups.failed || collection->origins.items.failed || collection->times.failed ||
        collection->extents.failed)
        return fail_memory(error);
    if (options->group && !collection->groups.size)
        return fail(error, ERROR_INPUT, "data.group is set, but this format has no groups");
    Loading loading = {
        .collection = collection, .examples = examples_of(collection), .derivation.collection = collection};
    Progress progress = progress_start(options->notifier);
    bool ok = read_labels(&loading, options, error) &&
              (options->is_unsplit ? keep_unsplit : split)(&loading, options, error) &&
              progress_tell(&progress, "preparing the examples", 0.5, error) &&
              create(&loading, options, dataset, error);
    if (ok && options->notifier->say)
        summary_tell(dataset, format, loading.partition.line.text, options->notifier);
    kinship_free(&loading.kinship);
    partition_free(&loading.partition);
    buffer_free(&loading.class_names);
    free(loading.label_values);
    free(loading.scales);
    free(loading.targets);
    json_decref(loading.taken_normal);
    derivation_free(&loading.derivation);
    free(loading.standardizing);
    return ok;
}

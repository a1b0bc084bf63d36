#include "data/views/stages.h"

#include "data/channels.h"
#include "data/pictures/picture.h"
#include "data/sound/augment.h"
#include "data/sources/source.h"
#include "data/views/knots.h"

#include <stdlib.h>
#include <string.h>

/* The windows of a log share their values, and transformed ones do not. */
#define MOST_TRANSFORMED_COPY_BYTES 64e6

void *stage_derive(Dataset *data, Shape shape, int copies, size_t rows, uint64_t **starts, Error *error) {
    size_t start_bytes = starts ? data->count * (1 + (size_t)copies) * sizeof **starts : 0;
    double bytes = (double)rows * (double)example_bytes(shape, data->type);
    if (bytes > (double)most_data_bytes()) {
        error_set(error, ERROR_MEMORY, "a view of %s takes %s, and the limit is a third of the memory",
                  label_shape(shape).text, label_bytes(bytes).text);
        return NULL;
    }
    char *room = dataset_derive(data, start_bytes + (size_t)bytes, error);
    if (!room)
        return NULL;
    data->shape = shape;
    data->copies = copies;
    data->starts = starts ? *starts = (uint64_t *)room : NULL;
    if (rows) {
        data->values = room + start_bytes;
        data->value_count = rows * (size_t)shape_size(shape);
    }
    return room + start_bytes;
}

bool stage_standardize(Dataset *data, const bool *flags, Error *error) {
    size_t channels = (size_t)data->shape.channels;
    float *mean = dataset_derive(data, 2 * channels * sizeof(float), error);
    if (!mean)
        return false;
    Dataset measured = *data;
    measured.unscaled = flags;
    data->mean = mean;
    data->scale = mean + channels;
    return channels_measure(&measured, data->splits[SPLIT_TRAIN], mean, mean + channels, error);
}

static int copies_for(const Viewing *viewing, const Dataset *data) {
    return viewing->needs.copies < data->copies ? viewing->needs.copies : data->copies;
}

bool stage_resize_pictures(const Viewing *viewing, Dataset *data, Error *error) {
    const Dataset from = *data;
    Shape shape = viewing->view.shape;
    uint8_t *pixels = stage_derive(data, shape, 0, data->count, NULL, error);
    bool ok = pixels != NULL;
    for (size_t row = 0; ok && row < from.count; row++)
        ok = picture_fit(&(Picture){.shape = from.shape, .pixels = (uint8_t *)dataset_example(&from, row)}, shape,
                         pixels + dataset_start(data, row), error);
    return ok;
}

/* Unless the user chose the hop, a prediction passes over no row. */
bool stage_shorten_windows(const Viewing *viewing, Dataset *data, Error *error) {
    const Dataset from = *data;
    Shape shape = viewing->view.shape;
    uint64_t *starts;
    if (!stage_derive(data, shape, copies_for(viewing, data), 0, &starts, error))
        return false;
    for (size_t row = 0; row < dataset_row_count(data); row++)
        starts[row] = dataset_start(&from, row) + (size_t)(shape_size(from.shape) - shape_size(shape));
    if (viewing->loaded.hop > shape.width && !json_object_get(json_object_get(viewing->description, "data"), "hop"))
        json_object_set_new(json_object_get(viewing->description, "log"), "hop", json_integer(shape.width));
    return true;
}

/* The copies that are not needed are the example itself. */
static void copy_sounds(const Dataset *data, Split copied, const SoundAugmenter *augmenter, uint64_t *starts) {
    size_t size = (size_t)shape_size(data->shape), next = data->count * size;
    uint8_t *levels = (uint8_t *)data->values;
    for (size_t row = 0; row < dataset_row_count(data); row++)
        starts[row] = row % data->count * size;
    for (size_t copy = 1; copy <= (size_t)data->copies; copy++)
        for (size_t i = 0; i < copied.count; i++, next += size) {
            size_t row = copy * data->count + copied.rows[i];
            Random random = dataset_copy_random(data, row);
            sound_augment(augmenter, levels + starts[row], &random, levels + next);
            starts[row] = next;
        }
}

bool stage_coarsen_sound(const Viewing *viewing, Dataset *data, Error *error) {
    const Dataset from = *data;
    const SoundFormat *fine = &viewing->loaded.sound;
    View view = viewing->view;
    SoundFormat coarse = sound_format_coarsen(fine, view.step ? view.step : fine->step, view.shape.channels);
    if (!sound_format_check(&coarse, error))
        return false;
    json_object_set_new(viewing->description, "sound", sound_format_to_json(&coarse));
    int copies = from.copier ? copies_for(viewing, data) : 0;
    /* The validation split follows the training split. */
    Split copied = from.splits[SPLIT_TRAIN];
    copied.count = viewing->needs.examples && viewing->needs.examples < copied.count
                       ? viewing->needs.examples
                       : copied.count + from.splits[SPLIT_VALIDATION].count;
    uint64_t *starts;
    uint8_t *levels =
        stage_derive(data, view.shape, copies, from.count + (size_t)copies * copied.count, &starts, error);
    if (!levels)
        return false;
    Coarsening coarsening = coarsening_start(fine, &coarse);
    for (size_t row = 0; row < from.count; row++)
        coarsen_frames(&coarsening, dataset_example(&from, row), (size_t)from.shape.width,
                       levels + row * (size_t)shape_size(view.shape));
    SoundAugmenter *augmenter = copies ? sound_augmenter_view(from.copier, &coarsening, view.extra_strength) : NULL;
    if (copies && !augmenter)
        return fail_memory(error);
    copy_sounds(data, copied, augmenter, starts);
    sound_augmenter_free(augmenter);
    return true;
}

static json_t *fit_transform(const Viewing *viewing, const Dataset *data) {
    if (viewing->fitted)
        return json_incref(json_object_get(viewing->fitted->description, "transform"));
    json_t *fitted = front_end_standardizing(data);
    if (viewing->view.transform.bins)
        json_object_set_new(fitted, "knots", knots_fit(data, viewing->view.transform.bins));
    return fitted;
}

static bool transform_rows(const Viewing *viewing, const Transformer *transformer, Dataset *data, Error *error) {
    const Dataset from = *data;
    double layer_bytes = (double)from.count * (double)example_bytes(transformer->input, VALUES_FLOAT);
    int copies = (int)fmin(copies_for(viewing, data), MOST_TRANSFORMED_COPY_BYTES / layer_bytes);
    float *values = stage_derive(data, transformer->input, copies, from.count * (1 + (size_t)copies), NULL, error);
    if (!values)
        return false;
    data->untransformed = data->source;
    float *room = calloc(transformer_room(transformer), sizeof *room);
    for (size_t row = 0; room && row < dataset_row_count(data); row++)
        transformer_apply(transformer, dataset_example(&from, row), room, values + dataset_start(data, row));
    bool ok = room || fail_memory(error);
    free(room);
    return ok;
}

/* A feature that was left as it is stays so. */
static bool standardize_transformed(const Transformer *transformer, Dataset *data, Error *error) {
    bool *flags = calloc((size_t)transformer->input.channels, sizeof *flags);
    for (int c = 0, at = 0; flags && transformer->kind.bins && c < transformer->features.channels; c++) {
        flags[at] = !transformer->is_binned[c] && transformer->mean[c] == 0 && transformer->scale[c] == 1;
        at += transformer->is_binned[c] ? transformer->kind.bins : 1;
    }
    bool ok = flags ? stage_standardize(data, flags, error) : fail_memory(error);
    free(flags);
    return ok;
}

bool stage_transform(const Viewing *viewing, Dataset *data, Error *error) {
    json_auto_t *fitted = fit_transform(viewing, data);
    Transformer transformer;
    bool ok = transformer_read(fitted, viewing->view, &transformer, error) &&
              (json_object_set(viewing->description, "transform", fitted) == 0 || fail_memory(error)) &&
              transform_rows(viewing, &transformer, data, error) &&
              (viewing->fitted || standardize_transformed(&transformer, data, error));
    transformer_free(&transformer);
    return ok;
}

#include "data/inputs.h"

#include "data/arrays/arrays.h"
#include "data/arrays/layout.h"
#include "data/arrays/series.h"
#include "data/logs/log_inputs.h"
#include "data/pictures/picture.h"
#include "data/pictures/picture_files.h"
#include "data/sound/sound_inputs.h"
#include "data/tables/table.h"
#include "data/tables/table_inputs.h"

#include <stdlib.h>
#include <string.h>

enum { PICTURES_AT_ONCE = 256 };

typedef struct {
    InputReader *reader;
    Source source;
    float *values; /* of one input */
} Pass;

static bool takes_pictures(const InputReader *reader) {
    return examples_are_pictures(reader->front_end->shape, reader->front_end->type);
}

static bool take_bytes(Pass *pass, const uint8_t *bytes, Origin origin, Error *error) {
    for (int64_t i = 0; i < shape_size(pass->reader->front_end->shape); i++)
        pass->values[i] = bytes[i];
    return pass->reader->take(pass->reader->context, pass->values, origin, error);
}

static bool read_pictures(Pass *pass, const SourceFile *const *files, size_t count, Error *error) {
    InputReader *reader = pass->reader;
    size_t bytes = (size_t)shape_size(reader->front_end->shape);
    if (!takes_pictures(reader))
        return fail(error, ERROR_INPUT, "%s: a picture, but the model was trained on %s",
                    source_place(&pass->source, *files).text,
                    reader->front_end->kind == FRONT_END_VALUES ? "arrays that are no pictures" : "tables");
    uint8_t *pixels = calloc(count, bytes);
    char *failures[PICTURES_AT_ONCE] = {0};
    Picture found[PICTURES_AT_ONCE];
    PictureTarget target = {.shape = reader->front_end->shape,
                            .pixels = pixels,
                            .found = found,
                            .range = picture_stored_range(reader->front_end)};
    Decoding decoding = {
        .files = files, .count = count, .decode = picture_file_decode, .context = &target, .most_broken = count};
    bool ok = pixels ? source_decode(&pass->source, &decoding, failures, error) : fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        if (failures[i])
            notify(reader->notifier, "%s", failures[i]);
        else if (ok)
            ok = take_bytes(pass, pixels + i * bytes,
                            (Origin){.file = source_place(&pass->source, files[i]).text,
                                     .row = -1,
                                     .start = -1,
                                     .original = found[i].shape},
                            error);
        reader->broken += failures[i] != NULL;
        free(failures[i]);
    }
    free(pixels);
    return ok;
}

/* An imported model may have each example as one row, which its file reshaped. */
static bool find_flat_rows(const FrontEnd *front_end, const Array *array, Layout *layout) {
    Shape shape = front_end->shape;
    if (!json_object_get(front_end->description, "flat_rows") || array->axes != 2 ||
        array->sizes[1] != (size_t)shape_size(shape) || !layout_read(array, "nf", layout, &(Error){0}))
        return false;
    bool first = strcmp(json_get_text(front_end->description, "layout"), "nchw") == 0;
    layout->shape = shape;
    layout->column_stride = array->strides[1] * (size_t)(first ? 1 : shape.channels);
    layout->row_stride = layout->column_stride * (size_t)shape.width;
    layout->channel_stride = array->strides[1] * (first ? (size_t)shape.height * (size_t)shape.width : 1);
    return true;
}

/* The training's layout if that fits, else any usual one. A single example may lack its first axis. */
static bool find_layout(const InputReader *reader, const Array *array, Layout *layout, Error *error) {
    const char *stored = json_get_text(reader->front_end->description, "layout");
    const char *choices[] = {
        stored, stored + (*stored == 'n'), "nhwc", "nchw", "nhw", "nlc", "ncl", "nl", "nf", "hwc", "hw", "lc", "f"};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (layout_read(array, choices[i], layout, error) && shape_equal(layout->shape, reader->front_end->shape))
            return true;
    if (find_flat_rows(reader->front_end, array, layout))
        return true;
    bool certain;
    if (!layout_read(array, strlen(stored) == (size_t)array->axes ? stored : layout_guess(array, &certain), layout,
                     error))
        return false;
    Shape found = layout->shape;
    bool resizable = takes_pictures(reader) && found.height > 1 && examples_are_pictures(found, VALUES_BYTE) &&
                     layout_holds_bytes(array, layout);
    return resizable || fail(error, ERROR_INPUT, "examples of %dx%dx%d, but the model takes %dx%dx%d", found.height,
                             found.width, found.channels, reader->front_end->shape.height,
                             reader->front_end->shape.width, reader->front_end->shape.channels);
}

static bool read_array(Pass *pass, const Array *array, Layout layout, const char *place, Error *error) {
    InputReader *reader = pass->reader;
    if (!layout.count)
        return true;
    const FrontEnd *front_end = reader->front_end;
    bool fits = shape_equal(layout.shape, front_end->shape);
    size_t bytes = example_bytes(layout.shape, fits ? VALUES_DOUBLE : VALUES_BYTE);
    void *example = malloc(bytes + (size_t)shape_size(front_end->shape));
    bool ok = example || fail_memory(error);
    for (size_t i = 0; ok && i < layout.count; i++) {
        Origin origin = {.file = place, .row = (int64_t)i, .start = -1, .original = layout.shape};
        uint8_t *resized = (uint8_t *)example + bytes;
        ok = layout_example(array, &layout, i, fits ? VALUES_DOUBLE : VALUES_BYTE, example, error) ||
             fail_at(error, "%s", place);
        if (ok && fits)
            front_end_scale(front_end, example, pass->values);
        ok = ok && (fits ? reader->take(reader->context, pass->values, origin, error)
                         : picture_fit(&(Picture){.shape = layout.shape, .pixels = example}, front_end->shape, resized,
                                       error) &&
                               take_bytes(pass, resized, origin, error));
    }
    free(example);
    return ok;
}

static bool read_npy(Pass *pass, const Buffer *content, const char *place, Error *error) {
    Array array;
    Layout layout;
    return npy_parse(content->bytes, content->size, &array, error) && find_layout(pass->reader, &array, &layout, error)
               ? read_array(pass, &array, layout, place, error)
               : fail_at(error, "%s", place);
}

static bool read_table(Pass *pass, Buffer *content, const char *place, Error *error) {
    switch (pass->reader->front_end->kind) {
    case FRONT_END_TABLE:
        return table_read_inputs(pass->reader, content, place, pass->values, error);
    case FRONT_END_LOGS:
        return log_read_inputs(pass->reader, content, place, pass->values, error);
    case FRONT_END_VALUES:
    case FRONT_END_SOUND:
        break;
    }
    return fail(error, ERROR_INPUT, "%s: neither a picture nor an array, and the model was not trained on a table",
                place);
}

static bool read_other(Pass *pass, const SourceFile *file, Error *error) {
    if (file->state == FILE_BROKEN) {
        notify(pass->reader->notifier, "%s", buffer_text(&file->held));
        pass->reader->broken++;
        return true;
    }
    Buffer content = {0};
    Path place = source_place(&pass->source, file);
    bool ok =
        source_read(&pass->source, file, &content, error) &&
        (strncmp(buffer_text(&content), NPY_MAGIC, strlen(NPY_MAGIC)) == 0 ? read_npy(pass, &content, place.text, error)
         : is_series_file(&pass->source, file)
             ? series_read_inputs(pass->reader, &content, place.text, pass->values, error)
             : read_table(pass, &content, place.text, error));
    buffer_free(&content);
    return ok;
}

static bool read_source(Pass *pass, Error *error) {
    Source *source = &pass->source;
    if (pass->reader->front_end->kind == FRONT_END_SOUND)
        return sound_read_inputs(pass->reader, source, pass->values, error);
    /* Of a whole data set of arrays, the test examples are meant. */
    for (int split = SPLIT_TEST; split >= SPLIT_TRAIN; split--)
        if (arrays_find_examples(source, (SplitKind)split))
            return read_other(pass, arrays_find_examples(source, (SplitKind)split), error);
    if (pass->reader->front_end->kind == FRONT_END_LOGS && !log_gather_inputs(pass->reader, source, error))
        return false;
    FileFilter *is_table = pass->reader->front_end->kind == FRONT_END_VALUES ? NULL : table_filter(source);
    const SourceFile *pictures[PICTURES_AT_ONCE];
    size_t waiting = 0, found = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < source->count; i++) {
        const SourceFile *file = &source->files[i];
        bool picture = picture_kind.matches(source, file);
        bool other = !picture && (source->kind == SOURCE_FILE ||
                                  name_has_extension(file->name, (const char *const[]){".npy", NULL}) ||
                                  (!is_table && is_series_file(source, file)) || (is_table && is_table(source, file)));
        if (picture)
            pictures[waiting++] = file;
        if (waiting && (other || waiting == PICTURES_AT_ONCE || i + 1 == source->count)) {
            ok = read_pictures(pass, pictures, waiting, error);
            waiting = 0;
        }
        ok = ok && (!other || read_other(pass, file, error));
        found += picture || other;
    }
    return ok && (found || fail(error, ERROR_INPUT, "%s: no pictures, arrays or tables here", source->path.text));
}

bool inputs_read(InputReader *reader, const char *path, Error *error) {
    Pass pass = {.reader = reader, .values = calloc(front_end_room(reader->front_end), sizeof(float))};
    bool ok = pass.values ? source_open(path, &pass.source, error) && read_source(&pass, error) : fail_memory(error);
    source_close(&pass.source);
    free(pass.values);
    return ok;
}

bool inputs_read_array(InputReader *reader, const Array *array, Error *error) {
    Layout layout;
    if (!find_layout(reader, array, &layout, error))
        return fail_at(error, "examples");
    if (layout.count != array->sizes[0])
        return fail(error, ERROR_INPUT, "examples: the first axis has to count them, also if there is only one");
    Pass pass = {.reader = reader, .values = calloc(front_end_room(reader->front_end), sizeof(float))};
    bool ok = pass.values ? read_array(&pass, array, layout, "examples", error) : fail_memory(error);
    free(pass.values);
    return ok;
}

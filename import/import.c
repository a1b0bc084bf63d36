/* Finds how the file's input is to be taken, and gives the translation a front end and a head. */
#include "import/import.h"

#include "import/translation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_INPUT_ORDERS = 4, MOST_COLOURS = 4 };

typedef struct {
    const Foreign *foreign;
    const ImportOptions *options;
    Axes axes; /* of one example of the file's input */
    InputOrder order;
    Translation translation;
} Import;

static bool read_example_axes(Import *import, Error *error) {
    Axes given = import->foreign->tensors[import->foreign->input].axes, *axes = &import->axes;
    for (int i = given.rank > 1; i < given.rank; i++) {
        axes->sizes[axes->rank++] = given.sizes[i];
        if (given.sizes[i] < 1)
            return fail(error, ERROR_INPUT, "its input %s needs a fixed size on every axis but the first",
                        label_axes(given).text);
    }
    return axes->rank >= 1 && axes->rank <= 3
               ? axes_check(*axes, error) || fail_at(error, "its input")
               : fail(error, ERROR_INPUT, "its input is %s; expected a batch and up to three more axes",
                      label_axes(given).text);
}

/* The likeliest first. Any that the nodes accept gives the same answers. */
static int list_input_orders(const Import *import, InputOrder orders[MOST_INPUT_ORDERS]) {
    Axes axes = import->axes;
    int first = (int)axes.sizes[0], middle = axes.rank == 3 ? (int)axes.sizes[1] : 1,
        last = (int)axes.sizes[axes.rank - 1], count = 0;
    if (axes.rank == 1) {
        orders[0] = (InputOrder){.shape = flat_shape(first)};
        return 1;
    }
    if (axes.rank == 2 && import->options->range)
        orders[count++] = (InputOrder){.shape = {first, last, 1, false}};
    bool looks_first = first <= MOST_COLOURS && first < last &&
                       !json_object_get(import->foreign->own, "preprocessing") &&
                       !json_object_get(import->foreign->own, "pictures");
    orders[count + looks_first] =
        (InputOrder){.shape = axes.rank == 3 ? (Shape){first, middle, last, false} : (Shape){1, first, last, false}};
    orders[count + !looks_first] = (InputOrder){.shape = {middle, last, first, false}, .channels_first = true};
    return count + 2;
}

/* Of all that fail, the one that came furthest says why. */
static bool translate_in_any_order(Import *import, Error *error) {
    InputOrder orders[MOST_INPUT_ORDERS];
    int count = list_input_orders(import, orders), listed = count, furthest = -1;
    for (int i = 0; i < count; i++) {
        Error cause;
        import->order = orders[i];
        if (translate(import->foreign, orders[i], &import->translation, &cause))
            return true;
        if (import->translation.first_refused > furthest)
            *error = cause;
        furthest = import->translation.first_refused > furthest ? import->translation.first_refused : furthest;
        if (count == listed && import->translation.wanted.shape.channels)
            orders[count++] = import->translation.wanted;
        draft_free(&import->translation.draft);
    }
    return false;
}

/* The letters of data/arrays/layout.h. */
static const char *layout_of(const Import *import) {
    Shape shape = import->order.shape;
    bool first = import->order.channels_first;
    if (shape.flat)
        return "nf";
    if (import->axes.rank == 2)
        return shape.height == 1 ? (first ? "ncl" : "nlc") : "nhw";
    return first ? "nchw" : "nhwc";
}

static bool check_range(const ImportOptions *options, Shape shape, Error *error) {
    if (!options->range)
        return true;
    if (shape.flat || !examples_are_pictures(shape, VALUES_BYTE))
        return fail(error, ERROR_INPUT, "--range is for pictures of 1 or 3 channels, and the input is %s",
                    label_shape(shape).text);
    bool fits = options->range_count == 2 || options->range_count == 2 * (size_t)shape.channels;
    for (size_t i = 0; fits && i < options->range_count; i += 2)
        fits = isnormal((float)(options->range[i + 1] - options->range[i]));
    return fits || fail(error, ERROR_INPUT, "--range: expected two different numbers, once or for each of %d channels",
                        shape.channels);
}

/* The network gets gain * x + offset of what the file gets, and that is low + step * pixel. */
static json_t *describe_front_end(const Import *import, const float *gains, const float *offsets) {
    const ImportOptions *options = import->options;
    json_t *means = json_array(), *scales = json_array();
    for (size_t c = 0; c < (size_t)import->order.shape.channels; c++) {
        const double *range =
            options->range ? options->range + 2 * c % options->range_count : (const double[]){0, UINT8_MAX};
        double scale = gains[c] * (range[1] - range[0]) / UINT8_MAX;
        json_array_append_new(means, json_from_number((float)(0 - (gains[c] * range[0] + offsets[c]) / scale)));
        json_array_append_new(scales, json_from_number((float)scale));
    }
    bool has_bytes = options->range || (json_object_get(import->foreign->own, "pictures") && !import->order.shape.flat);
    return json_pack("{ss so so ss so*}", "values", has_bytes ? "uint8" : "float32", "mean", means, "scale", scales,
                     "layout", layout_of(import), "flat_rows",
                     import->axes.rank == 1 && !import->order.shape.flat ? json_true() : NULL);
}

static bool finish_network(Import *import, Model *model, Error *error) {
    json_t *own = json_object_get(import->foreign->own, "preprocessing");
    Draft *draft = &import->translation.draft;
    int channels = import->order.shape.channels;
    float *leading = heap_take(&draft->heap, 2 * (int64_t)channels, sizeof *leading, error);
    for (int c = 0; leading && c < channels; c++)
        leading[c] = 1;
    if (!leading || !draft_finish(draft, import->translation.output.tensor, own ? NULL : leading, model, error))
        return false;
    json_auto_t *description = own ? json_incref(own) : describe_front_end(import, leading, leading + channels);
    return front_end_read(description, model->graph->input, &model->front_end, error);
}

/* One probability for the second of two classes becomes the logits 0 and what its sigmoid was given. */
static bool take_as_two_classes(Import *import, Error *error) {
    Call call = {.translation = &import->translation, .out = import->translation.output, .error = error};
    const DraftOp *ops = import->translation.draft.ops, *last = call_writer(&call, &call.out);
    if (last->only_moves && ops[last->input].spec.kind == OP_ACTIVATION &&
        ops[last->input].spec.activation == ACTIVATION_SIGMOID)
        call.out.tensor = ops[last->input].input;
    bool ok = call_spread(&call, 1, 2);
    import->translation.output = call.out;
    return ok;
}

static json_t *numbered_names(size_t count) {
    json_t *names = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(names, count > 1 ? json_sprintf("%zu", i) : json_string("value"));
    return names;
}

static bool make_task(const Import *import, Model *model, Error *error) {
    json_t *given = import->options->class_names, *own = json_object_get(import->foreign->own, "class_names"),
           *own_scales = json_object_get(import->foreign->own, "scales");
    size_t count = (size_t)model->graph->classes;
    if (given && (json_array_size(given) != count || count < 2))
        return fail(error, ERROR_INPUT, "--classes has %zu names, and the model has %zu outputs",
                    json_array_size(given), count);
    HeadKind head = given || import->translation.output.is_softmax ? HEAD_CLASSIFICATION
                    : count > 1                                    ? HEAD_VALUES
                                                                   : HEAD_REGRESSION;
    json_t *scales = head_gives_values(head) ? json_array() : NULL;
    for (size_t i = 0; scales && i < count; i++)
        json_array_append_new(scales, json_array_size(own_scales)
                                          ? json_incref(json_array_get(own_scales, i % json_array_size(own_scales)))
                                          : json_pack("{si si}", "origin", 0, "unit", 1));
    json_auto_t *task = json_pack("{ss so so*}", "head", head_names[head], "names",
                                  given                           ? json_incref(given)
                                  : json_array_size(own) == count ? json_incref(own)
                                                                  : numbered_names(count),
                                  "scales", scales);
    return task_from_json(task, &model->task, error);
}

static bool import_foreign(const Foreign *foreign, const ImportOptions *options, Model *model, Error *error) {
    Import import = {.foreign = foreign, .options = options};
    if (!read_example_axes(&import, error) || !translate_in_any_order(&import, error))
        return false;
    int64_t outputs = axes_count(import.translation.output.given.axes);
    bool ok = check_range(options, import.order.shape, error) &&
              (outputs <= MOST_CLASSES || fail(error, ERROR_INPUT, "it has more than %d outputs", MOST_CLASSES)) &&
              (outputs > 1 || json_array_size(options->class_names) != 2 || take_as_two_classes(&import, error)) &&
              finish_network(&import, model, error) && make_task(&import, model, error);
    draft_free(&import.translation.draft);
    return ok;
}

bool import_bytes(const void *bytes, size_t size, const ImportOptions *options, Model *model, Error *error) {
    static const char identifier[] = "TFL3";
    const size_t length = sizeof identifier - 1;
    Foreign foreign = {0};
    *model = (Model){0};
    bool is_tflite = size >= 2 * length && memcmp((const char *)bytes + length, identifier, length) == 0;
    bool ok = (is_tflite ? tflite_read(bytes, size, &foreign, error)
                         : onnx_read(bytes, size, options->folder, !options->range, &foreign, error)) &&
              import_foreign(&foreign, options, model, error);
    foreign_free(&foreign);
    return ok;
}

bool import_file(const char *path, ImportOptions options, Model *model, Error *error) {
    struct stat status;
    *model = (Model){0};
    if (stat(path, &status) == 0 && status.st_size > MOST_FILE_BYTES)
        return fail(error, ERROR_INPUT, "%s: it has %s, and the limit is %s", path,
                    label_bytes((double)status.st_size).text, label_bytes(MOST_FILE_BYTES).text);
    const char *slash = strrchr(path, '/');
    Path folder = slash ? path_format("%.*s/", (int)(slash - path), path) : path_format(".");
    options.folder = folder.text;
    Buffer content = {0};
    bool ok = file_read(path, MOST_FILE_BYTES, &content, error) &&
              (import_bytes(buffer_text(&content), content.size, &options, model, error) || fail_at(error, "%s", path));
    buffer_free(&content);
    return ok;
}

/* The numbers of an ONNX tensor lie in its raw bytes, in a list of their type, or in a file beside the model. */
#include "import/onnx_reader.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool item_type(int32_t type, ItemType *item) {
    static const struct {
        int32_t theirs;
        ItemType ours;
    } types[] = {
        {ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT, ITEM_FLOAT32},   {ONNX__TENSOR_PROTO__DATA_TYPE__DOUBLE, ITEM_FLOAT64},
        {ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT16, ITEM_FLOAT16}, {ONNX__TENSOR_PROTO__DATA_TYPE__INT8, ITEM_INT8},
        {ONNX__TENSOR_PROTO__DATA_TYPE__UINT8, ITEM_UINT8},     {ONNX__TENSOR_PROTO__DATA_TYPE__BOOL, ITEM_UINT8},
        {ONNX__TENSOR_PROTO__DATA_TYPE__INT16, ITEM_INT16},     {ONNX__TENSOR_PROTO__DATA_TYPE__INT32, ITEM_INT32},
        {ONNX__TENSOR_PROTO__DATA_TYPE__INT64, ITEM_INT64}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].theirs == type) {
            *item = types[i].ours;
            return true;
        }
    return false;
}

static const char *external_entry(const Onnx__TensorProto *given, const char *key) {
    for (size_t i = 0; i < given->n_external_data; i++)
        if (given->external_data[i]->key && given->external_data[i]->value &&
            strcmp(given->external_data[i]->key, key) == 0)
            return given->external_data[i]->value;
    return "";
}

/* One name at a time and through no link, so that nothing outside the folder is even looked at. It does not wait for a
 * pipe. Negative if it fails. */
static int open_within(const char *folder, const char *location) {
    Path names = path_format("%s", location);
    int at = *location == '/' ? -1 : open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    char *rest;
    for (char *name = strtok_r(names.text, "/", &rest); name && at >= 0; name = strtok_r(NULL, "/", &rest)) {
        int next = strcmp(name, "..") == 0 ? -1 : openat(at, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        close(at);
        at = next;
    }
    return at;
}

static bool read_part(int descriptor, const Onnx__TensorProto *given, Buffer *bytes, Error *error) {
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(error, ERROR_INPUT, "expected a file in the model's own folder, and no link");
    const char *length_text = external_entry(given, "length");
    uint64_t size = (uint64_t)status.st_size, offset = strtoull(external_entry(given, "offset"), NULL, 10),
             length = *length_text ? strtoull(length_text, NULL, 10) : size - offset;
    if (offset > size || length > size - offset || length > MOST_TENSOR_VALUES * sizeof(double))
        return fail(error, ERROR_INPUT, "its offset and length do not fit the file's %llu bytes",
                    (unsigned long long)size);
    if (!buffer_reserve(bytes, length))
        return fail_memory(error);
    if (pread(descriptor, bytes->bytes, length, (off_t)offset) != (ssize_t)length)
        return fail(error, ERROR_INPUT, "cannot read it");
    buffer_commit(bytes, length);
    return true;
}

static bool read_external(const Onnx__TensorProto *given, const char *folder, Buffer *bytes, Error *error) {
    const char *location = external_entry(given, "location");
    int descriptor = folder ? open_within(folder, location) : -1;
    bool ok = read_part(descriptor, given, bytes, error);
    if (descriptor >= 0)
        close(descriptor);
    json_auto_t *shown = json_from_text(location);
    return ok || fail_at(error, "its weights in %s", label_json(shown).text);
}

/* Every type of less than 32 bits lies in the list of int32, and a float16 does as its bits. */
static ItemType copy_list(const Onnx__TensorProto *given, ItemType type, Buffer *bytes) {
    if (type == ITEM_FLOAT32 && given->n_float_data)
        buffer_add(bytes, given->float_data, given->n_float_data * sizeof(float));
    if (type == ITEM_FLOAT64 && given->n_double_data)
        buffer_add(bytes, given->double_data, given->n_double_data * sizeof(double));
    if (type == ITEM_INT64 && given->n_int64_data)
        buffer_add(bytes, given->int64_data, given->n_int64_data * sizeof(int64_t));
    for (size_t i = 0; i < given->n_int32_data; i++)
        buffer_add(bytes, &given->int32_data[i], type == ITEM_FLOAT16 ? sizeof(int16_t) : sizeof(int32_t));
    return type < ITEM_INT32 ? ITEM_INT32 : type;
}

bool onnx_read_tensor(Heap *heap, const Onnx__TensorProto *given, const char *folder, ForeignTensor *tensor,
                      Error *error) {
    ItemType type;
    if (!item_type(given->data_type, &type))
        return true;
    if (given->n_dims > MOST_RANK)
        return fail(error, ERROR_INPUT, "it has %zu axes; the limit is %d", given->n_dims, MOST_RANK);
    tensor->axes.rank = (int)given->n_dims;
    for (size_t i = 0; i < given->n_dims; i++)
        tensor->axes.sizes[i] = given->dims[i];
    /* For a zero point, which tells by its type where the integers of its tensor start. */
    tensor->zero = type == ITEM_UINT8 ? INT8_MIN : type == ITEM_INT8 ? 0 : INT16_MAX;
    bool is_external = given->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
    if (given->has_raw_data && !is_external)
        return foreign_read_numbers(heap, tensor, type, given->raw_data.data, given->raw_data.len, error);
    Buffer bytes = {0};
    if (!is_external)
        type = copy_list(given, type, &bytes);
    bool ok = (!is_external || read_external(given, folder, &bytes, error)) && (!bytes.failed || fail_memory(error)) &&
              foreign_read_numbers(heap, tensor, type, bytes.bytes, bytes.size, error);
    buffer_free(&bytes);
    return ok;
}

#include "run/finalist_file.h"

#include "base/hash.h"
#include "run/model_file.h"

#include <string.h>

Label finalist_checksum(const Buffer *model) {
    return label_hash(hash_bytes(0, model->bytes, model->size));
}

/* All that can be asked of a file without a checksum: its header can be read, and describes a file of this length. */
static bool is_whole_safetensors(const Buffer *model) {
    size_t tensor_bytes = 0;
    json_auto_t *header = model_file_header(model->bytes, model->size, &tensor_bytes, &(Error){0});
    json_int_t end = 0;
    const char *name;
    json_t *tensor;
    json_object_foreach (header, name, tensor) {
        json_int_t last = json_integer_value(json_array_get(json_object_get(tensor, "data_offsets"), 1));
        end = last > end ? last : end;
    }
    return header && (uint64_t)end == tensor_bytes;
}

bool finalist_read_file(const char *path, const Final *final, Buffer *model, Error *error) {
    buffer_free(model);
    if (!file_read(path, INT32_MAX / 2, model, error))
        return false;
    bool sound = final->checksum.text[0] ? strcmp(finalist_checksum(model).text, final->checksum.text) == 0
                                         : is_whole_safetensors(model);
    return sound || fail(error, ERROR_FAILED, "%s is damaged", path);
}

bool finalist_is_delivered(const char *folder, const Final *final) {
    json_auto_t *result = json_read_file(path_join(folder, "result.json").text, &(Error){0});
    return json_get_integer(result, "trial") == final->trial &&
           json_get_number(result, "cost") == final->observation.cost;
}

/* The delivered model comes first, so that a finalist's file with changed weights cannot take its place. */
bool finalist_read(const char *folder, const Final *final, Buffer *model, Error *error) {
    return ((final->checksum.text[0] || finalist_is_delivered(folder, final)) &&
            finalist_read_file(path_join(folder, "model.safetensors").text, final, model, error)) ||
           finalist_read_file(path_join(folder, history_model_name(final->model).text).text, final, model, error);
}

/* Takes a caller's arrays for those of .npy files, without a copy. */
#include "api/handles.h"

static Array array_of(const void *items, char kind, size_t item_bytes, const size_t sizes[MOST_AXES]) {
    Array array = {.kind = kind, .item_bytes = item_bytes, .items = items, .count = 1};
    while (array.axes < MOST_AXES && sizes[array.axes])
        array.axes++;
    for (int axis = array.axes; axis-- > 0;) {
        array.sizes[axis] = sizes[axis];
        array.strides[axis] = array.count;
        array.count = (size_t)size_product((int64_t)array.count, (int64_t)sizes[axis]);
    }
    return array;
}

static bool check_examples(const nas_data *data, Error *error) {
    if ((unsigned)data->type > NAS_DOUBLE)
        return fail(error, ERROR_INPUT, "data: the type is none of NAS_FLOAT, NAS_BYTE and NAS_DOUBLE");
    if (!data->shape[0])
        return fail(error, ERROR_INPUT, "data: shape[0], the count of the examples, is 0");
    for (int axis = 0; axis < MOST_AXES; axis++)
        if (data->shape[axis] > INT32_MAX || (axis && data->shape[axis] && !data->shape[axis - 1]))
            return fail(error, ERROR_INPUT, "data: shape[%d] is too large, or follows a 0", axis);
    return true;
}

static bool check_labels(const nas_data *data, Error *error) {
    if (!data->classes == !data->values || (data->values && data->class_names))
        return fail(error, ERROR_INPUT, "data: give either classes, which may have names, or values");
    int count = 0;
    for (const char *const *names = data->class_names; names && names[count]; count++)
        if (!*names[count] || text_find(names, names[count]) != count)
            return fail(error, ERROR_INPUT, "data: class_names[%d] is empty, or another class's too", count);
    for (size_t i = 0; data->class_names && i < data->shape[0]; i++)
        if (data->classes[i] < 0 || data->classes[i] >= count)
            return fail(error, ERROR_INPUT, "data: classes[%zu] is %d, but there are %d class_names", i,
                        data->classes[i], count);
    return true;
}

bool api_data(const nas_data *data, bool needs_labels, DataRequest *request, Error *error) {
    static const size_t item_bytes[] = {[NAS_FLOAT] = sizeof(float), [NAS_BYTE] = 1, [NAS_DOUBLE] = sizeof(double)};
    if (!data || !data->path == !data->examples)
        return fail(error, ERROR_INPUT, "data: give either a path or examples");
    *request = (DataRequest){.path = data->path ? data->path : ARRAYS_IN_MEMORY};
    if (data->path)
        return true;
    if (!check_examples(data, error) || (needs_labels && !check_labels(data, error)))
        return false;
    const size_t list[MOST_AXES] = {data->shape[0]};
    request->arrays = (Arrays){
        .examples = array_of(data->examples, data->type == NAS_BYTE ? 'u' : 'f', item_bytes[data->type], data->shape),
        .labels = data->values ? array_of(data->values, 'f', sizeof(double), list)
                               : array_of(data->classes, 'i', sizeof(int32_t), list),
        .groups = array_of(data->groups, 'i', sizeof(int64_t), list),
        .class_names = data->class_names};
    return true;
}

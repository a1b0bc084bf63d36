/* Takes a caller's arrays for those of .npy files, and its columns for a table, without a copy. */
#include "api/handles.h"
#include "data/tables/frame.h"

/* As NumPy has them. */
static const struct {
    char kind;
    size_t bytes;
} types[NAS_COLUMN + 1] = {
    [NAS_FLOAT] = {'f', 4}, [NAS_BYTE] = {'u', 1},  [NAS_DOUBLE] = {'f', 8}, [NAS_INT8] = {'i', 1},
    [NAS_INT16] = {'i', 2}, [NAS_INT32] = {'i', 4}, [NAS_INT64] = {'i', 8}};

static Array array_of(const void *items, nas_type type, const size_t sizes[MOST_AXES]) {
    Array array = {.kind = types[type].kind, .item_bytes = types[type].bytes, .items = items, .count = 1};
    while (array.axes < MOST_AXES && sizes[array.axes])
        array.axes++;
    for (int axis = array.axes; axis-- > 0;) {
        array.sizes[axis] = sizes[axis];
        array.strides[axis] = array.count;
        array.count = (size_t)size_product((int64_t)array.count, (int64_t)sizes[axis]);
    }
    return array;
}

static FrameColumn column_of(const void *columns, size_t index) {
    const nas_column *column = (const nas_column *)columns + index;
    if (column->type == NAS_TEXT)
        return (FrameColumn){.name = column->name, .texts = column->cells};
    return (FrameColumn){.name = column->name,
                         .numbers = array_of(column->cells, column->type, (size_t[MOST_AXES]){0})};
}

static bool check_columns(const nas_data *data, Error *error) {
    const nas_column *columns = data->examples;
    if (!data->shape[1] || data->shape[2])
        return fail(error, ERROR_INPUT, "data: the shape of a table is the count of its rows, and that of its columns");
    for (size_t i = 0; i < data->shape[1]; i++) {
        if ((unsigned)columns[i].type >= NAS_COLUMN || !columns[i].cells)
            return fail(error, ERROR_INPUT, "data: column %zu has no cells, or their type is no number or text", i);
        if (!columns[i].name != !columns->name)
            return fail(error, ERROR_INPUT, "data: column %zu: give all columns a name, or none", i);
    }
    return true;
}

static bool check_examples(const nas_data *data, Error *error) {
    if ((unsigned)data->type > NAS_COLUMN || data->type == NAS_TEXT)
        return fail(error, ERROR_INPUT, "data: the type is none of the numbers, such as NAS_FLOAT, nor NAS_COLUMN");
    if (!data->shape[0])
        return fail(error, ERROR_INPUT, "data: shape[0], the count of the examples, is 0");
    for (int axis = 0; axis < MOST_AXES; axis++)
        if (data->shape[axis] > INT32_MAX || (axis && data->shape[axis] && !data->shape[axis - 1]))
            return fail(error, ERROR_INPUT, "data: shape[%d] is too large, or follows a 0", axis);
    return data->type != NAS_COLUMN || check_columns(data, error);
}

static bool check_labels(const nas_data *data, Error *error) {
    if (data->type == NAS_COLUMN && !data->classes && !data->values && !data->class_names)
        return true;
    if (!data->classes == !data->values)
        return fail(error, ERROR_INPUT, "data: give either classes or values");
    int count = 0;
    for (const char *const *names = data->class_names; names && names[count]; count++)
        if (!*names[count] || text_find(names, names[count]) != count)
            return fail(error, ERROR_INPUT, "data: class_names[%d] is empty, or another class's too", count);
    if (data->values && data->class_names && count < 2)
        return fail(error, ERROR_INPUT, "data: values have class_names only if each example has several");
    for (size_t i = 0; data->classes && data->class_names && i < data->shape[0]; i++)
        if (data->classes[i] < 0 || data->classes[i] >= count)
            return fail(error, ERROR_INPUT, "data: classes[%zu] is %d, but there are %d class_names", i,
                        data->classes[i], count);
    return true;
}

static bool check_groups(const nas_data *data, Error *error) {
    int64_t count = 0;
    while (data->group_names && data->group_names[count])
        count++;
    if (data->group_names && !data->groups)
        return fail(error, ERROR_INPUT, "data: there are group_names, but no groups");
    for (size_t i = 0; data->group_names && i < data->shape[0]; i++)
        if (data->groups[i] < 0 || data->groups[i] >= count)
            return fail(error, ERROR_INPUT, "data: groups[%zu] is %lld, but there are %lld group_names", i,
                        (long long)data->groups[i], (long long)count);
    return true;
}

bool api_data(const nas_data *data, bool needs_labels, DataRequest *request, Error *error) {
    if (!data || !data->path == !data->examples)
        return fail(error, ERROR_INPUT, "data: give either a path or examples");
    *request = (DataRequest){.path = data->path ? data->path : ARRAYS_IN_MEMORY};
    if (data->path)
        return true;
    if (!check_examples(data, error) || (needs_labels && !(check_labels(data, error) && check_groups(data, error))))
        return false;
    size_t list[MOST_AXES] = {data->shape[0]}, rows[MOST_AXES] = {data->shape[0]};
    while (data->values && data->class_names && data->class_names[rows[1]])
        rows[1]++;
    request->arrays = (Arrays){.examples = array_of(data->examples, data->type, data->shape),
                               .labels = data->values ? array_of(data->values, NAS_DOUBLE, rows)
                                                      : array_of(data->classes, NAS_INT32, list),
                               .groups = array_of(data->groups, NAS_INT64, list),
                               .class_names = data->values ? NULL : data->class_names,
                               .group_names = data->group_names,
                               .column = data->type == NAS_COLUMN ? column_of : NULL};
    return true;
}

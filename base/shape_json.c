#include "base/shape_json.h"

#include <stdio.h>

bool shape_from_json(const json_t *list, Shape *shape, Error *error) {
    size_t axes = json_array_size(list);
    int64_t sizes[3] = {1, 1, 1};
    bool ok = axes == 1 || axes == 3;
    for (size_t i = 0; ok && i < axes; i++)
        ok = json_whole(json_array_get(list, i), 1, INT32_MAX, &sizes[3 - axes + i]);
    if (!ok)
        return fail(error, ERROR_INPUT, "expected [height, width, channels] or [features], whole and above 0, got %s",
                    label_json(list).text);
    *shape = (Shape){.height = (int)sizes[0], .width = (int)sizes[1], .channels = (int)sizes[2], .flat = axes == 1};
    return true;
}

json_t *shape_to_json(Shape shape) {
    return shape.flat ? json_pack("[i]", shape.channels)
                      : json_pack("[iii]", shape.height, shape.width, shape.channels);
}

Label label_shape(Shape shape) {
    Label label;
    if (shape.flat)
        snprintf(label.text, sizeof label.text, "%d", shape.channels);
    else
        snprintf(label.text, sizeof label.text, "%dx%dx%d", shape.height, shape.width, shape.channels);
    return label;
}

#include "heads/alarms.h"

#include <string.h>

const char *task_name(const Task *task, int channel) {
    const char *name = task->names;
    while (channel-- > 0)
        name += strlen(name) + 1;
    return name;
}

size_t task_name_bytes(const Task *task) {
    return task->names ? (size_t)(task_name(task, task->shape.channels) - task->names) : 0;
}

json_t *task_names_to_json(const Task *task) {
    json_t *names = task->names ? json_array() : json_null();
    const char *name = task->names;
    for (int i = 0; name && i < task->shape.channels; i++, name += strlen(name) + 1)
        json_array_append_new(names, json_from_text(name));
    return names;
}

json_t *task_to_json(const Task *task) {
    json_t *scales = task->scales ? json_array() : NULL;
    for (int i = 0; scales && i < task->shape.channels; i++)
        json_array_append_new(scales,
                              json_pack("{sf sf}", "origin", task->scales[i].origin, "unit", task->scales[i].unit));
    return json_pack("{ss so so* so*}", "head", head_names[task->head], "names", task_names_to_json(task), "scales",
                     scales, "alarm", alarm_to_json(task));
}

bool task_from_json(const json_t *value, OwnedTask *owned, Error *error) {
    const json_t *names = json_object_get(value, "names"), *scales = json_object_get(value, "scales");
    HeadKind kind = head_named(json_get_text(value, "head"));
    size_t count = json_array_size(names);
    if (kind == HEAD_COUNT)
        return fail(error, ERROR_INPUT, "the task %s is from a later release",
                    label_json(json_object_get(value, "head")).text);
    const Head *head = head_of(kind);
    bool ok = count >= (size_t)head->least_outputs && count <= (size_t)head->most_outputs &&
              json_array_size(scales) == (head->way_out == WAY_OUT_SCALE ? count : 0);
    for (size_t i = 0; ok && i < count; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        TargetScale scale = {.origin = json_get_number(json_array_get(scales, i), "origin"),
                             .unit = json_get_number(json_array_get(scales, i), "unit")};
        ok = name && (!json_array_size(scales) || scale.unit > 0);
        buffer_add(&owned->names, name, name ? strlen(name) + 1 : 0);
        if (json_array_size(scales))
            buffer_add(&owned->scales, &scale, sizeof scale);
    }
    owned->task = task_of(kind, (int)count);
    owned->task.names = owned->names.bytes;
    owned->task.scales = (const TargetScale *)owned->scales.bytes;
    if (owned->names.failed || owned->scales.failed)
        return fail_memory(error);
    return ok ? alarm_from_json(json_object_get(value, "alarm"), &owned->task, error)
              : fail(error, ERROR_INPUT, "the names or the scales of its outputs do not suit a %s", head_names[kind]);
}

void task_free(OwnedTask *owned) {
    buffer_free(&owned->names);
    buffer_free(&owned->scales);
    *owned = (OwnedTask){0};
}

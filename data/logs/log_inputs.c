#include "data/logs/log_inputs.h"

#include "data/logs/gather.h"
#include "data/logs/resample.h"

static bool take_windows(InputReader *reader, const LogRecording *recording, const char *place, float *values,
                         Error *error) {
    const FrontEnd *front_end = reader->front_end;
    size_t window = (size_t)front_end->shape.width, count;
    for (const Stretch *stretch = log_stretches(recording, &count); count--; stretch++)
        for (size_t start = stretch->start; start + window <= stretch->end; start += (size_t)front_end->hop) {
            front_end_scale(front_end, recording->values + start * (size_t)front_end->shape.channels, values);
            if (!reader->take(
                    reader->context, values,
                    (Origin){.file = place, .row = -1, .start = (int64_t)log_file_row(recording, stretch, start)},
                    error))
                return false;
        }
    return true;
}

bool log_gather_inputs(const InputReader *reader, Source *source, Error *error) {
    Gathered gathered = {0};
    bool ok = logs_gather(source, &(DataOptions){.front_end = reader->front_end, .notifier = reader->notifier},
                          &gathered, error);
    json_decref(gathered.sensors);
    return ok;
}

bool log_read_inputs(InputReader *reader, Buffer *content, const char *place, float *values, Error *error) {
    json_t *description = reader->front_end->description;
    DataOptions options = {.group = json_string_value(json_object_get(json_object_get(description, "data"), "group"))};
    LogLayout layout = {0};
    LogRecording recording = {0};
    bool ok = layout_read_stored(description, &options, &layout, error);
    if (ok && log_read(content, &layout, true, &recording, error) &&
        log_resample(&recording, &layout, json_get_number(json_object_get(description, "log"), "step"), error) &&
        log_check_length(&recording, (size_t)reader->front_end->shape.width, error)) {
        repairs_tell_of(&recording.repairs, place, reader->notifier);
        if (recording.filled)
            notify_warning(reader->notifier, WARNING_READING, "%s: %zu empty cells get the value before them", place,
                           recording.filled);
        ok = take_windows(reader, &recording, place, values, error);
    } else if (ok && (ok = error->kind == ERROR_INPUT)) {
        notify(reader->notifier, "%s: %s", place, error->message);
        reader->broken++;
    }
    log_free(&recording);
    log_layout_free(&layout);
    return ok;
}

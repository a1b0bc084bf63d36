#include "api/answers.h"

#include "data/parts.h"
#include "nn/blame.h"

#include <stdlib.h>
#include <string.h>

/* Whether an event fires. Its probability then becomes the mean that made it, and the only one. */
static bool detect(Answering *answering, Origin origin, float *outputs) {
    const Task *task = &answering->predictor->data.task;
    DetectorRule rule = {task->alarm.threshold, task->alarm.smoothing, task->alarm.rest};
    int32_t event = detector_likeliest(outputs, task_outputs(task));
    if (origin.starts_stream || origin.start < 0)
        answering->detector = (Detector){0};
    bool fires = detector_step(&rule, &answering->detector, event, outputs[event]);
    memset(outputs, 0, (size_t)task_outputs(task) * sizeof *outputs);
    outputs[event] = answering->detector.score;
    return fires;
}

static bool add_channels(Answering *answering, const float *input, float score, json_t *line, Buffer *text,
                         Error *error) {
    const Model *model = answering->predictor->model;
    bool is_off = score > model->task.task.alarm.threshold;
    if (is_off && !answering->parts)
        answering->parts = parts_of_input(&model->front_end);
    json_t *names = is_off ? blame_parts(answering->predictor, answering->parts, input, score, error) : json_array();
    for (size_t i = 0; i < json_array_size(names); i++) {
        buffer_add_text(text, i ? ", " : " in ");
        text_add_on_one_line(text, json_string_value(json_array_get(names, i)));
    }
    return json_object_set_new(line, "channels", names) == 0 || (!is_off && fail_memory(error));
}

static bool tell_answer(Answering *answering, Origin origin, const float *input, float *outputs, Error *error) {
    const Model *model = answering->predictor->model;
    Watch watch = model_head(model)->watch;
    if (watch == WATCH_STREAM && !detect(answering, origin, outputs))
        return true;
    int64_t row = origin.row, start = origin.start, at = start < 0 ? row : start;
    Buffer text = {0}, json = {0};
    text_add_on_one_line(&text, origin.file);
    if (at >= 0)
        buffer_printf(&text, "[%lld]", (long long)at);
    buffer_add_text(&text, ": ");
    json_auto_t *answer = model_head(model)->decode(&model->task.task, outputs, origin.original, &text);
    bool ok = watch != WATCH_NORMALITY || add_channels(answering, input, *outputs, answer, &text, error);
    if (!answering->text_only) {
        json_auto_t *line =
            json_pack("{so so* so*}", "file", json_from_text(origin.file), "row", row < 0 ? NULL : json_integer(row),
                      "start", start < 0 ? NULL : json_integer(start));
        json_object_update(line, answer);
        json_write(&json, line);
    }
    if (ok)
        answering->tell(answering->context, buffer_text(&text), buffer_text(&json));
    buffer_free(&text);
    buffer_free(&json);
    return ok;
}

bool answers_tell(Answering *answering, const Origin *origins, size_t count, Error *error) {
    const Predictor *predictor = answering->predictor;
    size_t size = (size_t)shape_size(predictor->data.shape), width = (size_t)task_outputs(&predictor->data.task);
    float *inputs = malloc(count * (size + width) * sizeof *inputs);
    if (!inputs)
        return fail_memory(error);
    memcpy(inputs, predictor->inputs, count * size * sizeof *inputs);
    float *outputs = memcpy(inputs + count * size, predictor->probabilities, count * width * sizeof *outputs);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = tell_answer(answering, origins[i], inputs + i * size, outputs + i * width, error);
    free(inputs);
    return ok;
}

void answers_free(Answering *answering) {
    json_decref(answering->parts);
}

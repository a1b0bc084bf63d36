#include "export/c_alarms.h"

static bool listens(const Model *model) {
    return model_head(model)->watch == WATCH_STREAM;
}

static bool hears_sound(const Model *model) {
    return model->front_end.kind == FRONT_END_SOUND;
}

/* The type of what model_listen takes. */
static void choose_type(CFile *file, const Model *model) {
    bool doubles = front_end_needs_doubles(&model->front_end);
    file->type = hears_sound(model) ? "int16_t" : doubles ? "double" : "float";
    file->suffix = doubles ? "_double" : "";
}

void c_alarms_describe(CFile *file, const Model *model) {
    Alarm alarm = model->task.task.alarm;
    if (head_has_threshold(model->task.task.head))
        c_code(file, "#define MODEL_THRESHOLD %s\n", c_float(alarm.threshold).text);
    if (listens(model))
        c_code(
            file,
            "/* Class 0 is no event. Another fires where the mean of its probability over so many windows passes the\n"
            " * threshold, and then none does for so many. */\n"
            "#define MODEL_SMOOTHING_WINDOWS %d\n#define MODEL_REST_WINDOWS %d\n",
            alarm.smoothing, alarm.rest);
}

void c_alarms_declare(CFile *file, const Model *model) {
    choose_type(file, model);
    if (listens(model))
        c_template(file, "events_declarations");
    if (graph_gives_map(model->graph))
        c_template(file, "objects_declarations");
}

void c_alarms_prepare(CFile *file, const Model *model) {
    if (listens(model))
        c_code(file, "\n/* What model_listen has to take before the next window is whole; 0 until it has begun. */\n"
                     "#define LISTENS\nstatic int32_t until_window;\n");
}

void c_alarms_define(CFile *file, const Model *model) {
    if (graph_gives_map(model->graph))
        c_template(file, "objects_locate");
    if (!listens(model))
        return;
    choose_type(file, model);
    c_add_runtime(&file->out, "detector");
    c_template(file, hears_sound(model) ? "events_sound" : "events_logs");
    c_template(file, "events");
}

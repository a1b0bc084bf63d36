#include "import/import.h"
#include "api/handles.h"

static json_t *sizes_of(const Model *model) {
    json_t *sizes = json_pack("{ss sI sI}", "task", head_names[model->task.task.head], "parameters",
                              (json_int_t)model->graph->parameters, "macs", (json_int_t)model->graph->macs);
    json_object_update_new(sizes, graph_footprint_to_json(model->graph, model_form(model), NO_LIMITS.processor));
    return sizes;
}

static void tell_of(const Model *model, const json_t *sizes, const char *path, const nas_listener *listener) {
    const FrontEnd *front_end = &model->front_end;
    Buffer lines = {0};
    buffer_printf(&lines, "input: %s %s\noutput: %s\n%d ops, %s parameters, %s MACs\n",
                  label_shape(front_end->shape).text, front_end->type == VALUES_BYTE ? "bytes" : "floats",
                  model_head(model)->describe(&model->task.task).text, model->graph->op_count,
                  label_count(model->graph->parameters).text, label_count(model->graph->macs).text);
    footprint_describe(&lines, sizes, NO_LIMITS.processor);
    buffer_printf(&lines, "%s\nmodel: %s\n",
                  model->kept_scales ? "int8 keeps the file's own scales"
                  : model->ranges    ? "int8 is calibrated on --data"
                                     : "give --data to calibrate it for int8",
                  path);
    api_tell_lines(listener, &lines);
}

static bool store(const Model *model, const char *folder, const nas_listener *listener, Error *error) {
    Path path = path_join(folder, "model.safetensors");
    json_auto_t *sizes = sizes_of(model);
    if (!folder_create(folder, error) || !model_save(model, NULL, path.text, error) ||
        !json_write_file(path_join(folder, "result.json").text, sizes, error))
        return false;
    tell_of(model, sizes, path.text, listener);
    return true;
}

static bool import(const char *path, const char *folder, const nas_import_options *options, Error *error) {
    if (path_exists(path_join(folder, "config.json").text))
        return fail(error, ERROR_INPUT, "%s holds a run, whose model this would replace; choose another folder",
                    folder);
    DataRequest data;
    json_auto_t *names = options->classes ? import_read_class_names(options->classes, error) : NULL;
    if ((options->classes && !names) || (options->data && !api_data(options->data, false, &data, error)))
        return false;
    Notifier notifier = api_notifier(&options->listener);
    Model model;
    bool ok =
        import_file(path,
                    (ImportOptions){.range = options->range, .range_count = options->range_count, .class_names = names},
                    &model, error) &&
        (!options->data || import_calibrate(&model, options->data->path, &data.arrays, &notifier, error)) &&
        store(&model, folder, &options->listener, error);
    model_free(&model);
    return ok;
}

int nas_import(const char *path, const char *folder, const nas_import_options *options, nas_error *out) {
    Error error;
    bool ok = api_need(path, &error) && api_need(folder, &error) &&
              import(path, folder, options ? options : &(nas_import_options){0}, &error);
    return api_return(ok, &error, out);
}

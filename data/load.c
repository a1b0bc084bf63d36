#include "data/load.h"

#include "base/warnings.h"
#include "data/boxes/yolo_names.h"
#include "data/logs/logs.h"
#include "data/preparation.h"
#include "data/sound/tracks.h"
#include "data/tables/frame.h"
#include "data/views/model_data.h"

static const Reader *find_reader(const Source *source, const DataOptions *options) {
    static const Reader *const readers[] = {&idx_reader,   &cifar_reader,   &cifar100_reader, &array_reader,
                                            &sound_reader, &picture_reader, &series_reader};
    for (size_t i = 0; data_options_watch(options) == WATCH_STREAM && i < source->count; i++)
        if (is_track(source, &source->files[i]))
            return &sound_reader;
    if (data_options_want_boxes(options))
        return box_reader.recognizes(source) ? &box_reader : NULL;
    if (options->head == HEAD_COUNT && !options->label && box_reader.recognizes(source))
        return &box_reader;
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (readers[i]->recognizes(source))
            return readers[i];
    return logs_are_meant(source, options) ? &log_reader : table_reader.recognizes(source) ? &table_reader : NULL;
}

/* Goes into an archive that is all there is, such as an .npz in a zip. */
static bool choose_reader(Source *source, const DataOptions *options, const Reader **reader, Error *error) {
    if (source_find(source, "[Content_Types].xml") ||
        (source_find(source, "mimetype") && source_find(source, "content.xml")))
        return fail(error, ERROR_INPUT, "%s is a spreadsheet or a document; save the table as CSV", source->path.text);
    *reader = find_reader(source, options);
    const SourceFile *inner = NULL;
    size_t found = 0;
    for (size_t i = 0; !*reader && i < source->count; i++)
        if (name_is_archive(source->files[i].name)) {
            inner = &source->files[i];
            found++;
        }
    if (found == 1 && !source_enter(source, inner, error))
        return false;
    *reader = found == 1 ? find_reader(source, options) : *reader;
    *reader = !*reader && data_options_want_boxes(options) ? &box_reader : *reader; /* which says what it lacks */
    return *reader ||
           fail(error, ERROR_INPUT,
                "%s: no data set here. Expected folders of pictures, sounds or logs, NumPy arrays, a CSV or TSV "
                "table, IDX files or CIFAR's binary files, in a folder or in one archive",
                source->path.text);
}

bool data_load(const char *path, const DataOptions *options, Dataset *dataset, Error *error) {
    Source source = {0};
    const Reader *reader = &array_reader;
    Collection collection = {0};
    const Arrays *arrays = &options->arrays;
    /* YOLO's users name their data by its data.yaml. */
    Path folder = path_format("%.*s.", (int)(name_base(path) - path), path);
    path = yolo_is_yaml(path) && path_exists(path) && !path_is_folder(path) ? folder.text : path;
    bool ok = arrays->examples.items && !arrays->column
                  ? arrays_read_memory(options, &collection, error)
                  : (arrays->column ? frame_open_source(options, &source, error) : source_open(path, &source, error)) &&
                        choose_reader(&source, options, &reader, error) &&
                        reader->read(&source, options, &collection, error);
    source_close(&source);
    if (ok && arrays->class_names)
        arrays_name_classes(&collection, arrays->class_names);
    ok = ok && (collection_prepare(&collection, options, reader->name, dataset, error) ||
                (error->kind != ERROR_INTERRUPTED && fail_at(error, "%s", path)));
    collection_free(&collection);
    return ok;
}

static void keep_warning(void *warnings, WarningKind kind, const char *line) {
#pragma omp critical(keep_warning)
    warnings_hear(warnings, kind, line);
}

/* The groups of the training need not be in new data, and that may be too little for its rules. */
static bool read_unsplit(const DataRequest *request, DataOptions options, Dataset *dataset, Error *error) {
    json_auto_t *warnings = NULL;
    const char *found = json_string_value(json_object_get(options.front_end->description, "group"));
    options.notifier = &(Notifier){.say = keep_warning, .context = &warnings};
    options.group = options.group ? options.group : found;
    options.test = NULL;
    options.exact = NULL;
    options.rule = SPLIT_RULE_RANDOM;
    options.is_unsplit = true;
    options.keeps_to_test = request->keeps_to_test;
    bool ok = data_load(request->path, &options, dataset, error);
    if (!ok && error->kind == ERROR_INPUT && options.group) {
        options.group = NULL;
        ok = data_load(request->path, &options, dataset, error);
    }
    for (size_t i = 0; ok && request->notifier && i < json_array_size(warnings); i++) {
        const json_t *warning = json_array_get(warnings, i);
        notify_warning(request->notifier, warning_kind(warning), "%s", json_get_text(warning, "text"));
    }
    return ok;
}

static bool read_for(const FrontEnd *front_end, const Task *task, const DataRequest *request, Dataset *dataset,
                     Error *error) {
    DataOptions options;
    if (!data_options_read(json_object_get(front_end->description, "data"), &options, error))
        return false;
    data_options_follow(&options, front_end, task);
    options.notifier = &(Notifier){0};
    options.copies = 0;
    options.exact = request->split;
    options.arrays = request->arrays;
    if (!request->is_unsplit && data_load(request->path, &options, dataset, error))
        return true;
    return (request->is_unsplit || error->kind == ERROR_INPUT) && read_unsplit(request, options, dataset, error);
}

bool data_load_for(const FrontEnd *front_end, const Task *task, const DataRequest *request, Dataset *dataset,
                   Error *error) {
    return model_data_read(read_for, front_end, task, request, dataset, error);
}

bool data_load_through(const json_t *description, const char *path, DataOptions options, Dataset *data, Error *error) {
    Preprocessing stored = {0};
    bool ok = !description || preprocessing_from_json(description, options.run.shape, &stored, error);
    if (ok && description)
        data_options_follow(&options, &stored.front_end, &stored.task.task);
    ok = ok && data_load(path, &options, data, error);
    preprocessing_free(&stored);
    return ok;
}

#include "data/logs/row_labels.h"
#include "data/tables/table.h"

#include <stdlib.h>

static bool recognizes(const Source *source) {
    return table_filter(source) != NULL;
}

bool logs_are_meant(const Source *source, const DataOptions *options) {
    if (!recognizes(source))
        return false;
    if (options->front_end)
        return options->front_end->kind == FRONT_END_LOGS;
    return options->window || options->hop ||
           !table_find_files(source, (const SourceFile *[SPLIT_COUNT]){0}, &(Error){0});
}

typedef struct {
    Logs *logs;
    size_t bytes, most_bytes; /* of all values so far */
} Decoder;

static bool decode(void *context, size_t index, const Buffer *content, Error *error) {
    Decoder *decoder = context;
    LogRecording *recording = &decoder->logs->recordings[index];
    if (__atomic_load_n(&decoder->bytes, __ATOMIC_RELAXED) > decoder->most_bytes)
        return true;
    Buffer text = {0};
    buffer_add(&text, content->bytes, content->size);
    bool ok = text.failed ? fail_memory(error) : log_read(&text, &decoder->logs->layout, false, recording, error);
    buffer_free(&text);
    if (!ok)
        log_free(recording);
    __atomic_fetch_add(&decoder->bytes, recording->rows * decoder->logs->layout.channel_count * sizeof(double),
                       __ATOMIC_RELAXED);
    return ok;
}

static bool decode_all(const Labelling *labelling, Logs *logs, Error *error) {
    Decoder decoder = {.logs = logs, .most_bytes = most_data_bytes()};
    if (!(logs->recordings = calloc(logs->files.count, sizeof *logs->recordings)))
        return fail_memory(error);
    return labelled_decode(labelling, decode, &decoder, error) &&
           (decoder.bytes <= decoder.most_bytes ||
            fail(error, ERROR_INPUT, "%s: the logs' values take more than %s, a third of the memory",
                 labelling->source->path.text, label_bytes((double)decoder.most_bytes).text));
}

static void logs_free(Logs *logs) {
    for (size_t i = 0; logs->recordings && i < logs->files.count; i++)
        log_free(&logs->recordings[i]);
    free(logs->recordings);
    json_decref(logs->classes);
    json_decref(logs->events);
    labelled_free(&logs->files);
    log_layout_free(&logs->layout);
}

static bool read_logs(Source *source, const DataOptions *options, Collection *collection, Error *error) {
    Logs logs = {.options = options};
    FileKind kind = {.singular = "log", .plural = "logs", .matches = table_filter(source)};
    Labelling labelling = {
        .source = source, .kind = &kind, .options = options, .notifier = options->notifier, .files = &logs.files};
    bool ok = logs_find(&labelling, &logs.layout, error) && decode_all(&labelling, &logs, error) &&
              logs_choose_rate(&logs, source, error) && logs_choose_window(&logs, source, error) &&
              logs_survey_labels(&logs, error) && logs_drop_short(&logs, source, error) &&
              (logs.layout.roles.group != NO_COLUMN || labelled_group(&labelling, error)) &&
              logs_collect(&logs, collection, error);
    logs_free(&logs);
    return ok;
}

const Reader log_reader = {.name = "logs", .recognizes = recognizes, .read = read_logs};

#include "data/logs/row_labels.h"
#include "data/tables/table.h"

#include <stdlib.h>

static bool recognizes(const Source *source) {
    return table_filter(source) || payloads_are_meant(source);
}

bool logs_are_meant(const Source *source, const DataOptions *options) {
    if (!recognizes(source))
        return false;
    if (options->front_end)
        return options->front_end->kind == FRONT_END_LOGS;
    return options->window || options->hop || (source->kind != SOURCE_FILE && payloads_are_meant(source)) ||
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

static void tell_repairs(const Logs *logs) {
    RepairTally tally = {0};
    for (size_t i = 0; i < logs->files.count; i++)
        repairs_count(&tally, &logs->recordings[i].repairs, logs->files.items[i].file->name);
    repairs_tell(&tally, logs->options->notifier);
}

static bool check_rate_is_known(const Logs *logs, const Source *source, Error *error) {
    const DataOptions *options = logs->options;
    return options->front_end || logs->step || !logs->layout.time_seconds ||
           !(json_is_string(options->window) || json_is_string(options->hop)) ||
           fail(error, ERROR_INPUT,
                "%s: the clock ticks too seldom to tell the rate, so give data.window and data.hop as numbers of rows",
                source->path.text);
}

/* One short table for each class may well hold separate readings, and has too few windows to learn from anyway. */
static bool check_enough_windows(const Logs *logs, const Source *source, Error *error) {
    enum { FEWEST_WINDOWS = 8, FEWEST_WITH_A_CLOCK = 3 };
    if (logs->options->window || data_options_are_bound(logs->options) || logs->layout.roles.label != NO_COLUMN ||
        !logs_are_too_few(logs))
        return true;
    size_t fewest = logs->layout.time == NO_COLUMN ? FEWEST_WINDOWS : FEWEST_WITH_A_CLOCK;
    for (size_t i = 0; i < logs->files.count; i++)
        if (logs->files.items[i].label && logs->recordings[i].rows >= logs->window + (fewest - 1) * logs->hop)
            return true;
    return fail(
        error, ERROR_INPUT,
        "%s has one table for each class, and each has fewer than %zu windows of %zu rows. Set data.window=1 if "
        "each row is a reading of its own, or else a shorter window",
        source->path.text, fewest, logs->window);
}

static void logs_free(Logs *logs) {
    json_decref(logs->gathered.sensors);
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
    static const char *const extensions[] = {".csv", ".tsv",  ".tab",  ".txt",  ".log",
                                             ".dat", ".data", ".json", ".cbor", NULL};
    bool ok = logs_gather(source, options, &logs.gathered, error);
    FileKind kind = {.singular = "log",
                     .plural = "logs",
                     .extensions = extensions,
                     .matches = table_filter(source),
                     .are_tables = true};
    Labelling labelling = {
        .source = source, .kind = &kind, .options = options, .notifier = options->notifier, .files = &logs.files};
    ok = ok && (kind.matches || fail(error, ERROR_INPUT, "%s holds no logs", source->path.text)) &&
         logs_find(&labelling, &logs, error) && decode_all(&labelling, &logs, error);
    if (ok)
        tell_repairs(&logs);
    ok = ok && logs_choose_rate(&logs, source, error) && check_rate_is_known(&logs, source, error) &&
         logs_choose_window(&logs, source, error) && check_enough_windows(&logs, source, error) &&
         logs_survey_labels(&logs, error) && logs_drop_short(&logs, source, error) &&
         (logs.layout.roles.group != NO_COLUMN || labelled_group(&labelling, error)) &&
         logs_collect(&logs, collection, error);
    logs_free(&logs);
    return ok;
}

const Reader log_reader = {.name = "logs", .recognizes = recognizes, .read = read_logs};

#include "data/arrays/series.h"

#include "base/unicode.h"
#include "data/reader.h"
#include "data/repairs.h"
#include "data/tables/cell.h"
#include "data/tables/lines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    size_t first_channel, line; /* the first in the archive's `channels` */
    const char *label;          /* in the file's content */
    SplitKind split;
} Series;

/* In the archive's `values`. */
typedef struct {
    size_t start, length;
} Channel;

/* Starts zeroed. It may take in several files. */
typedef struct {
    Buffer series, channels, values;
    size_t channel_count, longest;
    bool has_labels;
    Repairs repairs;
} Archive;

static void archive_free(Archive *archive) {
    buffer_free(&archive->series);
    buffer_free(&archive->channels);
    buffer_free(&archive->values);
}

static size_t archive_count(const Archive *archive) {
    return archive->series.size / sizeof(Series);
}

static const Series *series_at(const Archive *archive, size_t index) {
    return (const Series *)archive->series.bytes + index;
}

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && strchr(" \t", end[-1]);)
        *--end = '\0';
    return text;
}

/* A missing value has the one before it, or the first. */
static bool read_channel(char *text, Archive *archive, Error *error) {
    Channel channel = {.start = archive->values.size / sizeof(double)};
    size_t missing = 0;
    double value = NAN;
    for (char *cell; (cell = strsep(&text, ",")); channel.length++) {
        bool is_gap = cell_is_gap(cell = trim(cell));
        if (!is_gap && !(cell_number(cell, false, &value) && isfinite(value)))
            return fail(error, ERROR_INPUT, "\"%.60s\" is not a finite number", cell);
        archive->repairs.counts[REPAIR_EMPTY_VALUES] += is_gap;
        missing += isnan(value) != 0;
        buffer_add(&archive->values, &value, sizeof value);
    }
    if (missing == channel.length || archive->values.failed)
        return archive->values.failed ? fail_memory(error) : fail(error, ERROR_INPUT, "a channel has no values");
    double *values = (double *)archive->values.bytes + channel.start;
    for (size_t i = 0; i < missing; i++)
        values[i] = values[missing];
    archive->longest = channel.length > archive->longest ? channel.length : archive->longest;
    buffer_add(&archive->channels, &channel, sizeof channel);
    return true;
}

static bool read_series(char *text, Series series, Archive *archive, Error *error) {
    char *colon = strrchr(text, ':');
    if (archive->has_labels && !colon)
        return fail(error, ERROR_INPUT, "no label follows the series, after a colon");
    if (archive->has_labels || (colon && !colon[1]))
        *colon = '\0';
    series.label = archive->has_labels ? trim(colon + 1) : "";
    series.first_channel = archive->channels.size / sizeof(Channel);
    size_t count = 0;
    for (char *channel; (channel = strsep(&text, ":")); count++)
        if (!read_channel(channel, archive, error))
            return false;
    if (archive->channel_count && count != archive->channel_count)
        return fail(error, ERROR_INPUT, "%zu channels, but the first series has %zu", count, archive->channel_count);
    archive->channel_count = count;
    if ((double)count * (double)archive->longest > MOST_EXAMPLE_VALUES)
        return fail(error, ERROR_INPUT, "past the limit of %s values in a series",
                    label_count(MOST_EXAMPLE_VALUES).text);
    buffer_add(&archive->series, &series, sizeof series);
    return !(archive->series.failed || archive->channels.failed) || fail_memory(error);
}

static bool is_set(const char *line, const char *key) {
    size_t length = strlen(key);
    return strncasecmp(line, key, length) == 0 &&
           strncasecmp(line + length + strspn(line + length, " \t"), "true", 4) == 0;
}

static bool read_header_line(const char *line, Archive *archive, bool *in_data, Error *error) {
    archive->has_labels |= is_set(line, "@classLabel") || is_set(line, "@targetLabel");
    *in_data = strcasecmp(line, "@data") == 0;
    if (is_set(line, "@timeStamps"))
        return fail(error, ERROR_INPUT,
                    "its values have timestamps; save each series as a log, with a column of times");
    return *line == '@' || fail(error, ERROR_INPUT, "expected a line that starts with @, up to @data");
}

/* It cuts up the content. */
static bool archive_add(Archive *archive, Buffer *content, SplitKind split, Error *error) {
    if (!unicode_decode(content, error))
        return false;
    bool in_data = false;
    size_t number = 1, before = archive_count(archive);
    archive->has_labels = false;
    for (char *at = content->bytes; content->size && at < content->bytes + content->size; number++) {
        Span line = line_take(content, &at);
        bool is_junk = memchr(line.start, 0, span_size(line));
        *line.end = '\0';
        char *text = trim(line.start);
        if (!is_junk && (!*text || strchr("#%", *text)))
            continue;
        if (!(is_junk   ? fail(error, ERROR_INPUT, "it has bytes of 0, and so is not text")
              : in_data ? read_series(text, (Series){.line = number, .split = split}, archive, error)
                        : read_header_line(text, archive, &in_data, error)))
            return fail_at(error, "line %zu", number);
    }
    return archive_count(archive) > before || fail(error, ERROR_INPUT, "it has no series after a line @data");
}

/* As [step][channel]. */
static bool archive_example(Archive *archive, size_t index, Shape shape, double *out, Error *error) {
    const Series *series = series_at(archive, index);
    const Channel *channels = (const Channel *)archive->channels.bytes + series->first_channel;
    size_t width = (size_t)shape.width, count = archive->channel_count;
    bool is_short = false;
    for (size_t i = 0; i < count; i++) {
        const double *values = (const double *)archive->values.bytes + channels[i].start;
        if (channels[i].length > width || count != (size_t)shape.channels || shape.height != 1)
            return fail(error, ERROR_INPUT, "line %zu: a series of 1x%zux%zu, but the model takes %dx%dx%d",
                        series->line, channels[i].length, count, shape.height, shape.width, shape.channels);
        is_short |= channels[i].length < width;
        for (size_t step = 0; step < width; step++)
            out[step * count + i] = values[step < channels[i].length ? step : channels[i].length - 1];
    }
    archive->repairs.counts[REPAIR_SHORT_SERIES] += is_short;
    return true;
}

bool is_series_file(const Source *source, const SourceFile *file) {
    (void)source;
    return name_has_extension(file->name, (const char *const[]){".ts", NULL});
}

bool series_read_inputs(InputReader *reader, Buffer *content, const char *place, float *values, Error *error) {
    Archive archive = {0};
    Shape shape = reader->front_end->shape;
    double *example = calloc((size_t)shape_size(shape), sizeof *example);
    bool ok =
        example ? archive_add(&archive, content, SPLIT_TEST, error) || fail_at(error, "%s", place) : fail_memory(error);
    for (size_t i = 0; ok && i < archive_count(&archive); i++) {
        if ((ok = archive_example(&archive, i, shape, example, error) || fail_at(error, "%s", place)))
            front_end_scale(reader->front_end, example, values);
        ok =
            ok && reader->take(reader->context, values, (Origin){.file = place, .row = (int64_t)i, .start = -1}, error);
    }
    repairs_tell_of(&archive.repairs, place, reader->notifier);
    archive_free(&archive);
    free(example);
    return ok;
}

static bool recognizes(const Source *source) {
    const SourceFile *files[SPLIT_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < source->count; i++)
        count += is_series_file(source, &source->files[i]);
    return count &&
           (!table_reader.recognizes(source) || source_find_splits(source, is_series_file, files, "", &(Error){0}));
}

typedef struct {
    Archive archive;
    const SourceFile *files[SPLIT_COUNT];
    Buffer contents[SPLIT_COUNT];
} Reading;

static Path place_of(const void *context, size_t example) {
    const Reading *reading = context;
    const Series *series = series_at(&reading->archive, example);
    return path_format("%s: line %zu", reading->files[series->split]->name, series->line);
}

static bool collect(Reading *reading, Collection *collection, Error *error) {
    Archive *archive = &reading->archive;
    Dataset *examples = &collection->examples;
    size_t count = archive_count(archive), bytes = example_bytes(examples->shape, examples->type);
    const char **labels = calloc(count + 1, sizeof *labels);
    bool ok = collection_check_size(collection, count, error) &&
              ((labels && buffer_reserve(&collection->values, count * bytes)) || fail_memory(error));
    for (size_t i = 0; ok && i < count; i++) {
        const Series *series = series_at(archive, i);
        const char *name = reading->files[series->split]->name;
        labels[i] = series->label;
        ok = (archive_example(archive, i, examples->shape, (double *)(collection->values.bytes + i * bytes), error) ||
              fail_at(error, "%s", name)) &&
             (*series->label || fail(error, ERROR_INPUT, "%s: line %zu: the series has no label", name, series->line));
        buffer_commit(&collection->values, bytes);
        origins_add(&collection->origins, name, "line", series->line);
        examples->validation_count += series->split == SPLIT_VALIDATION;
        examples->test_count += series->split == SPLIT_TEST;
    }
    collection->numeric_labels = true;
    collection->recipe = json_pack("{ss}", "layout", "nlc");
    ok = ok &&
         collection_label(collection,
                          (LabelTexts){.texts = labels, .count = count, .place = place_of, .context = reading}, error);
    free(labels);
    return ok;
}

static bool read_archive(Source *source, const DataOptions *options, Collection *collection, Error *error) {
    Reading reading = {0};
    Archive *archive = &reading.archive;
    bool ok = source_find_splits(source, is_series_file, reading.files, ".ts files", error);
    for (SplitKind split = 0; ok && split < SPLIT_COUNT; split++) {
        const SourceFile *file = reading.files[split];
        ok = !file || (source_read(source, file, &reading.contents[split], error) &&
                       (archive_add(archive, &reading.contents[split], split, error) ||
                        fail_at(error, "%s", source_place(source, file).text)));
    }
    collection->examples.type = VALUES_DOUBLE;
    collection->examples.shape =
        options->front_end
            ? options->front_end->shape
            : (Shape){.height = 1, .width = (int)archive->longest, .channels = (int)archive->channel_count};
    ok = ok && (collect(&reading, collection, error) || fail_at(error, "%s", source->path.text));
    repairs_tell_of(&archive->repairs, source->path.text, options->notifier);
    for (SplitKind split = 0; split < SPLIT_COUNT; split++)
        buffer_free(&reading.contents[split]);
    archive_free(archive);
    return ok;
}

const Reader series_reader = {.name = "series", .recognizes = recognizes, .read = read_archive};

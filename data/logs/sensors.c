/* Which files are the sensors of one recording. Their names tell, or their clocks. */
#include "data/labelled/pattern.h"
#include "data/logs/clock.h"
#include "data/logs/gather.h"
#include "data/logs/join.h"
#include "data/tables/table.h"

#include <ctype.h>
#include <string.h>

enum { PEEKED_BYTES = 64 << 10 };

#define PLAIN_WORDS                                                                                                  \
    "acc", "accel", "accelerometer", "gyr", "gyro", "gyroscope", "mag", "magn", "magnetometer", "baro", "barometer", \
        "imu", "gps", "ecg", "ppg", "bvp", "eda", "emg"
/* These may name a class too, so they count only beside the first. */
#define OTHER_WORDS                                                                                              \
    "acceleration", "gravity", "orientation", "ori", "attitude", "rotation", "quaternion", "magnetic", "magnet", \
        "compass", "pressure", "light", "proximity", "location", "temp", "temperature", "humidity", "hr", "microphone"
/* And these only within a sensor's name. */
#define ADDED_WORDS                                                                                                \
    "total", "linear", "user", "uncalibrated", "calibrated", "field", "vector", "rate", "phone", "watch", "wrist", \
        "ankle", "chest", "hip", "waist", "thigh"

static const char *const plain_words[] = {PLAIN_WORDS, NULL}, *const sensor_words[] = {PLAIN_WORDS, OTHER_WORDS, NULL},
                         *const all_words[] = {PLAIN_WORDS, OTHER_WORDS, ADDED_WORDS, NULL};

typedef enum {
    BY_STEM,   /* take1/left.csv and take1/right.csv */
    BY_REST,   /* take1_acc.csv and take1_gyro.csv, or acc/take1.csv and gyro/take1.csv */
    BY_FOLDER, /* take1/acc_100Hz.csv and take1/gyro_200Hz.csv */
    SCHEME_COUNT,
} Scheme;

bool is_named_as_sensor(const char *name) {
    return text_count_words(name, sensor_words) > 0;
}

/* Punctuation counts only between digits, since it is left over where a word was taken out. */
static void add_to_key(Buffer *key, const char *part) {
    for (const char *at = part; *at; at++)
        if (!strchr("_-. ", *at) || (at > part && isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1])))
            buffer_add(key, at, 1);
}

/* Sets what a recording's files share, and the sensor's name, which is empty for none. */
static void take_apart(const char *path, Scheme scheme, Buffer *key, Buffer *sensor) {
    const char *base = name_base(path);
    buffer_drop(key, key->size);
    buffer_drop(sensor, sensor->size);
    for (const char *at = path; at < base; at = strchr(at, '/') + 1) {
        Path folder = path_format("%.*s", (int)strcspn(at, "/"), at);
        if (scheme == BY_REST && is_named_as_sensor(folder.text) &&
            text_count_words(folder.text, all_words) == text_count_words(folder.text, NULL))
            name_remove_words(folder.text, all_words, sensor);
        buffer_printf(key, "%s/", folder.text);
    }
    Path stem = name_stem(path);
    if (scheme == BY_STEM) {
        buffer_add_text(sensor, stem.text);
    } else if (is_named_as_sensor(stem.text)) {
        buffer_drop(sensor, sensor->size);
        name_remove_words(stem.text, all_words, sensor);
    }
    add_to_key(key, scheme == BY_REST ? stem.text : "");
}

/* The number of each sensor's file, for each recording; null where it has two. */
static json_t *find_recordings(const Source *source, FileFilter *is_table, Scheme scheme) {
    json_t *recordings = json_object();
    Buffer key = {0}, sensor = {0};
    for (size_t i = 0; i < source->count; i++) {
        if (!is_table(source, &source->files[i]))
            continue;
        take_apart(source->files[i].name, scheme, &key, &sensor);
        if (sensor.size && !json_object_get(recordings, buffer_text(&key)))
            json_object_set_new_nocheck(recordings, buffer_text(&key), json_object());
        json_t *files = sensor.size ? json_object_get(recordings, buffer_text(&key)) : NULL;
        json_object_set_new(files, buffer_text(&sensor),
                            json_object_get(files, buffer_text(&sensor)) ? json_null() : json_integer((json_int_t)i));
    }
    buffer_free(&key);
    buffer_free(&sensor);
    return recordings;
}

/* Those that more than a share of the recordings have. */
static json_t *usual_sensors(json_t *recordings, double share) {
    json_auto_t *counts = json_object();
    const char *key, *sensor;
    json_t *files, *value, *usual = json_array();
    json_object_foreach (recordings, key, files)
        json_object_foreach (files, sensor, value)
            json_object_set_new(counts, sensor,
                                json_integer(json_get_integer(counts, sensor) + json_is_integer(value)));
    json_object_foreach (counts, sensor, value)
        if (json_number_value(value) > share * (double)json_object_size(recordings))
            json_array_append_new(usual, json_string(sensor));
    return usual;
}

static const char *sensor_at(const json_t *sensors, size_t index) {
    const char *name = json_string_value(json_array_get(sensors, index));
    return name ? name : "";
}

/* Returns how many of the sensors have a file before the first that has none. */
static size_t list_files(const Source *source, const json_t *recording, const json_t *sensors,
                         const SourceFile **files) {
    size_t count = 0;
    for (; count < json_array_size(sensors) && json_is_integer(json_object_get(recording, sensor_at(sensors, count)));
         count++)
        files[count] = source->files + json_get_integer(recording, sensor_at(sensors, count));
    return count;
}

/* The files of the first recording that has all sensors, after skipping so many. */
static bool find_whole(const Source *source, json_t *recordings, const json_t *sensors, size_t skipped,
                       const SourceFile **files) {
    const char *key;
    json_t *recording;
    json_object_foreach (json_array_size(sensors) <= MOST_SENSORS ? recordings : NULL, key, recording)
        if (list_files(source, recording, sensors, files) == json_array_size(sensors) && !skipped--)
            return true;
    return false;
}

/* Of a file's first rows, in seconds since 1970. NaN without such a clock. */
typedef struct {
    double start, end;
} Period;

static Period period_of(Source *source, const SourceFile *file) {
    TableFile table = {0};
    Period period = {NAN, NAN};
    bool ok = log_peek(source, file, PEEKED_BYTES, &table) && table.sheet.row_count > 2;
    for (size_t column = 0; ok && column < table.sheet.columns && isnan(period.start); column++)
        period = (Period){clock_read_date(sheet_cell(&table.sheet, 1, column)),
                          clock_read_date(sheet_cell(&table.sheet, table.sheet.row_count - 1, column))};
    table_file_free(&table);
    return period;
}

static bool start_together(Period a, Period b) {
    return 2 * fabs(a.start - b.start) < fmin(a.end - a.start, b.end - b.start);
}

/* A folder's files were recorded at one time, and those of the next folder at another. */
static bool clocks_agree(Source *source, json_t *recordings, const json_t *sensors) {
    const SourceFile *first[MOST_SENSORS] = {0}, *second[MOST_SENSORS] = {0};
    if (!text_count_words(sensor_at(sensors, 0), NULL) || !find_whole(source, recordings, sensors, 0, first) ||
        !find_whole(source, recordings, sensors, 1, second))
        return false;
    Period own = period_of(source, first[0]);
    if (isnan(own.start) || !start_together(own, period_of(source, first[1])))
        return false;
    Period next = period_of(source, second[0]);
    return !start_together(own, next) && start_together(next, period_of(source, second[1]));
}

static size_t count_plain(const json_t *sensors) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(sensors); i++)
        count += text_count_words(sensor_at(sensors, i), plain_words) > 0;
    return count;
}

/* Names that a pattern takes the label from are no sensors', unless they say so. */
static bool are_sensors(Source *source, const DataOptions *options, Scheme scheme, json_t *recordings,
                        json_t *sensors) {
    if (json_array_size(sensors) < 2 ||
        !find_whole(source, recordings, sensors, 0, (const SourceFile *[MOST_SENSORS]){0}))
        return false;
    if (scheme != BY_STEM)
        return count_plain(sensors) > 0;
    return !(options->label && looks_like_pattern(options->label) && !strchr(options->label, '/')) &&
           clocks_agree(source, recordings, sensors);
}

/* Else they would be pooled as if they were one sensor. */
static bool check_unmixed(const Source *source, FileFilter *is_table, Error *error) {
    json_auto_t *recordings = find_recordings(source, is_table, BY_REST), *sensors = usual_sensors(recordings, 0.25);
    return count_plain(sensors) < 2 ||
           fail(
               error, ERROR_INPUT,
               "%s has files of several sensors, such as %s and %s, but their names do not tell which belong together. "
               "Put those of each recording in a folder",
               source->path.text, sensor_at(sensors, 0), sensor_at(sensors, 1));
}

/* The fastest comes first and gives the times, unless it is hardly faster. */
static bool add_sensors(Joiner *joiner, json_t *sensors, const SourceFile **files, bool may_reorder, Error *error) {
    size_t fastest = 0;
    double seconds[MOST_SENSORS];
    for (size_t i = 0; i < json_array_size(sensors); files++) {
        if (!joiner_add(joiner, sensor_at(sensors, i), *files, &seconds[i], error))
            return false;
        if (joiner->count == i) {
            json_array_remove(sensors, i);
            continue;
        }
        fastest = may_reorder && seconds[i] && 1.25 * seconds[i] < seconds[fastest] ? i : fastest;
        i++;
    }
    if (!joiner->count)
        return fail(error, ERROR_INPUT, "%s: the logs have no column of numbers to learn from",
                    joiner->source->path.text);
    for (size_t i = fastest; i > 0; i--) {
        LogLayout layout = joiner->layouts[i];
        joiner->layouts[i] = joiner->layouts[i - 1];
        joiner->layouts[i - 1] = layout;
    }
    json_array_insert(sensors, 0, json_array_get(sensors, fastest));
    json_array_remove(sensors, fastest + 1);
    for (size_t i = 0; i < joiner->count; i++)
        joiner->names[i] = sensor_at(sensors, i);
    return true;
}

/* One of its files stays, as the joined table or as a broken log. Returns that, or NULL if it has none. */
static const SourceFile *join_recording(const Joiner *joiner, json_t *recording, const json_t *sensors,
                                        RepairTally *tally) {
    const SourceFile *files[MOST_SENSORS], *kept = NULL;
    size_t found = list_files(joiner->source, recording, sensors, files);
    for (size_t i = joiner->count; i--;)
        if (json_is_integer(json_object_get(recording, joiner->names[i])))
            kept = joiner->source->files + json_get_integer(recording, joiner->names[i]);
    if (!kept)
        return NULL;
    Buffer table = {0};
    Repairs repairs = {0};
    Error error;
    bool ok = found == joiner->count
                  ? joiner_join(joiner, files, &table, &repairs, &error)
                  : fail(&error, ERROR_INPUT, "%s: its recording has not just one file of the sensor %s",
                         source_place(joiner->source, kept).text, joiner->names[found]);
    for (size_t i = 0; i < joiner->count; i++)
        if (json_is_integer(json_object_get(recording, joiner->names[i])))
            source_replace(joiner->source->files + json_get_integer(recording, joiner->names[i]), FILE_GONE,
                           &(Buffer){0});
    if (ok) {
        repairs_count(tally, &repairs, kept->name);
        source_replace(kept, FILE_JOINED, &table);
    } else {
        source_mark_broken(kept, error.message);
    }
    buffer_free(&table);
    return kept;
}

static void leave_out_others(Source *source, FileFilter *is_table, const Notifier *notifier) {
    const SourceFile *first = NULL;
    size_t count = 0;
    for (const SourceFile *file = source->files; file < source->files + source->count; file++)
        if ((file->state == FILE_AS_IT_IS || file->state == FILE_TABLE) && is_table(source, file)) {
            first = count++ ? first : file;
            source_replace(file, FILE_GONE, &(Buffer){0});
        }
    if (first)
        notify_warning(notifier, WARNING_LEFT_OUT,
                       "%s tables are of none of those sensors and are left out, such as %s",
                       label_count((int64_t)count).text, first->name);
}

static bool join_all(Source *source, const DataOptions *options, json_t *recordings, json_t *sensors, Error *error) {
    FileFilter *is_table = table_filter(source);
    const SourceFile *files[MOST_SENSORS];
    Joiner joiner = {.source = source};
    bool ok = find_whole(source, recordings, sensors, 0, files) &&
              add_sensors(&joiner, sensors, files, !options->front_end, error);
    Progress progress = progress_start(options->notifier);
    RepairTally tally = {0};
    size_t bytes = 0, done = 0;
    const char *key;
    json_t *recording;
    json_object_foreach (recordings, key, recording) {
        const SourceFile *kept = ok ? join_recording(&joiner, recording, sensors, &tally) : NULL;
        bytes += kept ? kept->held.size : 0;
        ok = ok && source_check_made(source, bytes, error) &&
             progress_tell(&progress, "joining the sensors", (double)++done / (double)json_object_size(recordings),
                           error);
    }
    joiner_free(&joiner);
    if (!ok)
        return false;
    Buffer names = {0};
    for (size_t i = 0; i < json_array_size(sensors); i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", sensor_at(sensors, i));
    notify(options->notifier,
           "data: each recording has a file for each of the sensors %s, joined at the times of the first",
           buffer_text(&names));
    buffer_free(&names);
    repairs_tell(&tally, options->notifier);
    leave_out_others(source, is_table, options->notifier);
    return true;
}

/* A model knows its sensors. Where no recording has them all, each file has to have all its channels. */
bool sensors_join(Source *source, const DataOptions *options, json_t **joined, Error *error) {
    const FrontEnd *given = options->front_end;
    json_t *known = given ? json_object_get(json_object_get(given->description, "log"), "sensors") : NULL;
    FileFilter *is_table = table_filter(source);
    if (!is_table || (given && json_array_size(known) < 2))
        return true;
    for (Scheme scheme = 0; scheme < SCHEME_COUNT; scheme++) {
        json_auto_t *recordings = find_recordings(source, is_table, scheme);
        json_auto_t *sensors = given ? json_copy(known) : usual_sensors(recordings, 0.5);
        if (given ? find_whole(source, recordings, sensors, 0, (const SourceFile *[MOST_SENSORS]){0})
                  : are_sensors(source, options, scheme, recordings, sensors)) {
            *joined = json_incref(sensors);
            return join_all(source, options, recordings, sensors, error);
        }
    }
    return given || check_unmixed(source, is_table, error);
}

#include "data/labelled/paths.h"

#include "data/labelled/dotted.h"
#include "data/watch/normal.h"

#include <string.h>
#include <strings.h>

#define ANOMALY "anomaly"

bool paths_are_meant(const Labelling *labelling) {
    const DataOptions *options = labelling->options;
    Watch watch = data_options_watch(options);
    return watch == WATCH_NORMALITY ||
           ((watch == WATCH_STREAM || (options->is_unsplit && options->task && data_options_want_classes(options))) &&
            !labelled_count_in_class_folders(labelling) && !dotted_names_give_classes(labelling->files, false));
}

/* The user may point at the very folder of a class, but only to try a model. */
static Path path_of(const Labelling *labelling, const LabelledFile *item) {
    const Source *source = labelling->source;
    Path own = source->path;
    for (size_t length = strlen(own.text); length > 1 && own.text[length - 1] == '/';)
        own.text[--length] = '\0';
    if (source->kind == SOURCE_FILE && strrchr(own.text, '/'))
        *strrchr(own.text, '/') = '\0';
    return labelling->options->is_unsplit ? path_format("%s/%s", name_base(own.text), item->file->name)
                                          : path_format("%s", item->file->name);
}

/* Cuts the last part off the path, and gives the folder that it then ends in. NULL if there is none. */
static const char *go_up(Path *path) {
    char *slash = strrchr(path->text, '/');
    if (slash)
        *slash = '\0';
    return slash ? name_base(path->text) : NULL;
}

static const char *class_named(const DataOptions *options, const char *folder) {
    bool has_names = options->task && data_options_watch(options) != WATCH_NORMALITY;
    const char *name = has_names ? options->task->names : NULL;
    for (int i = 0; name && i < task_answers(options->task); i++, name += strlen(name) + 1)
        if (strcasecmp(name, folder) == 0)
            return name;
    return data_options_watch(options) != WATCH_NOTHING && *folder && label_is_normal(folder, options) ? NO_LABEL
                                                                                                       : NULL;
}

static bool is_named_as_anomaly(const char *name) {
    static const char *const words[] = {"anomaly", "anomalies", "anomalous", "abnormal", "fault", "faults",
                                        "faulty",  "bad",       "broken",    "defect",   NULL};
    return text_count_words(name, words) > 0;
}

/* By a file's own name, such as normal_id_00.wav. One called other_3.csv may hold anything. */
static const char *anomaly_by_name(const DataOptions *options, const char *name) {
    Path start = path_format("%.*s", (int)strcspn(name, "0123456789.-_ "), name);
    bool is_plain = options->normal || text_count_words(start.text, (const char *const[]){"normal", "good", NULL});
    return *start.text && is_plain && label_is_normal(start.text, options) ? NO_LABEL
           : is_named_as_anomaly(name)                                     ? ANOMALY
                                                                           : NULL;
}

/* NULL if nothing in its path names a class. */
static const char *named_label(const Labelling *labelling, const LabelledFile *item) {
    const DataOptions *options = labelling->options;
    bool seeks_anomalies = data_options_watch(options) == WATCH_NORMALITY;
    Path path = path_of(labelling, item);
    const char *label = seeks_anomalies ? anomaly_by_name(options, name_base(path.text)) : NULL;
    for (const char *folder; !label && (folder = go_up(&path));) {
        label = class_named(options, folder);
        if (!label && seeks_anomalies && text_count_words(folder, NULL) == 1 && is_named_as_anomaly(folder))
            label = ANOMALY;
        if (split_in_name(folder, strlen(folder)) != SPLIT_COUNT)
            break;
    }
    return label;
}

/* Beside examples that are called normal, the others of their split are not. */
static char *unnamed_label(const Labelling *labelling, const LabelledFile *item, bool beside_normal) {
    Path path = path_of(labelling, item);
    const char *folder = go_up(&path);
    switch (data_options_watch(labelling->options)) {
    case WATCH_NOTHING:
        break;
    case WATCH_STREAM:
        return strdup(NO_LABEL);
    case WATCH_NORMALITY:
        return strdup(beside_normal ? ANOMALY : NO_LABEL);
    }
    return strdup(folder ? folder : item->file->name);
}

bool paths_label(const Labelling *labelling, Error *error) {
    LabelledFiles *files = labelling->files;
    bool has_normal[SPLIT_COUNT + 1] = {0};
    for (const LabelledFile *item = files->items; item < files->items + files->count; item++) {
        const char *label = named_label(labelling, item);
        has_normal[item->split] |= label && !*label;
    }
    for (LabelledFile *item = files->items; item < files->items + files->count; item++) {
        const char *label = named_label(labelling, item);
        if (item->split != SPLIT_COUNT &&
            !(item->label = label ? strdup(label) : unnamed_label(labelling, item, has_normal[item->split])))
            return fail_memory(error);
    }
    labelling_remove_unlabelled(labelling, "lie in no split's folder");
    return true;
}

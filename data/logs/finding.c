/* Which files are logs, and where their labels are. */
#include "data/labelled/folders.h"
#include "data/labelled/pattern.h"
#include "data/logs/logs.h"

#include <string.h>

static bool read_sample(const Labelling *labelling, LogSample *sample, Error *error) {
    const LabelledFiles *files = labelling->files;
    size_t tried = files->count < SAMPLED_LOGS ? files->count : SAMPLED_LOGS;
    for (size_t i = 0; i < tried; i++) {
        TableFile *file = &sample->files[sample->count];
        if (table_file_read(labelling->source, files->items[i * files->count / tried].file, NULL, file, error))
            sample->count++;
        else
            table_file_free(file);
    }
    return sample->count > 0;
}

/* Of walk_01.csv, Walk.2.csv or sit down 3.txt: what stands before the first digit or full stop. */
static size_t stem_length(const char *name) {
    size_t length = strcspn(name, "0123456789.(");
    while (length && strchr(" _-", name[length - 1]))
        length--;
    return length;
}

static bool names_give_classes(const LabelledFiles *files) {
    const char *first = name_base(files->items->file->name);
    bool differ = false;
    for (const LabelledFile *item = files->items; item < files->items + files->count; item++) {
        const char *name = name_base(item->file->name);
        size_t length = stem_length(name);
        if (!length || split_in_name(name, length) != SPLIT_COUNT)
            return false;
        differ |= length != stem_length(first) || strncmp(name, first, length) != 0;
    }
    return differ;
}

/* Folders give the splits, or else names such as train.csv and test_3.csv do. */
static void assign_splits(LabelledFiles *files) {
    folders_assign_splits(files);
    bool by_name = true, trains = false;
    for (const LabelledFile *item = files->items; item < files->items + files->count; item++) {
        by_name &= item->split == SPLIT_TRAIN && split_in_path(name_base(item->file->name)) != SPLIT_COUNT;
        trains |= split_in_path(name_base(item->file->name)) == SPLIT_TRAIN;
    }
    for (size_t i = 0; by_name && trains && i < files->count; i++)
        files->items[i].split = split_in_path(name_base(files->items[i].file->name));
}

static bool label_in_place(const Labelling *labelling, bool by_stem, Error *error) {
    LabelledFiles *files = labelling->files;
    assign_splits(files);
    for (LabelledFile *item = files->items; item < files->items + files->count; item++) {
        const char *name = name_base(item->file->name);
        if (item->split != SPLIT_COUNT && !(item->label = strndup(name, by_stem ? stem_length(name) : 0)))
            return fail_memory(error);
    }
    labelling_remove_unlabelled(labelling, "lie in no split's folder");
    return true;
}

/* Folders may be people's and names may be anything, so labels that change within a log come first. */
static size_t guess_label_column(const Labelling *labelling, LabelColumns columns) {
    if (columns.named != NO_COLUMN || columns.changing != NO_COLUMN)
        return columns.named != NO_COLUMN ? columns.named : columns.changing;
    if (labelled_count_in_class_folders(labelling))
        return NO_COLUMN;
    if (columns.fixed != NO_COLUMN)
        return columns.fixed;
    return columns.numbered_changes || !names_give_classes(labelling->files) ? columns.numbered : NO_COLUMN;
}

static bool survey(const Labelling *labelling, LogLayout *layout, Error *error) {
    const DataOptions *options = labelling->options;
    LogSample sample = {0};
    LabelColumns columns;
    size_t label = NO_COLUMN;
    bool ok = read_sample(labelling, &sample, error) && (layout_survey(&sample, options, layout, &columns, error) ||
                                                         fail_at(error, "%s", labelling->source->path.text));
    if (ok && !options->label)
        label = guess_label_column(labelling, columns);
    else if (ok && !header_find(layout->roles.names, "data.label", options->label_setting, &label, error))
        ok = looks_like_pattern(options->label) || fail_at(error, "%s", sample.files->place.text);
    if (ok)
        roles_set_label(&layout->roles, label);
    ok = ok && (layout_choose_channels(&sample, options, layout, error) ||
                fail_at(error, "%s", labelling->source->path.text));
    log_sample_free(&sample);
    return ok;
}

static bool label_files(const Labelling *labelling, const Roles *roles, Error *error) {
    const Notifier *notifier = labelling->notifier;
    if (roles->label != NO_COLUMN) {
        notify(notifier, "data: the label is column \"%s\" (data.label)", roles->columns[roles->label].name);
        return label_in_place(labelling, false, error);
    }
    if (labelling->options->label)
        return labelled_by_pattern(labelling, error);
    if (labelled_count_in_class_folders(labelling)) {
        notify(notifier, "data: a log's label is its folder (data.label)");
        return folders_label(labelling, error);
    }
    if (!names_give_classes(labelling->files))
        return fail(
            error, ERROR_INPUT,
            "%s holds %zu tables. If they are logs, set data.label to their labels' column or to a pattern that "
            "picks the label from a file's name, or put them in a folder for each class. Otherwise name one of "
            "them, or call them train, val and test",
            labelling->source->path.text, labelling->files->count);
    notify(notifier, "data: a log's label is the start of its name, up to a digit or a full stop (data.label)");
    return label_in_place(labelling, true, error);
}

bool logs_find(const Labelling *labelling, LogLayout *layout, Error *error) {
    const FrontEnd *given = labelling->options->front_end;
    if (given && given->kind != FRONT_END_LOGS)
        return fail(error, ERROR_INPUT, "%s holds logs, and the model was not trained on any",
                    labelling->source->path.text);
    return labelled_gather(labelling, error) &&
           (given ? layout_read_stored(given->description, labelling->options, layout, error)
                  : survey(labelling, layout, error)) &&
           label_files(labelling, &layout->roles, error) &&
           (labelling->files->count ||
            fail(error, ERROR_INPUT, "%s: none of the logs has a label", labelling->source->path.text));
}

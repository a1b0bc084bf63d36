/* Which files are logs, and where their labels are. */
#include "data/labelled/dotted.h"
#include "data/labelled/folders.h"
#include "data/labelled/lists.h"
#include "data/labelled/pattern.h"
#include "data/logs/logs.h"

#include <string.h>

static bool read_sample(const Labelling *labelling, LogSample *sample, Error *error) {
    const LabelledFiles *files = labelling->files;
    size_t tried = files->count < SAMPLED_LOGS ? files->count : SAMPLED_LOGS;
    for (size_t i = 0; i < tried; i++) {
        TableFile *file = &sample->files[sample->count];
        if (table_file_read(labelling->source, files->items[i * files->count / tried].file, SHEET_LOG, NULL, file,
                            error))
            sample->count++;
        else
            table_file_free(file);
    }
    return sample->count > 0;
}

/* Of walk_01.csv, Walk.2.csv or sit down 3.txt: what stands before the first digit or full stop. */
static size_t stem_length(const char *name) {
    size_t length = strcspn(name, "0123456789.(/");
    while (length && strchr(" _-", name[length - 1]))
        length--;
    return length;
}

/* The start of the folder that the part of the path at `part` lies in, or `part` if there is none. */
static const char *folder_above(const char *path, const char *part) {
    for (part -= part > path; part > path && part[-1] != '/';)
        part--;
    return part;
}

static const char *name_of(const LabelledFile *item, bool by_folder) {
    const char *base = name_base(item->file->name);
    return by_folder ? folder_above(item->file->name, base) : base;
}

static bool names_give_classes(const LabelledFiles *files, bool by_folder) {
    const char *first = name_of(files->items, by_folder);
    bool differ = false;
    for (const LabelledFile *item = files->items; item < files->items + files->count; item++) {
        const char *name = name_of(item, by_folder);
        size_t length = stem_length(name);
        if (!length || split_in_name(name, length) != SPLIT_COUNT)
            return false;
        differ |= length != stem_length(first) || strncmp(name, first, length) != 0;
    }
    return differ;
}

/* An app gives the user's name for a recording to its folder, as in walk_01/Accelerometer.csv. Those folders lie side
 * by side, or in those of splits. */
static bool folders_are_recordings(const LabelledFiles *files) {
    const char *first = files->items->file->name;
    size_t shared = (size_t)(name_of(files->items, true) - first);
    for (const LabelledFile *item = files->items; item < files->items + files->count; item++) {
        const char *path = item->file->name, *folder = name_of(item, true), *above = folder_above(path, folder);
        bool is_beside = (size_t)(folder - path) == shared && strncmp(path, first, shared) == 0;
        if (folder == name_base(path) || strcmp(name_base(path), name_base(first)) != 0 ||
            !(is_beside || split_in_name(above, (size_t)(folder - above)) != SPLIT_COUNT))
            return false;
    }
    return names_give_classes(files, true);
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

static bool label_in_place(const Labelling *labelling, bool by_stem, bool by_folder, Error *error) {
    LabelledFiles *files = labelling->files;
    assign_splits(files);
    for (LabelledFile *item = files->items; item < files->items + files->count; item++) {
        const char *name = name_of(item, by_folder);
        if (item->split != SPLIT_COUNT && !(item->label = strndup(name, by_stem ? stem_length(name) : 0)))
            return fail_memory(error);
    }
    labelling_remove_unlabelled(labelling, "lie in no split's folder");
    return true;
}

/* Folders may be mere parts of a download, so a list wins if it names its labels as such. */
static bool is_listed(const Labelling *labelling, const Lists *lists) {
    const char *label = labelling->options->label;
    if (label)
        return lists_have_column(lists, label);
    return (lists->count && lists->label_is_named) || (lists->count && !labelled_count_in_class_folders(labelling)) ||
           (lists->failure.kind && source_find(labelling->source, "info.labels"));
}

static bool refuse_guess(const Labelling *labelling, const Roles *roles, size_t column, const char *doubt,
                         Error *error) {
    return fail(error, ERROR_INPUT,
                "%s: the files' names or folders may give the labels, or column \"%s\" may, %s. Set data.label to that "
                "column or to a pattern on the names, or list the column in data.ignore",
                labelling->source->path.text, roles->columns[column].name, doubt);
}

/* Folders may be people's and names may be anything, so labels that change within a log come first. */
static bool guess_label_column(const Labelling *labelling, const Roles *roles, LabelColumns columns, size_t *label,
                               Error *error) {
    bool by_folders = labelled_count_in_class_folders(labelling),
         by_names = names_give_classes(labelling->files, false), may_refuse = !labelling->options->run.outputs;
    if (columns.is_restless && (by_folders || by_names) && may_refuse)
        return refuse_guess(labelling, roles, columns.changing,
                            "though it changes from row to row, as if the rows were of several sensors in turn", error);
    *label = columns.changing != NO_COLUMN || by_folders ? columns.changing
             : columns.fixed != NO_COLUMN                ? columns.fixed
             : columns.numbered_changes || !by_names     ? columns.numbered
                                                         : NO_COLUMN;
    if (by_folders || !by_names || !may_refuse)
        return true;
    if (*label == columns.fixed && columns.fixed_has_digits)
        return refuse_guess(labelling, roles, *label, "though it looks like the code of a person or a device", error);
    return *label != NO_COLUMN || columns.leading == NO_COLUMN ||
           refuse_guess(labelling, roles, columns.leading, "which has whole numbers that seldom change", error);
}

static bool find_label_column(const Labelling *labelling, const Lists *lists, const Roles *roles, LabelColumns columns,
                              size_t *label, Error *error) {
    const DataOptions *options = labelling->options;
    *label = options->label ? NO_COLUMN : columns.named;
    if (*label != NO_COLUMN || is_listed(labelling, lists))
        return true;
    if (!options->label)
        return guess_label_column(labelling, roles, columns, label, error);
    return header_find(roles->names, "data.label", options->label_setting, label, error) ||
           looks_like_pattern(options->label) ||
           fail_at(error, "%s", source_place(labelling->source, labelling->files->items->file).text);
}

static bool survey(const Labelling *labelling, const Lists *lists, const DataOptions *options, LogLayout *layout,
                   Error *error) {
    LogSample sample = {0};
    LabelColumns columns;
    size_t label = NO_COLUMN;
    bool ok = read_sample(labelling, &sample, error) &&
              (layout_survey(&sample, options, layout, &columns, error) ||
               fail_at(error, "%s", labelling->source->path.text)) &&
              find_label_column(labelling, lists, &layout->roles, columns, &label, error);
    if (ok)
        roles_set_label(&layout->roles, label);
    ok = ok && (layout_choose_channels(&sample, options, layout, error) ||
                fail_at(error, "%s", labelling->source->path.text));
    log_sample_free(&sample);
    return ok;
}

static void tell_labels(Logs *logs, const char *where) {
    logs->labels = path_format("%s", where);
    notify(logs->options->notifier, "data: a log's label is %s (data.label)", where);
}

static bool label_files(const Labelling *labelling, const Lists *lists, Logs *logs, Error *error) {
    const Roles *roles = &logs->layout.roles;
    if (roles->label != NO_COLUMN) {
        notify(labelling->notifier, "data: the label is column \"%s\" (data.label)", roles->columns[roles->label].name);
        return label_in_place(labelling, false, false, error);
    }
    if (is_listed(labelling, lists)) {
        logs->labels = path_format("as %s lists it", lists->count ? lists_name(lists) : "");
        return lists_label(lists, labelling, error);
    }
    if (labelling->options->label)
        return labelled_by_pattern(labelling, error);
    if (logs->gathered.had_folders && folders_are_recordings(labelling->files)) {
        tell_labels(logs, "the start of its folder's name, up to a digit or a full stop");
        return label_in_place(labelling, true, true, error);
    }
    if (labelled_count_in_class_folders(labelling)) {
        tell_labels(logs, "its folder");
        return folders_label(labelling, error);
    }
    bool by_stems = names_give_classes(labelling->files, false);
    if (dotted_names_give_classes(labelling->files, by_stems)) {
        tell_labels(logs, "its name, up to the first full stop");
        return dotted_label(labelling, error);
    }
    if (!by_stems)
        return fail(
            error, ERROR_INPUT,
            "%s holds %zu tables. If they are logs, set data.label to their labels' column or to a pattern that "
            "picks the label from a file's name, or put them in a folder for each class. Otherwise name one of "
            "them, or call them train, val and test",
            labelling->source->path.text, labelling->files->count);
    tell_labels(logs, "the start of its name, up to a digit or a full stop");
    return label_in_place(labelling, true, false, error);
}

static void tell_unused_lists(const Labelling *labelling, const Lists *lists, const Logs *logs) {
    const Source *source = labelling->source;
    for (const SourceFile *file = source->files; file < source->files + source->count; file++)
        if (file->state == FILE_LIST &&
            !(lists_include(lists, file) && logs->layout.roles.label == NO_COLUMN && is_listed(labelling, lists)))
            notify_warning(labelling->notifier, WARNING_LEFT_OUT, "%s is no log, and is left out",
                           source_place(source, file).text);
}

bool logs_find(const Labelling *labelling, Logs *logs, Error *error) {
    const FrontEnd *given = labelling->options->front_end;
    if (given && given->kind != FRONT_END_LOGS)
        return fail(error, ERROR_INPUT, "%s holds logs, and the model was not trained on any",
                    labelling->source->path.text);
    Lists lists = {0};
    DataOptions options = *labelling->options;
    bool ok = labelled_gather(labelling, error) && lists_find(labelling, &lists, error);
    /* A list may have the column that data.group names. */
    if (ok && options.group && lists_have_column(&lists, options.group) && is_listed(labelling, &lists))
        options.group = NULL;
    ok = ok && (given ? layout_read_stored(given->description, &options, &logs->layout, error)
                      : survey(labelling, &lists, &options, &logs->layout, error));
    if (ok)
        tell_unused_lists(labelling, &lists, logs);
    ok = ok && label_files(labelling, &lists, logs, error);
    lists_free(&lists);
    return ok && (labelling->files->count ||
                  fail(error, ERROR_INPUT, "%s: none of the logs has a label", labelling->source->path.text));
}

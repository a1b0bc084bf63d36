#include "data/labelled/labelled.h"

#include "base/hash.h"
#include "data/labelled/dotted.h"
#include "data/labelled/folders.h"
#include "data/labelled/lists.h"
#include "data/labelled/pattern.h"
#include "data/labels/targets.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_EXAMPLES = 4, MOST_NAMED = 20 };

void labelled_drop(LabelledFile *item) {
    free(item->label);
    item->label = NULL;
}

void labelled_compact(LabelledFiles *files) {
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].label)
            files->items[kept++] = files->items[i];
    files->count = kept;
}

void labelled_free(LabelledFiles *files) {
    for (size_t i = 0; i < files->count; i++)
        free(files->items[i].label);
    free(files->items);
    *files = (LabelledFiles){0};
}

void labelling_leave_out(const Labelling *labelling, SplitKind split, const char *reason) {
    LabelledFiles *files = labelling->files;
    const SourceFile *first = NULL;
    size_t kept = 0;
    for (LabelledFile *item = files->items; item < files->items + files->count; item++) {
        if (item->split != split) {
            files->items[kept++] = *item;
            continue;
        }
        first = first ? first : item->file;
        labelled_drop(item);
    }
    if (first)
        notify_warning(labelling->notifier, WARNING_LEFT_OUT, "the %s %s %s, such as %s, are left out, since %s",
                       label_count((int64_t)(files->count - kept)).text, split == SPLIT_TEST ? "test" : "validation",
                       labelling->kind->plural, source_place(labelling->source, first).text, reason);
    files->count = kept;
}

void labelling_remove_unlabelled(const Labelling *labelling, const char *what) {
    LabelledFiles *files = labelling->files;
    size_t found = files->count;
    const SourceFile *first = NULL;
    for (size_t i = 0; i < found && !first; i++)
        first = files->items[i].label ? NULL : files->items[i].file;
    labelled_compact(files);
    if (first)
        notify_warning(labelling->notifier, WARNING_LEFT_OUT, "%s %s %s and are left out, such as %s",
                       label_count((int64_t)(found - files->count)).text, labelling->kind->plural, what,
                       source_place(labelling->source, first).text);
}

bool labelled_gather(const Labelling *labelling, Error *error) {
    const Source *source = labelling->source;
    LabelledFiles *files = labelling->files;
    if (!(files->items = calloc(source->count + 1, sizeof *files->items)))
        return fail_memory(error);
    for (size_t i = 0; i < source->count; i++)
        if (labelling->kind->matches(source, &source->files[i]))
            files->items[files->count++] = (LabelledFile){.file = &source->files[i], .split = SPLIT_COUNT};
    return files->count || fail(error, ERROR_INPUT, "%s holds no %s", source->path.text, labelling->kind->plural);
}

static void tell_other_files(const Labelling *labelling, const Lists *lists) {
    const Source *source = labelling->source;
    const LabelledFiles *files = labelling->files;
    const SourceFile *first = NULL;
    FileFilter *belongs = labelling->kind->belongs;
    size_t others = 0, next = 0;
    for (const SourceFile *file = source->files; file < source->files + source->count; file++)
        if (next < files->count && files->items[next].file == file)
            next++;
        else if (*name_base(file->name) && !lists_include(lists, file) && !(belongs && belongs(source, file)) &&
                 !others++)
            first = file;
    if (first)
        notify(labelling->notifier, "data: %s files are no %s and are left out, such as %s",
               label_count((int64_t)others).text, labelling->kind->plural, first->name);
}

bool labelled_by_pattern(const Labelling *labelling, Error *error) {
    LabelledFiles *files = labelling->files;
    Pattern pattern;
    if (!pattern_compile(&pattern, "data.label", labelling->options->label, error))
        return false;
    folders_assign_splits(files);
    size_t matched[SPLIT_COUNT + 1] = {0};
    bool ok = true;
    for (LabelledFile *item = files->items; ok && item < files->items + files->count; item++) {
        Match match;
        if (item->split == SPLIT_COUNT || !pattern_match(&pattern, item->file->name, &match, error))
            continue;
        matched[item->split]++;
        ok = (item->label = strndup(match.text, match.length)) || fail_memory(error);
    }
    for (SplitKind split = SPLIT_VALIDATION; split < SPLIT_COUNT; split++)
        if (ok && matched[SPLIT_TRAIN] && !matched[split])
            labelling_leave_out(labelling, split, "data.label matches none of them");
    /* Matching again gives the error. */
    for (LabelledFile *item = files->items; ok && item < files->items + files->count; item++)
        ok = item->label || item->split == SPLIT_COUNT || pattern_match(&pattern, item->file->name, &(Match){0}, error);
    pattern_free(&pattern);
    files->numeric_labels = true;
    if (ok)
        labelling_remove_unlabelled(labelling, "lie in no split's folder");
    return ok;
}

size_t labelled_count_in_class_folders(const Labelling *labelling) {
    size_t count = labelling->files->count;
    LabelledFiles copy = {.items = calloc(count, sizeof *copy.items)};
    if (copy.items)
        memcpy(copy.items, labelling->files->items, (copy.count = count) * sizeof *copy.items);
    Labelling trial = *labelling;
    trial.files = &copy;
    trial.notifier = &(Notifier){0};
    count = copy.items && folders_label(&trial, &(Error){0}) ? copy.count : 0;
    labelled_free(&copy);
    return count;
}

/* Folders may be mere parts of a download, so a table wins if it names its labels as such and lists as many files. */
static bool label_unasked(const Labelling *labelling, const Lists *lists, Error *error) {
    size_t in_folders = lists->count || lists->failure.kind ? labelled_count_in_class_folders(labelling) : 0;
    if (lists->failure.kind && !in_folders) {
        *error = lists->failure;
        return false;
    }
    if (lists->count && (!in_folders || (lists->label_is_named && lists->listed >= in_folders - in_folders / 100)))
        return lists_label(lists, labelling, error);
    if (lists->failure.kind)
        notify_warning(labelling->notifier, WARNING_READING,
                       "the folders give the classes, since a table cannot be read: %s", lists->failure.message);
    else if (lists->count)
        notify_warning(labelling->notifier, WARNING_READING,
                       "the folders give the classes, though %s lists these %s; data.label takes one of its columns",
                       lists_name(lists), labelling->kind->plural);
    if (!dotted_names_give_classes(labelling->files, false) || labelled_count_in_class_folders(labelling))
        return folders_label(labelling, error);
    notify(labelling->notifier, "data: a %s's label is its name, up to the first full stop (data.label)",
           labelling->kind->singular);
    return dotted_label(labelling, error);
}

static bool label_files(const Labelling *labelling, const Lists *lists, Error *error) {
    const char *label = labelling->options->label;
    if (!label)
        return label_unasked(labelling, lists, error);
    if (lists_have_column(lists, label) || (lists->count && !looks_like_pattern(label)))
        return lists_label(lists, labelling, error);
    if (lists->failure.kind && !looks_like_pattern(label)) {
        *error = lists->failure;
        return false;
    }
    return labelled_by_pattern(labelling, error);
}

static int compare_files(const void *left, const void *right) {
    const LabelledFile *a = left, *b = right;
    int order = a->split != b->split ? (int)a->split - (int)b->split : strcmp(a->label, b->label);
    return order ? order : (a->file > b->file) - (a->file < b->file);
}

bool labelled_recognizes(const Source *source, const FileKind *kind) {
    size_t count = 0;
    for (size_t i = 0; i < source->count && count < FEWEST_EXAMPLES; i++)
        count += kind->matches(source, &source->files[i]);
    return count == FEWEST_EXAMPLES || (count && (source->kind == SOURCE_FILE || !table_reader.recognizes(source)));
}

bool labelled_find(const Labelling *labelling, Error *error) {
    LabelledFiles *files = labelling->files;
    Lists lists = {0};
    bool ok = labelled_gather(labelling, error) && lists_find(labelling, &lists, error);
    if (ok)
        tell_other_files(labelling, &lists);
    ok = ok && label_files(labelling, &lists, error) &&
         (files->count || fail(error, ERROR_INPUT, "%s: none of the %s has a label", labelling->source->path.text,
                               labelling->kind->plural));
    ok = ok && lists_hold_out(&lists, labelling, error);
    lists_free(&lists);
    if (ok)
        qsort(files->items, files->count, sizeof *files->items, compare_files);
    return ok;
}

static bool drop_broken(const Labelling *labelling, char *const *failures, size_t most, Error *error) {
    LabelledFiles *files = labelling->files;
    size_t broken = 0;
    const char *first = NULL;
    for (size_t i = 0; i < files->count; i++) {
        if (!failures[i])
            continue;
        first = first ? first : failures[i];
        if (broken++ < MOST_NAMED || broken <= most)
            notify_warning(labelling->notifier, WARNING_LEFT_OUT, "skipping the broken %s %s",
                           labelling->kind->singular, failures[i]);
        labelled_drop(&files->items[i]);
    }
    return broken <= most || fail(error, ERROR_INPUT, "more than 1%% of the %s %s are broken, such as %s",
                                  label_count((int64_t)files->count).text, labelling->kind->plural, first);
}

bool labelled_decode(const Labelling *labelling, FileDecoder *decode, void *context, Error *error) {
    size_t count = labelling->files->count;
    const SourceFile **files = calloc(count, sizeof(const SourceFile *));
    char **failures = calloc(count, sizeof(char *));
    for (size_t i = 0; files && i < count; i++)
        files[i] = labelling->files->items[i].file;
    Decoding decoding = {.files = files,
                         .count = count,
                         .decode = decode,
                         .context = context,
                         .most_broken = count / 100,
                         .notifier = labelling->notifier};
    bool ok = files && failures ? source_decode(labelling->source, &decoding, failures, error) &&
                                      drop_broken(labelling, failures, decoding.most_broken, error)
                                : fail_memory(error);
    for (size_t i = 0; failures && i < count; i++)
        free(failures[i]);
    free(failures);
    free(files);
    return ok;
}

bool labelled_group(const Labelling *labelling, Error *error) {
    LabelledFiles *files = labelling->files;
    Pattern pattern;
    if (!labelling->options->group || files->has_groups)
        return true;
    if (!pattern_compile(&pattern, "data.group", labelling->options->group, error))
        return false;
    bool ok = files->has_groups = true;
    for (LabelledFile *item = files->items; ok && item < files->items + files->count; item++) {
        Match match;
        if (item->label && (ok = pattern_match(&pattern, item->file->name, &match, error)))
            item->group = hash_bytes(0, match.text, match.length);
    }
    pattern_free(&pattern);
    return ok;
}

Path labelled_place(const LabelledFile *item) {
    return item->list ? path_format("%s: line %zu", item->list->name, item->line)
                      : path_format("%s", item->file ? item->file->name : "");
}

static Path place_of(const void *files, size_t example) {
    return labelled_place(&((const LabelledFiles *)files)->items[example]);
}

bool labelled_collect(const LabelledFiles *files, Collection *collection, Error *error) {
    const char **texts = calloc(files->count + 1, sizeof *texts);
    if (!texts)
        return fail_memory(error);
    for (size_t i = 0; i < files->count; i++) {
        const LabelledFile *item = &files->items[i];
        texts[i] = item->label;
        origins_add(&collection->origins, item->file ? item->file->name : "background noise", NULL, item->start);
        collection->examples.validation_count += item->split == SPLIT_VALIDATION;
        collection->examples.test_count += item->split == SPLIT_TEST;
        if (files->has_groups)
            buffer_add(&collection->groups, &item->group, sizeof item->group);
    }
    collection->examples.are_files = true;
    collection->numeric_labels = files->numeric_labels;
    collection->decimal_comma = files->decimal_comma;
    bool ok = collection_label(
        collection, (LabelTexts){.texts = texts, .count = files->count, .place = place_of, .context = files}, error);
    free(texts);
    return ok;
}

bool labelled_are_values(const Labelling *labelling) {
    if (labelling->options->head != HEAD_COUNT)
        return data_options_want_values(labelling->options);
    Collection labels = {0};
    Tally tally = {0};
    bool values = labelled_collect(labelling->files, &labels, &(Error){0}) &&
                  tally_labels(&labels, &tally, &(Error){0}) &&
                  !head_of(targets_choose_head(&labels, &tally, &(Notifier){0}))->has_classes;
    free(tally.labels);
    collection_free(&labels);
    return values;
}

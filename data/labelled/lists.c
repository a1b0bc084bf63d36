#include "data/labelled/lists.h"

#include "base/hash.h"
#include "base/set.h"
#include "data/labelled/folders.h"
#include "data/labelled/pattern.h"
#include "data/labelled/studio.h"
#include "data/labels/gaps.h"
#include "data/tables/cell.h"
#include "data/tables/columns.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* More tables than this are notes on single files, such as the boxes that a detector learns. */
enum { MOST_LISTS = 200 };
#define NO_COLUMN SIZE_MAX

struct List {
    const SourceFile *file;
    Sheet sheet;
    SplitKind split; /* by its name */
    bool has_header;
    size_t file_column, listed;
};

static const char *const table_extensions[] = {".csv", ".tsv", ".tab", NULL};

/* A competition's sample submission lists the test files with made-up labels. */
static bool may_be_list(const FileKind *kind, const SourceFile *file, bool text_too) {
    static const char *const text_extensions[] = {".txt", ".lst", NULL};
    if (studio_is_list(file) || kind->are_tables)
        return studio_is_list(file) || file->state == FILE_LIST;
    return (name_has_extension(file->name, table_extensions) ||
            (text_too && name_has_extension(file->name, text_extensions))) &&
           !strcasestr(name_base(file->name), "submission");
}

static size_t count_candidates(const Labelling *labelling, bool text_too) {
    const Source *source = labelling->source;
    size_t count = 0;
    for (size_t i = 0; i < source->count; i++)
        count += may_be_list(labelling->kind, &source->files[i], text_too);
    return count;
}

static size_t count_listed(const Lookup *lookup, const Sheet *sheet, size_t column, bool *with_extensions) {
    HashSet seen = {0};
    for (size_t row = 0; row < sheet->row_count; row++) {
        const char *cell = sheet_cell(sheet, row, column);
        if (lookup_knows(lookup, cell) && set_add(&seen, hash_text(0, cell)))
            *with_extensions |= name_has_extension(cell, lookup->kind->extensions);
    }
    size_t count = seen.count;
    set_free(&seen);
    return count;
}

/* Where files are called 1.png, 2.png and so on, any column of numbers names some. So a column counts for more if its
 * cells have extensions, and for less if it has no name, as the row numbers of pandas and R have none. */
static bool find_file_column(const Lookup *lookup, List *list) {
    const Sheet *sheet = &list->sheet;
    for (size_t column = 0, best = 0; column < sheet->columns && sheet->row_count; column++) {
        bool with_extensions = false;
        size_t listed = count_listed(lookup, sheet, column, &with_extensions),
               weight = listed * (1 + 2 * with_extensions + (*sheet_cell(sheet, 0, column) != '\0'));
        if (weight > best) {
            best = weight;
            list->file_column = column;
            list->listed = listed;
        }
    }
    if (2 * list->listed <= (sheet->row_count < lookup->count ? sheet->row_count : lookup->count))
        return false;
    const char *first = sheet_cell(sheet, 0, list->file_column);
    list->has_header = !lookup_knows(lookup, first) && !name_has_extension(first, lookup->kind->extensions);
    return true;
}

static size_t named_label_column(const List *list) {
    for (size_t column = 0; list->has_header && column < list->sheet.columns; column++)
        if (column != list->file_column && column_is_named_as_label(sheet_cell(&list->sheet, 0, column)))
            return column;
    return NO_COLUMN;
}

static int compare_lists(const void *left, const void *right) {
    const List *a = left, *b = right;
    int order = (a->split % SPLIT_COUNT != SPLIT_TRAIN) - (b->split % SPLIT_COUNT != SPLIT_TRAIN);
    order = order ? order : (named_label_column(a) == NO_COLUMN) - (named_label_column(b) == NO_COLUMN);
    order = order ? order : (a->listed < b->listed) - (a->listed > b->listed);
    return order ? order : (a->file > b->file) - (a->file < b->file);
}

/* Takes its sheet. */
static bool keep_split_list(Lists *lists, List *list, Error *error) {
    List **kept = &lists->split_lists[list->split];
    if (*kept) {
        lists->splits_in_doubt = true;
        sheet_free(&(*kept)->sheet);
    } else if (!(*kept = malloc(sizeof **kept))) {
        sheet_free(&list->sheet);
        return fail_memory(error);
    }
    **kept = *list;
    return true;
}

static bool consider(const Labelling *labelling, const SourceFile *file, Lists *lists, Error *error) {
    List *list = &lists->items[lists->count];
    *list = (List){.file = file, .split = split_in_path(file->name)};
    Buffer content = {0};
    bool ok = (studio_is_list(file) ? studio_read_table : source_read)(labelling->source, file, &content, error) &&
              (sheet_parse(&content, NULL, &list->sheet, error) ||
               fail_at(error, "%s", source_place(labelling->source, file).text));
    buffer_free(&content);
    bool names_files = ok && find_file_column(&lists->lookup, list);
    if (names_files && list->sheet.columns == 1 && list->split != SPLIT_COUNT)
        return keep_split_list(lists, list, error);
    if (names_files && list->sheet.columns > 1) {
        lists->count++;
        lists->listed += list->listed;
        return true;
    }
    sheet_free(&list->sheet);
    if (!ok && error->kind == ERROR_INPUT && (name_has_extension(file->name, table_extensions) || studio_is_list(file)))
        lists->failure = *error;
    return ok || error->kind == ERROR_INPUT;
}

bool lists_find(const Labelling *labelling, Lists *lists, Error *error) {
    const Source *source = labelling->source;
    bool text_too = count_candidates(labelling, true) <= MOST_LISTS;
    size_t candidates = count_candidates(labelling, text_too);
    if (!candidates || candidates > MOST_LISTS)
        return true;
    if (!(lists->items = calloc(candidates, sizeof(List))))
        return fail_memory(error);
    if (!lookup_create(labelling, &lists->lookup, error))
        return false;
    for (size_t i = 0; i < source->count; i++)
        if (may_be_list(labelling->kind, &source->files[i], text_too) &&
            !consider(labelling, &source->files[i], lists, error))
            return false;
    qsort(lists->items, lists->count, sizeof(List), compare_lists);
    lists->label_is_named = lists->count && named_label_column(lists->items) != NO_COLUMN;
    return true;
}

void lists_free(Lists *lists) {
    for (size_t i = 0; i < lists->count; i++)
        sheet_free(&lists->items[i].sheet);
    for (SplitKind split = 0; split < SPLIT_COUNT; split++) {
        if (lists->split_lists[split])
            sheet_free(&lists->split_lists[split]->sheet);
        free(lists->split_lists[split]);
    }
    free(lists->items);
    lookup_free(&lists->lookup);
}

bool lists_include(const Lists *lists, const SourceFile *file) {
    for (size_t i = 0; i < lists->count; i++)
        if (lists->items[i].file == file)
            return true;
    for (SplitKind split = 0; split < SPLIT_COUNT; split++)
        if (lists->split_lists[split] && lists->split_lists[split]->file == file)
            return true;
    return false;
}

const char *lists_name(const Lists *lists) {
    return lists->items[0].file->name;
}

static size_t find_column(const List *list, const char *name) {
    for (size_t column = 0; list->has_header && column < list->sheet.columns; column++)
        if (strcasecmp(sheet_cell(&list->sheet, 0, column), name) == 0)
            return column;
    char *end;
    size_t number = strtoul(strncasecmp(name, "column", 6) == 0 ? name + 6 : name, &end, 10);
    return !*end && number >= 1 && number <= list->sheet.columns ? number - 1 : NO_COLUMN;
}

bool lists_have_column(const Lists *lists, const char *column) {
    return lists->count && find_column(lists->items, column) != NO_COLUMN;
}

static Path column_name(const List *list, size_t column) {
    return list->has_header ? path_format("%s", sheet_cell(&list->sheet, 0, column))
                            : path_format("column%zu", column + 1);
}

static SplitKind split_in_cell(const char *cell) {
    return strpbrk(cell, "/\\") ? SPLIT_COUNT : split_in_name(cell, strlen(cell));
}

/* One whose cells all name splits. */
static size_t split_column(const List *list) {
    for (size_t column = 0; column < list->sheet.columns; column++) {
        size_t row = list->has_header;
        while (row < list->sheet.row_count && split_in_cell(sheet_cell(&list->sheet, row, column)) != SPLIT_COUNT)
            row++;
        if (row == list->sheet.row_count && column != list->file_column && column != named_label_column(list))
            return column;
    }
    return NO_COLUMN;
}

/* What the columns of one list are for. */
typedef struct {
    size_t label, split, group;
    bool one_hot; /* a column for each class, which holds 1 or 0 */
} Roles;

/* The one column that holds 1, where all others that could be labels hold 0. */
static size_t hot_column(const List *list, Roles roles, size_t row) {
    size_t hot = NO_COLUMN, ones = 0;
    for (size_t column = 0; column < list->sheet.columns; column++) {
        if (column == list->file_column || column == roles.split || column == roles.group)
            continue;
        char *end;
        const char *cell = sheet_cell(&list->sheet, row, column);
        double value = text_to_number(cell, &end);
        if (end == cell || *end || (value != 0 && value != 1))
            return NO_COLUMN;
        hot = value == 1 ? column : hot;
        ones += value == 1;
    }
    return ones == 1 ? hot : NO_COLUMN;
}

static bool is_one_hot(const List *list, Roles roles) {
    size_t row = 1;
    while (row < list->sheet.row_count && hot_column(list, roles, row) != NO_COLUMN)
        row++;
    return list->has_header && row == list->sheet.row_count;
}

/* `label` is a column's name, or NULL for the one that is named like a label, or else the last. */
static Roles find_roles(const List *list, const char *label, const char *group) {
    Roles roles = {.label = label ? find_column(list, label) : named_label_column(list),
                   .split = split_column(list),
                   .group = group ? find_column(list, group) : NO_COLUMN};
    roles.split = roles.split == roles.label ? NO_COLUMN : roles.split;
    if (label || roles.label != NO_COLUMN)
        return roles;
    roles.one_hot = is_one_hot(list, roles);
    for (size_t column = 0; column < list->sheet.columns; column++)
        if (column != list->file_column && column != roles.split && column != roles.group)
            roles.label = column;
    return roles;
}

static bool refuse_column(const List *list, const char *key, const char *name, Error *error) {
    Suggestion nearest = {.word = name};
    for (size_t column = 0; column < list->sheet.columns; column++)
        suggestion_offer(&nearest, column_name(list, column).text);
    return fail(error, ERROR_INPUT, "there is no column \"%s\" (%s); did you mean \"%s\"?", name, key, nearest.best);
}

static Path setting_text(const json_t *column) {
    return path_format("%s", json_is_string(column) ? json_string_value(column)
                                                    : label_number(json_number_value(column)).text);
}

static bool check_columns(const List *list, const json_t *columns, Error *error) {
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (find_column(list, setting_text(json_array_get(columns, i)).text) == NO_COLUMN)
            return refuse_column(list, "data.label", setting_text(json_array_get(columns, i)).text, error);
    return true;
}

/* A file may be listed again, as for each thing that it shows, if the rows agree. */
static bool assign(LabelledFile *item, const char *label, SplitKind split, Error *error) {
    if (item->label && strcmp(item->label, label) != 0)
        return fail(error, ERROR_INPUT, "%s is labelled \"%s\" here and \"%s\" before; a file has one label",
                    item->file->name, label, item->label);
    if (item->split != SPLIT_COUNT && split != SPLIT_COUNT && item->split != split)
        return fail(error, ERROR_INPUT, "%s is listed for two splits", item->file->name);
    item->split = split == SPLIT_COUNT ? item->split : split;
    return item->label || (item->label = strdup(label)) || fail_memory(error);
}

/* The cells of all columns that data.label lists; empty if one is a gap. */
static const char *join_labels(const List *list, size_t row, const json_t *columns, Buffer *joined) {
    buffer_drop(joined, joined->size);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *cell =
            sheet_cell(&list->sheet, row, find_column(list, setting_text(json_array_get(columns, i)).text));
        if (cell_is_missing_label(cell, true))
            return "";
        buffer_printf(joined, "%s%s", i ? LABEL_JOINT : "", cell);
    }
    return buffer_text(joined);
}

static bool label_from(const Lookup *lookup, const List *list, Roles roles, const Labelling *labelling, Buffer *joined,
                       Error *error) {
    const Sheet *sheet = &list->sheet;
    const json_t *several = labelling->options->labels;
    if (!check_columns(list, several, error))
        return false;
    size_t missing = 0, first_missing = 0;
    for (size_t row = list->has_header; row < sheet->row_count; row++) {
        const char *label = several         ? join_labels(list, row, several, joined)
                            : roles.one_hot ? sheet_cell(sheet, 0, hot_column(list, roles, row))
                                            : sheet_cell(sheet, row, roles.label);
        LookupHints hints = {.split = roles.split == NO_COLUMN ? list->split
                                                               : split_in_cell(sheet_cell(sheet, row, roles.split)),
                             .table = list->file->name};
        LabelledFile *item;
        if (!lookup_find(lookup, sheet_cell(sheet, row, list->file_column), hints, &item, error) ||
            (item && *label && !assign(item, label, hints.split, error)))
            return fail_at(error, "line %zu", sheet->rows[row].line);
        if (item && *label && !item->list) {
            item->list = list->file;
            item->line = sheet->rows[row].line;
        }
        if (!item && !missing++)
            first_missing = row;
        if (item && roles.group != NO_COLUMN)
            item->group = hash_text(0, sheet_cell(sheet, row, roles.group));
    }
    if (missing)
        notify_warning(labelling->notifier, WARNING_LEFT_OUT,
                       "%s: %s rows name no file here and are left out, such as \"%s\" on line %zu",
                       source_place(labelling->source, list->file).text, label_count((int64_t)missing).text,
                       sheet_cell(sheet, first_missing, list->file_column), sheet->rows[first_missing].line);
    return true;
}

/* The first list decides what the label is, and the others follow it. */
static bool label_from_each(const Lists *lists, const Labelling *labelling, const List **list, Buffer *joined,
                            Error *error) {
    const DataOptions *options = labelling->options;
    Roles first = find_roles(*list, options->label, options->group);
    if (first.label == NO_COLUMN)
        return options->label ? refuse_column(*list, "data.label", options->label, error)
                              : fail(error, ERROR_INPUT, "it lists the files, but has no column for their labels");
    if (options->group && first.group == NO_COLUMN && !looks_like_pattern(options->group))
        return refuse_column(*list, "data.group", options->group, error);
    labelling->files->has_groups = first.group != NO_COLUMN;
    Path label = column_name(*list, first.label);
    notify(labelling->notifier, "data: %s lists the %s in column \"%s\"; the label is %s (data.label)",
           (*list)->file->name, labelling->kind->plural, column_name(*list, (*list)->file_column).text,
           options->labels ? label_json(options->labels).text
           : first.one_hot ? "the column that holds 1"
                           : path_format("column \"%s\"", label.text).text);
    for (; *list < lists->items + lists->count; ++*list) {
        Roles roles = find_roles(*list, first.one_hot ? NULL : label.text, options->group);
        if (roles.label == NO_COLUMN || roles.one_hot != first.one_hot)
            notify_warning(labelling->notifier, WARNING_LEFT_OUT, "%s has no labels and is left out",
                           source_place(labelling->source, (*list)->file).text);
        else if (first.group != NO_COLUMN && roles.group == NO_COLUMN)
            return refuse_column(*list, "data.group", options->group, error);
        else if (!label_from(&lists->lookup, *list, roles, labelling, joined, error))
            return false;
    }
    return true;
}

static void drop_gaps(const Labelling *labelling) {
    LabelledFile *items = labelling->files->items, *end = items + labelling->files->count;
    json_auto_t *counts = json_object();
    for (const LabelledFile *item = items; item < end; item++)
        if (item->label)
            json_object_set_new_nocheck(counts, item->label, json_integer(json_get_integer(counts, item->label) + 1));
    const char *class = gaps_find_class(counts, labelling->notifier);
    for (LabelledFile *item = items; item < end; item++)
        if (item->label && gaps_include(item->label, class, labelling->options))
            labelled_drop(item);
}

bool lists_label(const Lists *lists, const Labelling *labelling, Error *error) {
    const List *list = lists->items;
    if (lists->failure.kind) {
        *error = lists->failure;
        return false;
    }
    Buffer joined = {0};
    bool ok = label_from_each(lists, labelling, &list, &joined, error);
    buffer_free(&joined);
    if (!ok)
        return fail_at(error, "%s", source_place(labelling->source, list->file).text);
    drop_gaps(labelling);
    labelling_remove_unlabelled(labelling, "have no label in a table");
    LabelledFiles *files = labelling->files;
    files->numeric_labels = true;
    files->decimal_comma = lists->items->sheet.decimal_comma;
    size_t held_out = 0;
    for (LabelledFile *item = files->items; item < files->items + files->count; item++) {
        item->split = item->split == SPLIT_COUNT ? SPLIT_TRAIN : item->split;
        held_out += item->split != SPLIT_TRAIN;
    }
    /* Tables that hold out none, or all, say nothing of splits. */
    if (!held_out || held_out == files->count)
        folders_assign_splits(files);
    for (LabelledFile *item = files->items; item < files->items + files->count; item++)
        item->split = item->split == SPLIT_COUNT ? SPLIT_TRAIN : item->split;
    return true;
}

static bool hold_out(const Lookup *lookup, const List *list, const Labelling *labelling, Error *error) {
    notify(labelling->notifier, "data: %s lists the %s %s", list->file->name,
           list->split == SPLIT_TEST ? "test" : "validation", labelling->kind->plural);
    LookupHints hints = {.split = list->split, .table = list->file->name};
    for (size_t row = list->has_header; row < list->sheet.row_count; row++) {
        LabelledFile *item;
        if (!lookup_find(lookup, sheet_cell(&list->sheet, row, 0), hints, &item, error))
            return fail_at(error, "%s: line %zu", source_place(labelling->source, list->file).text,
                           list->sheet.rows[row].line);
        if (item)
            item->split = list->split;
    }
    return true;
}

bool lists_hold_out(const Lists *lists, const Labelling *labelling, Error *error) {
    bool is_needed = lists->split_lists[SPLIT_VALIDATION] || lists->split_lists[SPLIT_TEST];
    for (size_t i = 0; i < labelling->files->count; i++)
        is_needed &= labelling->files->items[i].split == SPLIT_TRAIN;
    if (is_needed && lists->splits_in_doubt)
        notify_warning(labelling->notifier, WARNING_READING,
                       "several files list the %s of one split, so none of them is used", labelling->kind->plural);
    if (!is_needed || lists->splits_in_doubt)
        return true;
    Lookup lookup;
    bool ok = lookup_create(labelling, &lookup, error);
    for (SplitKind split = SPLIT_VALIDATION; ok && split < SPLIT_COUNT; split++)
        ok = !lists->split_lists[split] || hold_out(&lookup, lists->split_lists[split], labelling, error);
    lookup_free(&lookup);
    return ok;
}

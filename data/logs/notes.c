/* Tables beside the logs that are none: what an app notes about a recording, and lists of the logs with their labels.
 */
#include "data/logs/gather.h"
#include "data/tables/cell.h"
#include "data/tables/table.h"

#include <string.h>

enum {
    PEEKED_BYTES = 8 << 10,
    FEWEST_ROWS = 16,
    FEWEST_SLOW_ROWS = 3,
    MOST_KINDS = 64,
    MOST_LISTS = 8,
    TRIED_LOGS = 512,
    FEW_NAMES = 16
};

typedef struct {
    Source *source;
    FileFilter *is_table;
    json_t *names; /* of a log's columns, once they are needed */
    bool has_sought_names;
} Search;

static bool has_log_rows(const TableFile *file) {
    const Sheet *sheet = &file->sheet;
    bool has_numbers = false;
    for (size_t column = 0; sheet->row_count >= FEWEST_ROWS && column < sheet->columns; column++) {
        size_t numbers = 0, new_names = 0;
        for (size_t row = 2; row < FEWEST_ROWS; row++) {
            const char *cell = sheet_cell(sheet, row, column);
            numbers += cell_is_number(cell);
            new_names +=
                !cell_is_number(cell) && !strchr(cell, ':') && strcmp(cell, sheet_cell(sheet, row - 1, column)) != 0;
        }
        if (new_names == FEWEST_ROWS - 2)
            return false;
        has_numbers |= 2 * numbers > FEWEST_ROWS;
    }
    return has_numbers;
}

static bool is_named_as_list(const char *name) {
    static const char *const words[] = {"label", "labels", "annotations", "classes", "targets", NULL};
    return text_count_words(name_stem(name).text, words) && !strpbrk(name_base(name), "0123456789");
}

/* Of the first that is plainly a log, among some that are spread over the source. */
static json_t *usual_names(Search *search) {
    const Source *source = search->source;
    for (size_t i = 0; !search->has_sought_names && !search->names && i < TRIED_LOGS; i++) {
        const SourceFile *file = &source->files[(source->count / 2 + i) % source->count];
        TableFile table = {0};
        if (i < source->count && search->is_table(source, file) && !is_named_as_list(file->name) &&
            log_peek(search->source, file, PEEKED_BYTES, &table) && has_log_rows(&table))
            search->names = header_names(&table);
        table_file_free(&table);
    }
    search->has_sought_names = true;
    return search->names;
}

/* A short log has the columns of the others, or is that of a slow sensor. A list may be all numbers, as a log is. */
static bool is_note(Search *search, const SourceFile *file) {
    TableFile table = {0};
    bool is_table = log_peek(search->source, file, PEEKED_BYTES, &table),
         is_slow = table.sheet.row_count > FEWEST_SLOW_ROWS && is_named_as_sensor(name_stem(file->name).text),
         is_log = is_table && !is_named_as_list(file->name) && (is_slow || has_log_rows(&table));
    json_auto_t *names = is_table && !is_log ? header_names(&table) : NULL;
    table_file_free(&table);
    return !is_log && usual_names(search) && !json_equal(names, search->names);
}

static bool is_named_as_note(const char *name) {
    static const char *const words[] = {"meta",        "metadata", "note",    "notes",    "annotation",
                                        "annotations", "info",     "device",  "tags",     "index",
                                        "list",        "manifest", "summary", "settings", NULL};
    return text_count_words(name, words) > 0;
}

static size_t depth_of(const char *name) {
    size_t depth = 0;
    for (; (name = strchr(name, '/')); name++)
        depth++;
    return depth;
}

/* For each name without a digit, the numbers of the first and of the last file that has it. */
static json_t *find_kinds(const Search *search) {
    json_t *kinds = json_object();
    for (size_t i = 0; i < search->source->count; i++) {
        const char *name = name_base(search->source->files[i].name);
        if (strpbrk(name, "0123456789") || !search->is_table(search->source, &search->source->files[i]))
            continue;
        if (json_object_get(kinds, name))
            json_array_set_new(json_object_get(kinds, name), 1, json_integer((json_int_t)i));
        else if (json_object_size(kinds) < MOST_KINDS)
            json_object_set_new_nocheck(kinds, name, json_pack("[II]", (json_int_t)i, (json_int_t)i));
    }
    return kinds;
}

/* Leaves true for the names that recur and are of notes, and false for the others that recur. */
static void judge_kinds(Search *search, json_t *kinds) {
    const char *name;
    json_t *ends;
    void *next;
    json_object_foreach_safe (kinds, next, name, ends) {
        const SourceFile *first = search->source->files + json_integer_value(json_array_get(ends, 0)),
                         *last = search->source->files + json_integer_value(json_array_get(ends, 1));
        if (first == last)
            json_object_del(kinds, name);
        else
            json_object_set_new_nocheck(kinds, name, json_boolean(is_note(search, first) && is_note(search, last)));
    }
}

static void keep_as_list(Source *source, const SourceFile *file) {
    Buffer content = {0};
    if (source_read(source, file, &content, &(Error){0}))
        source_replace(file, FILE_LIST, &content);
    buffer_free(&content);
}

bool notes_set_aside(Source *source, const Notifier *notifier) {
    Search search = {.source = source, .is_table = table_filter(source)};
    json_auto_t *kinds = find_kinds(&search);
    bool most_have_digits = json_object_size(kinds) <= FEW_NAMES;
    judge_kinds(&search, kinds);
    size_t usual_depth = depth_of(source->files[source->count / 2].name), lists = 0, notes = 0;
    const SourceFile *first = NULL;
    for (const SourceFile *file = source->files; file < source->files + source->count; file++) {
        if (file->state != FILE_AS_IT_IS || !search.is_table(source, file))
            continue;
        const json_t *verdict = json_object_get(kinds, name_base(file->name));
        bool is_apart =
            depth_of(file->name) < usual_depth || (most_have_digits && !strpbrk(name_base(file->name), "0123456789"));
        if (lists < MOST_LISTS && (is_named_as_list(file->name) || (!verdict && is_apart)) && is_note(&search, file)) {
            keep_as_list(source, file);
            lists++;
        } else if (verdict ? json_is_true(verdict) : is_named_as_note(file->name) && is_note(&search, file)) {
            source_replace(file, FILE_GONE, &(Buffer){0});
            first = notes++ ? first : file;
        }
    }
    if (first)
        notify_warning(notifier, WARNING_LEFT_OUT, "%s tables are notes and no logs, and are left out, such as %s",
                       label_count((int64_t)notes).text, first->name);
    json_decref(search.names);
    return notes > 0;
}

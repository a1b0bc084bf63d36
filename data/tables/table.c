#include "data/tables/table.h"

#include "base/hash.h"
#include "data/labels/gaps.h"
#include "data/tables/cell.h"
#include "data/tables/label_files.h"
#include "data/tables/plans.h"
#include "data/watch/normal.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void release(void *state) {
    Table *table = state;
    for (int split = 0; split < SPLIT_COUNT; split++)
        table_file_free(&table->files[split]);
    roles_free(&table->roles);
    free(table->rows);
    free(table);
}

/* Unless no other is left to learn from. */
static void set_aside(Collection *collection, size_t column) {
    Table *table = collection->state;
    Roles *roles = &table->roles;
    table->group_name = column == collection->clock_column ? table->group_name : roles->columns[column].name;
    if (column != collection->clock_column && !collection->group_names.index)
        for (size_t i = 0; i < table->count; i++)
            group_names_add(&collection->group_names, table_cell(table->rows[i], column));
    for (size_t other = 0; other < roles->count; other++)
        if (other != column && column_is_feature(&roles->columns[other]))
            roles->columns[column].kind = COLUMN_SET_ASIDE;
}

static bool is_delimited(const Source *source, const SourceFile *file) {
    static const char *const extensions[] = {".csv", ".tsv", ".tab", NULL};
    if (file->state != FILE_AS_IT_IS)
        return file->state != FILE_LIST && file->state != FILE_GONE;
    return source->kind == SOURCE_FILE || name_has_extension(file->name, extensions);
}

static bool is_candidate(const Source *source, const SourceFile *file) {
    static const char *const extensions[] = {".txt",  ".data", ".dat", ".log", ".train", ".trn",
                                             ".test", ".tst",  ".tes", ".tra", NULL};
    static const char *const notes[] = {"readme", "licen", "copying", "citation", "info", "description"};
    if (file->state != FILE_AS_IT_IS)
        return is_delimited(source, file);
    for (size_t i = 0; i < COUNT_OF(notes) && source->count > 1; i++)
        if (strncasecmp(name_base(file->name), notes[i], strlen(notes[i])) == 0)
            return false;
    return is_delimited(source, file) || name_has_extension(file->name, extensions);
}

static size_t count_files(const Source *source, FileFilter *matches) {
    size_t count = 0;
    for (size_t i = 0; i < source->count; i++)
        count += matches(source, &source->files[i]);
    return count;
}

/* One table for each split, as opposed to logs that each have a file of labels. */
static bool have_label_files(const Source *source) {
    const SourceFile *files[SPLIT_COUNT];
    return source_may_have_label_files(source) &&
           source_find_splits(source, is_table_with_label_file, files, "", &(Error){0});
}

/* Beside CSV files, other text files are notes, unless they are very many. */
FileFilter *table_filter(const Source *source) {
    if (have_label_files(source))
        return is_table_with_label_file;
    size_t delimited = count_files(source, is_delimited), all = count_files(source, is_candidate);
    return delimited && 10 * delimited >= all ? is_delimited : all ? is_candidate : NULL;
}

bool table_find_files(const Source *source, const SourceFile *files[SPLIT_COUNT], Error *error) {
    return source_find_splits(source, table_filter(source) ? table_filter(source) : is_delimited, files, "tables",
                              error);
}

static bool recognizes(const Source *source) {
    return count_files(source, is_delimited) ||
           table_find_files(source, (const SourceFile *[SPLIT_COUNT]){0}, &(Error){0});
}

static bool may_lack_labels(const Table *table) {
    return data_options_watch(table->options) == WATCH_NORMALITY;
}

static bool find_labels(Roles *roles, const json_t *wanted, Error *error) {
    json_auto_t *positions = json_array();
    for (size_t i = 0, column; i < json_array_size(wanted); i++) {
        if (!header_find(roles->names, "data.label", json_array_get(wanted, i), &column, error))
            return false;
        for (size_t earlier = 0; earlier < i; earlier++)
            if ((size_t)json_integer_value(json_array_get(positions, earlier)) == column)
                return fail(error, ERROR_INPUT, "data.label lists the column \"%s\" twice",
                            roles->columns[column].name);
        if (json_array_append_new(positions, json_integer((json_int_t)column)) != 0)
            return fail_memory(error);
    }
    roles_set_labels(roles, json_incref(positions));
    return true;
}

/* `given` is NO_COLUMN unless it is known by now. */
static bool find_label(Table *table, size_t given, Error *error) {
    const DataOptions *options = table->options;
    Roles *roles = &table->roles;
    if (options->labels)
        return find_labels(roles, options->labels, error);
    size_t label = table->has_label_file                   ? roles->count - 1
                   : roles_named_label(roles) != NO_COLUMN ? roles_named_label(roles)
                                                           : roles_last_free(roles);
    if (options->front_end)
        label = (size_t)json_get_integer(options->front_end->description, "label");
    else if (given != NO_COLUMN)
        label = given;
    else if (options->label_setting && !header_find(roles->names, "data.label", options->label_setting, &label, error))
        return false;
    if (label >= roles->count)
        return fail(error, ERROR_INPUT, "no column is left for the label");
    roles_set_label(roles, label);
    return true;
}

/* Of the training file, unless they are a model's. */
static bool name_columns(Table *table, Error *error) {
    const DataOptions *options = table->options;
    TableFile *file = table->files;
    if (file->sheet.columns < 2 && !may_lack_labels(table))
        return fail(error, ERROR_INPUT,
                    "%s: no table, since it has one column; separate cells by commas, semicolons, tabs or spaces",
                    file->place.text);
    if (options->front_end && options->front_end->kind != FRONT_END_TABLE)
        return fail(error, ERROR_INPUT, "%s: a table, and the model was not trained on one", file->place.text);
    file->has_header = sheet_has_header(&file->sheet, options->label);
    json_t *names = options->front_end ? json_incref(json_object_get(options->front_end->description, "header"))
                                       : header_names(file);
    size_t given = may_lack_labels(table) && !options->front_end && !table->has_label_file
                       ? normal_find_column(names, options)
                       : NO_COLUMN;
    if (!roles_start(&table->roles, names, options, error) || !find_label(table, given, error))
        return fail_at(error, "%s", file->place.text);
    bool is_guess = given == NO_COLUMN && !options->front_end && !options->label_setting && !options->run.outputs &&
                    !table->has_label_file && !column_is_named_as_label(table->roles.columns[table->roles.label].name);
    if (is_guess && !table_check_label_guess(table, error))
        return false;
    if (file->sheet.title_rows)
        notify(options->notifier, "data: the table starts on line %zu, below a title", file->sheet.rows[0].line);
    if (given == file->sheet.columns)
        notify(options->notifier, "data: the training rows have no column of labels, so all are normal (data.label)");
    else if (table->roles.labels)
        notify(options->notifier, "data: the labels are the columns %s (data.label)", label_json(options->labels).text);
    else
        notify(options->notifier, "data: %sthe label is column \"%s\" (data.label)",
               file->has_header ? "" : "the table has no header; ", table->roles.columns[table->roles.label].name);
    return true;
}

/* A model needs only the columns that it has plans for. */
static void mark_needed(const Table *table, bool *needed) {
    const Roles *roles = &table->roles;
    const FrontEnd *given = table->options->front_end;
    const json_t *plans = given ? json_object_get(given->description, "columns") : NULL;
    for (size_t column = 0; column < roles->count; column++)
        needed[column] = column == roles->group || (!given && roles->columns[column].kind != COLUMN_SET_ASIDE);
    for (size_t i = 0; i < json_array_size(plans); i++)
        if (plan_column(json_array_get(plans, i)).position < roles->count)
            needed[plan_column(json_array_get(plans, i)).position] = true;
}

/* Sets `*usable` to false for a test file that only lacks the labels, as competitions have it. */
static bool match_columns(Table *table, SplitKind split, bool *usable, Error *error) {
    const Roles *roles = &table->roles;
    TableFile *file = &table->files[split];
    bool *needed = calloc(roles->count, sizeof *needed);
    if (!needed)
        return fail_memory(error);
    mark_needed(table, needed);
    Expected expected = {
        .names = roles->names, .needed = needed, .label = roles->label, .headless = !table->files->has_header};
    bool ok = header_match(file, expected, error);
    free(needed);
    if (ok && may_lack_labels(table))
        normal_match_column(file, roles->count, roles->label, table->options);
    size_t missing = NO_COLUMN;
    for (size_t i = roles_label_count(roles); ok && i-- > 0;)
        missing = file->columns[roles_label_at(roles, i)] == NO_COLUMN ? roles_label_at(roles, i) : missing;
    *usable = ok && (missing == NO_COLUMN || may_lack_labels(table));
    if (!ok || *usable)
        return ok;
    if (split != SPLIT_TEST)
        return fail(error, ERROR_INPUT, "%s: the column \"%s\" is missing", file->place.text,
                    roles->columns[missing].name);
    notify_warning(table->options->notifier, WARNING_LEFT_OUT, "%s has no labels and is left out", file->place.text);
    return true;
}

static bool add_rows(Table *table, SplitKind split, Error *error) {
    const TableFile *file = &table->files[split];
    if (!array_reserve(&table->rows, &table->capacity, table->count + file->sheet.row_count, sizeof(TableRow)))
        return fail_memory(error);
    for (size_t row = file->has_header; row < file->sheet.row_count; row++)
        table->rows[table->count++] = (TableRow){.file = file, .row = row};
    return true;
}

static bool read_file(Source *source, const SourceFile *file, Table *table, SplitKind split, Error *error) {
    bool usable = true, matched = split != SPLIT_TRAIN || table->options->front_end;
    TableFile *read = &table->files[split];
    const Notifier *notifier = table->options->notifier;
    const SourceFile *found = label_file_of(source, file), *labels = found;
    if (!table_file_read(source, file, SHEET_TABLE, &table->progress, read, error) ||
        (labels && !label_file_attach(source, &labels, read, error)))
        return false;
    repairs_tell_of(&read->sheet.repairs, read->place.text, notifier);
    if (labels)
        notify(notifier, "data: %s has the labels of %s", labels->name, file->name);
    else if (found)
        notify_warning(notifier, WARNING_LEFT_OUT, "%s only names classes, and is left out", found->name);
    table->has_label_file = labels;
    return (split != SPLIT_TRAIN || name_columns(table, error)) &&
           (!matched || match_columns(table, split, &usable, error)) && (!usable || add_rows(table, split, error));
}

static bool lacks_a_label(const Table *table, TableRow row, const char *class) {
    for (size_t i = 0; i < roles_label_count(&table->roles); i++)
        if (gaps_include(table_cell(row, roles_label_at(&table->roles, i)), table->roles.labels ? NULL : class,
                         table->options))
            return true;
    return false;
}

static void drop_unlabelled(Table *table, Collection *collection) {
    const Notifier *notifier = table->options->notifier;
    TableRows training = table_rows(table);
    training.count = table->files->sheet.row_count - table->files->has_header;
    json_auto_t *counts = column_count_texts(training, NULL, table->roles.label, MOST_DATA_CLASSES);
    const char *class = gaps_find_class(counts, notifier);
    size_t kept = 0, dropped[SPLIT_COUNT] = {0}, first_lines[SPLIT_COUNT];
    for (const TableRow *row = table->rows; row < table->rows + table->count; row++) {
        ptrdiff_t split = row->file - table->files;
        if (lacks_a_label(table, *row, class)) {
            first_lines[split] = dropped[split]++ ? first_lines[split] : table_line(*row);
            continue;
        }
        table->rows[kept++] = *row;
        collection->examples.validation_count += split == SPLIT_VALIDATION;
        collection->examples.test_count += split == SPLIT_TEST;
    }
    table->count = kept;
    for (int split = 0; split < SPLIT_COUNT; split++)
        if (dropped[split])
            notify_warning(
                notifier, WARNING_LEFT_OUT, "%s: %s rows have no label and are left out, the first on line %zu",
                table->files[split].place.text, label_count((int64_t)dropped[split]).text, first_lines[split]);
}

static Path place_of(const void *table, size_t example) {
    TableRow row = ((const Table *)table)->rows[example];
    return path_format("%s: line %zu", name_base(row.file->place.text), table_line(row));
}

/* Each column has its own decimal mark, so its numbers are written anew. Every row's label ends with NUL. */
static void join_labels(const Table *table, Buffer *joined, Buffer *names) {
    const Roles *roles = &table->roles;
    size_t count = roles_label_count(roles);
    bool *commas = calloc(count, sizeof *commas);
    joined->failed = !commas;
    for (size_t i = 0; commas && i < count; i++) {
        const char *name = roles->columns[roles_label_at(roles, i)].name;
        commas[i] = column_decimal_mark(table_rows(table), roles_label_at(roles, i)) == MARK_COMMA;
        buffer_add(names, name, strlen(name) + 1);
    }
    for (size_t at = 0; commas && at < table->count * count; at++) {
        const char *cell = table_cell(table->rows[at / count], roles_label_at(roles, at % count));
        double number;
        buffer_add_text(joined, cell_number(cell, commas[at % count], &number) ? label_number(number).text : cell);
        buffer_add(joined, (at + 1) % count ? LABEL_JOINT : "", 1);
    }
    free(commas);
}

static bool collect_labels(const Table *table, Collection *collection, Error *error) {
    const Roles *roles = &table->roles;
    const char **texts = calloc(table->count + 1, sizeof *texts);
    Buffer joined = {0};
    if (roles->labels)
        join_labels(table, &joined, &collection->value_names);
    bool ok = (texts && !joined.failed) || fail_memory(error);
    for (size_t i = 0; ok && i < table->count; i++) {
        texts[i] = !roles->labels ? table_cell(table->rows[i], roles->label)
                   : i            ? strchr(texts[i - 1], 0) + 1
                                  : joined.bytes;
        origins_add(&collection->origins, name_base(table->rows[i].file->place.text), "line",
                    table_line(table->rows[i]));
        if (roles->group == NO_COLUMN)
            continue;
        const char *group = table_cell(table->rows[i], roles->group);
        buffer_add(&collection->groups, &(uint64_t){hash_text(0, group)}, sizeof(uint64_t));
        group_names_add(&collection->group_names, group);
    }
    collection->numeric_labels = true;
    collection->decimal_comma = !roles->labels && column_decimal_mark(table_rows(table), roles->label) == MARK_COMMA;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the training file is always there, and gave the columns */
    const char *name = roles->columns[roles->label].name;
    collection->label_name = path_format("%s", *name ? name : "label");
    ok = ok && collection_label(
                   collection, (LabelTexts){.texts = texts, .count = table->count, .place = place_of, .context = table},
                   error);
    free(texts);
    buffer_free(&joined);
    return ok;
}

static bool read_table(Source *source, const DataOptions *options, Collection *collection, Error *error) {
    const SourceFile *files[SPLIT_COUNT] = {0};
    Table *table = calloc(1, sizeof *table);
    if (!table)
        return fail_memory(error);
    table->options = options;
    table->progress = progress_start(options->notifier);
    collection->state = table;
    collection->encode = table_encode;
    collection->set_aside = set_aside;
    collection->finish = table_tell_features;
    collection->release = release;
    bool ok = table_find_files(source, files, error);
    for (SplitKind split = 0; ok && split < SPLIT_COUNT; split++)
        ok = !files[split] || read_file(source, files[split], table, split, error);
    if (ok)
        drop_unlabelled(table, collection);
    return ok && table_judge_columns(table, error) && table_offer_clues(table, collection, error) &&
           collect_labels(table, collection, error);
}

const Reader table_reader = {.name = "table", .recognizes = recognizes, .read = read_table};

#include "data/watch/normal.h"

#include "data/labels/tally.h"
#include "data/tables/cell.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool read_number(const char *label, double *number) {
    return cell_number(label, false, number) || cell_number(label, true, number);
}

static bool is_listed(const char *label, const json_t *listed) {
    double own, theirs = json_number_value(listed);
    if (json_is_string(listed) && strcasecmp(label, json_string_value(listed)) == 0)
        return true;
    return (json_is_number(listed) || (json_is_string(listed) && read_number(json_string_value(listed), &theirs))) &&
           read_number(label, &own) && own == theirs;
}

bool label_is_normal(const char *label, const DataOptions *options) {
    static const char *const words[] = {"other", "others", "background", "unknown", "silence", "normal", "good", NULL};
    /* These only as the whole name, since "bearing noise" is no normal class. */
    static const char *const names[] = {"none", "nothing", "noise", "negative", "idle", "ok", "healthy", "false", NULL};
    static const char *const denials[] = {"not", "no", "non", NULL};
    bool listed = !*label || is_listed(label, options->normal);
    for (size_t i = 0; i < json_array_size(options->normal); i++)
        listed |= is_listed(label, json_array_get(options->normal, i));
    if (listed || options->normal)
        return listed;
    double number;
    if (read_number(label, &number))
        return number == 0;
    return text_count_words(label, words) ? !text_count_words(label, denials)
                                          : text_count_words(label, NULL) == 1 && text_count_words(label, names);
}

static bool refuse(const Tally *tally, const char *what, Error *error) {
    enum { MOST_NAMED = 8 };
    Buffer names = {0};
    for (size_t i = 0, named = 0; i < tally->count && named <= MOST_NAMED; i++)
        if (label_count_total(&tally->labels[i]) && named++ < MOST_NAMED)
            buffer_printf(&names, "%s\"%.40s\"", names.size ? ", " : "", tally->labels[i].name);
        else if (named > MOST_NAMED)
            buffer_add_text(&names, " and more");
    error_set(error, ERROR_INPUT, "%s; the labels are %s. data.normal lists those that stand for nothing unusual", what,
              buffer_text(&names));
    buffer_free(&names);
    return false;
}

typedef struct {
    size_t normal, other;   /* of the labels that training has */
    const char *only;       /* the last of the others */
    const char *name;       /* for the normal class */
    bool has_other_numbers; /* than 0 and 1 */
    bool has_zero;
} Survey;

static Survey survey_labels(const Tally *tally, const DataOptions *options) {
    Survey survey = {0};
    for (const LabelCount *label = tally->labels; label < tally->labels + tally->count; label++) {
        double number = 1;
        bool is_number = label_count_total(label) && read_number(label->name, &number);
        survey.has_other_numbers |= is_number && number != 0 && number != 1;
        survey.has_zero |= is_number && number == 0;
        if (!label->counts[SPLIT_TRAIN])
            continue;
        bool is_normal = label_is_normal(label->name, options);
        ++*(is_normal ? &survey.normal : &survey.other);
        survey.only = is_normal ? survey.only : label->name;
        survey.name = is_normal && !survey.name && *label->name ? label->name : survey.name;
    }
    return survey;
}

/* New data for a model may well be all of one kind. */
static bool check(const Tally *tally, Survey survey, const DataOptions *options, Error *error) {
    if (!options->normal && survey.has_zero && survey.has_other_numbers && !options->task)
        return refuse(tally, "which of the numbers are normal is not known", error);
    if (options->is_unsplit)
        return true;
    if (!survey.normal)
        return refuse(tally, "no training example is normal", error);
    return survey.other || data_options_watch(options) != WATCH_STREAM ||
           refuse(tally, "no training example is an event", error);
}

static bool relabel(Collection *collection, const Tally *tally, const char *name, const DataOptions *options) {
    int32_t *numbers = calloc(tally->count + 1, sizeof *numbers), *labels = (int32_t *)collection->labels.bytes,
            next = 1;
    if (!numbers)
        return false;
    bool keeps_kinds = data_options_watch(options) == WATCH_STREAM;
    Buffer names = {0};
    buffer_add(&names, name, strlen(name) + 1);
    for (size_t i = 0; i < tally->count; i++) {
        const char *own = tally->labels[i].name;
        if (label_is_normal(own, options))
            continue;
        if (keeps_kinds || next == 1)
            buffer_add(&names, own, strlen(own) + 1);
        numbers[i] = keeps_kinds || next == 1 ? next++ : 1;
    }
    for (size_t i = 0; i < collection_count(collection); i++)
        labels[i] = numbers[labels[i]];
    free(numbers);
    buffer_free(&collection->names);
    collection->names = names;
    return !names.failed;
}

bool normal_merge(Collection *collection, const DataOptions *given, json_t **taken, Error *error) {
    Tally tally;
    if (!tally_labels(collection, &tally, error))
        return false;
    DataOptions options = *given;
    Survey survey = survey_labels(&tally, &options);
    bool may_take = !options.normal && !options.is_unsplit && data_options_watch(given) == WATCH_NORMALITY;
    if (may_take && !survey.normal && survey.other == 1) {
        notify(options.notifier, "data: \"%s\" is the training's only class, so it is normal (data.normal)",
               survey.only);
        options.normal = *taken = json_string(survey.only);
        survey = survey_labels(&tally, &options);
    }
    const char *name = options.task ? options.task->names : survey.name ? survey.name : "other";
    bool ok =
        check(&tally, survey, &options, error) && (relabel(collection, &tally, name, &options) || fail_memory(error));
    free(tally.labels);
    return ok;
}

static bool is_named_as_label(const char *name) {
    static const char *const words[] = {"anomaly", "anomalous", "outlier", "abnormal", "fault", "faulty", NULL};
    static const char *const fillers[] = {"is", "label", "flag", NULL};
    size_t found = text_count_words(name, words);
    return column_is_named_as_label(name) ||
           (found && found + text_count_words(name, fillers) == text_count_words(name, NULL));
}

static bool is_ignored(const json_t *names, size_t column, const DataOptions *options) {
    for (size_t i = 0, found; i < json_array_size(options->ignore); i++)
        if (header_find(names, "", json_array_get(options->ignore, i), &found, &(Error){0}) && found == column)
            return true;
    return false;
}

size_t normal_find_column(json_t *names, const DataOptions *options) {
    size_t count = json_array_size(names), column;
    if (options->label_setting && header_find(names, "", options->label_setting, &column, &(Error){0}))
        return column;
    for (column = 0; !options->label && column < count; column++)
        if (is_named_as_label(json_string_value(json_array_get(names, column))) && !is_ignored(names, column, options))
            return column;
    json_array_append_new(names, json_string(options->label ? options->label : "anomaly"));
    return count;
}

static bool has_normal_label(const Sheet *sheet, size_t column, const DataOptions *options) {
    for (size_t row = 1; row < sheet->row_count; row++) {
        const char *cell = sheet_cell(sheet, row, column);
        if (*cell && !cell_is_number(cell) && label_is_normal(cell, options))
            return true;
    }
    return false;
}

void normal_match_column(TableFile *file, size_t columns, size_t label, const DataOptions *options) {
    for (size_t own = 0; file->has_header && file->columns[label] == NO_COLUMN && own < file->sheet.columns; own++) {
        bool is_free = true;
        for (size_t column = 0; column < columns; column++)
            is_free &= file->columns[column] != own;
        if (is_free &&
            (is_named_as_label(sheet_cell(&file->sheet, 0, own)) || has_normal_label(&file->sheet, own, options)))
            file->columns[label] = own;
    }
}

#include "nn/testing.h"

#include "data/preview.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MISTAKES = 12, MOST_GROUPS = 200 };
/* Each group's test has a matrix of all classes. */
#define MOST_CELLS_OF_GROUPS 4e6

static Cases cases_of(const Dataset *data, Split split, const Prediction *predictions) {
    Cases cases = dataset_cases(data, split);
    cases.predictions = predictions;
    return cases;
}

json_t *testing_scores(const Dataset *data, Split split, const Prediction *predictions, Error *error) {
    return head_of(data->task.head)->describe_test(cases_of(data, split, predictions), error);
}

Prediction *testing_decide(const Dataset *data, Split split, const Prediction *predictions, Error *error) {
    const Head *head = head_of(data->task.head);
    Prediction *decided = calloc(split.count + 1, sizeof *decided);
    if (!decided)
        (void)fail_memory(error);
    else if (head->decide)
        head->decide(cases_of(data, split, predictions), decided);
    else
        memcpy(decided, predictions, split.count * sizeof *decided);
    return decided;
}

/* The wrong answers with the largest losses, worst first. */
static json_t *mistakes_of(const Dataset *data, Split split, const Prediction *predictions) {
    size_t worst[MOST_MISTAKES + 1], count = 0;
    for (size_t i = 0; i < split.count; i++) {
        if (!predictions[i].is_wrong)
            continue;
        size_t at = count;
        for (; at > 0 && predictions[i].loss > predictions[worst[at - 1]].loss; at--)
            worst[at] = worst[at - 1];
        worst[at] = i;
        count += count < MOST_MISTAKES;
    }
    json_t *mistakes = json_array();
    for (size_t i = 0; i < count; i++) {
        const Prediction *one = &predictions[worst[i]];
        const float *targets = cases_targets(dataset_cases(data, split), worst[i]);
        json_array_append_new(mistakes, json_pack("{sI so so*}", "example", (json_int_t)split.rows[worst[i]] + 1,
                                                  "answer", json_from_number(one->value), "case",
                                                  one->details ? head_describe_case(&data->task, targets, one) : NULL));
    }
    return mistakes;
}

/* Picks some of a split's predictions, into room for all. */
typedef struct {
    const Dataset *data;
    Split all;
    const Prediction *predictions;
    uint32_t *rows;
    Prediction *picked;
} Picking;

/* Those of the group, or for a negative one those that have not leaked. */
static Split pick(const Picking *picking, int64_t group) {
    const Dataset *data = picking->data;
    Split part = {.rows = picking->rows};
    for (size_t i = 0; i < picking->all.count; i++) {
        uint32_t row = picking->all.rows[i];
        if (group < 0 ? data->leaked[row] : data->group_numbers[row] != group)
            continue;
        picking->picked[part.count] = picking->predictions[i];
        picking->rows[part.count++] = row;
    }
    return part;
}

/* Adds the part's own score and further ones, with a prefix. */
static bool add_scores(const Picking *picking, Split part, const char *prefix, json_t *fields, Error *error) {
    json_auto_t *scores = testing_scores(picking->data, part, picking->picked, error);
    const char *key;
    json_t *score;
    json_object_foreach (scores, key, score)
        if (json_is_number(score))
            json_object_set(fields, path_format("%s%s", prefix, key).text, score);
    return scores != NULL;
}

static bool add_groups(const Picking *picking, json_t *fields, Error *error) {
    const Dataset *data = picking->data;
    double cells = pow(task_answers(&data->task), head_of(data->task.head)->has_classes ? 2 : 1);
    json_auto_t *groups = json_array();
    int64_t number = 0;
    for (size_t at = 0; at < data->group_name_bytes; at += strlen(data->group_names + at) + 1) {
        Split part = pick(picking, number++);
        if (!part.count)
            continue;
        if (json_array_size(groups) == MOST_GROUPS || (double)json_array_size(groups) * cells > MOST_CELLS_OF_GROUPS)
            return true;
        json_auto_t *group = json_pack("{so sI}", "group", json_from_text(data->group_names + at), "test_examples",
                                       (json_int_t)part.count);
        if (!add_scores(picking, part, "", group, error))
            return false;
        json_array_append(groups, group);
    }
    if (json_array_size(groups) > 1)
        json_object_set(fields, "groups", groups);
    return true;
}

static bool add_parts(const Dataset *data, Split split, const Prediction *predictions, json_t *fields, Error *error) {
    Picking picking = {.data = data,
                       .all = split,
                       .predictions = predictions,
                       .rows = calloc(split.count + 1, sizeof(uint32_t)),
                       .picked = calloc(split.count + 1, sizeof(Prediction))};
    bool ok = (picking.rows && picking.picked) || fail_memory(error);
    Split unleaked = ok ? pick(&picking, -1) : split;
    ok = ok &&
         (!unleaked.count || unleaked.count == split.count ||
          add_scores(&picking, unleaked, "unleaked_", fields, error)) &&
         add_groups(&picking, fields, error);
    free(picking.rows);
    free(picking.picked);
    return ok;
}

json_t *testing_describe(const Dataset *data, Split split, const Prediction *predictions, Buffer *table, Error *error) {
    json_auto_t *fields = testing_scores(data, split, predictions, error);
    Prediction *decided = fields ? testing_decide(data, split, predictions, error) : NULL;
    if (!decided)
        return NULL;
    json_object_update_new(fields, json_pack("{so ss}", "mistakes", mistakes_of(data, split, decided),
                                             "data_fingerprint", label_hash(data->fingerprint).text));
    if (table)
        preview_add_table(data, split, decided, table);
    free(decided);
    return add_parts(data, split, predictions, fields, error) ? json_incref(fields) : NULL;
}

/* Tunes one classic model on the validation split, and scores it, within a job's time. */
#include "base/clock.h"
#include "base/files.h"
#include "baselines/features.h"
#include "baselines/novelty.h"
#include "data/input_forms.h"
#include "run/baseline.h"

#include <math.h>
#include <stdlib.h>

/* The libraries keep copies of the training examples, of up to 16 bytes for each value. */
#define MOST_TRAINING_VALUES 2e7

static const Method *method_of(BaselineKind kind) {
    static const Method *const methods[BASELINE_COUNT] = {[BASELINE_LINEAR_SVM] = &linear_svm_method,
                                                          [BASELINE_KNN] = &knn_method,
                                                          [BASELINE_KMEANS] = &kmeans_method,
                                                          [BASELINE_FOREST] = &forest_method,
                                                          [BASELINE_BOOSTED_TREES] = &boosted_trees_method,
                                                          [BASELINE_MINIROCKET] = &minirocket_method};
    return methods[kind];
}

/* As many training examples as the time allows. The sample also has room for those that validate. */
static bool gather(const Method *method, const Features *features, Fitting *fitting, Error *error) {
    const Split *splits = features->data->splits;
    Split train = splits[SPLIT_TRAIN], validation = splits[SPLIT_VALIDATION];
    fitting->width = features->width;
    fitting->smooth = features->axes != NULL;
    if (!sample_create(&fitting->queries, validation.count + splits[SPLIT_TEST].count, fitting->width, error) ||
        !features_add(features, validation, &fitting->queries, error) ||
        !features_add(features, splits[SPLIT_TEST], &fitting->queries, error))
        return false;
    double affordable = (fitting->deadline - clock_seconds()) /
                        (method->example_seconds(fitting) + features_example_seconds(features->data));
    train.count = (size_t)fmin(fmax(fmin(affordable, MOST_TRAINING_VALUES / (double)fitting->width), FEWEST_EXAMPLES),
                               (double)train.count);
    return sample_create(&fitting->train, train.count + validation.count, fitting->width, error) &&
           features_add(features, train, &fitting->train, error);
}

static void add_score(json_t *fields, const Dataset *data, const char *split, double error) {
    HeadScore score = head_score(data->task.head);
    json_object_set_new(fields, path_format("%s_%s", split, score.key).text,
                        json_from_number(score.is_share ? 1 - error : data->task.scales->unit * sqrt(error)));
}

/* The mean over the test's classes of their shares of right answers. Its queries are those from `first` on. */
static double balanced_accuracy(const Fitting *fitting, const float *answers, size_t first) {
    double sum = 0, present = 0;
    for (int label = 0; label < fitting->outputs; label++) {
        double count = 0, right = 0;
        for (size_t i = first; i < fitting->queries.count; i++)
            if (fitting->queries.targets[i] == (float)label) {
                count++;
                right += answers[i] == (float)label;
            }
        sum += count ? right / count : 0;
        present += count > 0;
    }
    return sum / present;
}

/* As a network's refit: the chosen setting once more, with the validation examples added. */
static bool refit(const Method *method, const Features *features, Fitting *fitting, Outcome *outcome, Error *error) {
    double cost = outcome->cost;
    fitting->setting = outcome->setting;
    fitting->validation_count = 0;
    bool ok = features_add(features, features->data->splits[SPLIT_VALIDATION], &fitting->train, error) &&
              method->fit(fitting, outcome, error);
    outcome->cost = cost;
    return ok;
}

static bool fit_features(const Method *method, const Dataset *data, Fitting *fitting, Outcome *outcome, Effort *effort,
                         Error *error) {
    if (features_least_seconds(data) > fitting->deadline - clock_seconds())
        return true;
    Features features;
    bool ok = features_fit(&features, data, fitting->seed, error) && gather(method, &features, fitting, error);
    double began = clock_seconds();
    ok = ok && method->fit(fitting, outcome, error);
    *effort = (Effort){.examples = fitting->train.count,
                       .refitted = fitting->may_refit && fitting->train.count == data->splits[SPLIT_TRAIN].count &&
                                   clock_seconds() + 1.5 * (clock_seconds() - began) < fitting->deadline,
                       .reduced_to = features.axes ? "components" : NULL,
                       .width = features.width};
    ok = ok && (!effort->refitted || refit(method, &features, fitting, outcome, error));
    outcome->bytes += features.axes ? (double)(features.width * features.inputs * sizeof(float)) : 0;
    features_free(&features);
    return ok;
}

static bool fit_data(const Method *method, const Dataset *data, Fitting *fitting, Outcome *outcome, Effort *effort,
                     Error *error) {
    Sample *queries = &fitting->queries;
    queries->targets = calloc(fitting->validation_count + data->splits[SPLIT_TEST].count, sizeof(float));
    if (!queries->targets)
        return fail_memory(error);
    for (SplitKind split = SPLIT_VALIDATION; split <= SPLIT_TEST; split++)
        for (size_t i = 0; i < data->splits[split].count; i++)
            queries->targets[queries->count++] = data->targets[data->splits[split].rows[i]];
    return method->fit_data(data, fitting, outcome, effort, error);
}

static json_t *describe(const Method *method, const Dataset *data, const Fitting *fitting, const Outcome *outcome,
                        Effort effort) {
    if (!effort.examples)
        return json_pack("{ss}", "skipped", NO_TIME_FOR_BASELINE);
    size_t validated = data->splits[SPLIT_VALIDATION].count;
    json_t *fields = json_object();
    add_score(fields, data, "validation", outcome->cost);
    add_score(fields, data, "test",
              fitting_error(fitting, outcome->answers, validated, data->splits[SPLIT_TEST].count));
    if (head_score(data->task.head).is_share)
        json_object_set_new(fields, "balanced_accuracy",
                            json_from_number(balanced_accuracy(fitting, outcome->answers, validated)));
    json_object_update_new(fields, json_pack("{sI sI sI sb s{sf}}", "bytes", (json_int_t)outcome->bytes, "examples",
                                             (json_int_t)effort.examples, "available_examples",
                                             (json_int_t)data->splits[SPLIT_TRAIN].count, "refitted", effort.refitted,
                                             "tuned", method->tuned, outcome->setting));
    if (effort.reduced_to)
        json_object_set_new(fields, effort.reduced_to, json_integer((json_int_t)effort.width));
    return fields;
}

/* Gives the fields of a "baseline" event. The deadline is on the clock. */
__attribute__((visibility("default"))) json_t *nas_baseline(const Dataset *data, const json_t *job, double deadline,
                                                            Error *error);

json_t *nas_baseline(const Dataset *data, const json_t *job, double deadline, Error *error) {
    int kind = text_find(baseline_names, json_get_text(job, "name"));
    if (kind < 0)
        return json_pack("{ss}", "skipped", "there is no such baseline");
    Watch watch = head_of(data->task.head)->watch;
    if (watch == WATCH_NORMALITY && (kind == BASELINE_MIXTURE || kind == BASELINE_KNN))
        return novelty_baseline((BaselineKind)kind, data, (uint64_t)json_get_integer(job, "seed"), deadline, error);
    const Method *method = method_of((BaselineKind)kind);
    if (watch != WATCH_NOTHING || task_target_size(&data->task) > 1 || !method)
        return json_pack("{ss+}", "skipped", "it is no model for data.task=", head_names[data->task.head]);
    if (method->missing)
        return json_pack("{ss+}", "skipped", "this build was made without ", method->missing);
    InputForm form;
    if (!input_form_of_data(data, &form, error))
        return NULL;
    const char *refusal = baseline_refusal((BaselineKind)kind, baseline_input(data->shape, form));
    if (refusal)
        return json_pack("{ss}", "skipped", refusal);
    Fitting fitting = {.has_classes = head_of(data->task.head)->has_classes,
                       .outputs = task_outputs(&data->task),
                       .validation_count = data->splits[SPLIT_VALIDATION].count,
                       .may_refit = json_is_true(json_object_get(job, "refit")),
                       .deadline = deadline,
                       .seed = (uint64_t)json_get_integer(job, "seed")};
    Outcome outcome = {.answers = calloc(fitting.validation_count + data->splits[SPLIT_TEST].count, sizeof(float))};
    Effort effort = {0};
    bool ok = outcome.answers
                  ? (method->fit_data ? fit_data : fit_features)(method, data, &fitting, &outcome, &effort, error)
                  : fail_memory(error);
    json_t *fields = ok ? describe(method, data, &fitting, &outcome, effort) : NULL;
    free(outcome.answers);
    sample_free(fitting.train);
    sample_free(fitting.queries);
    return fields;
}

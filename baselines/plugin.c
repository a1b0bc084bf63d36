/* Tunes one classic model on the validation split, and scores it, within a job's time. */
#include "base/clock.h"
#include "base/files.h"
#include "baselines/features.h"
#include "run/baseline.h"

#include <math.h>
#include <stdlib.h>

/* The libraries keep copies of the training examples, of up to 16 bytes for each value. */
#define MOST_TRAINING_VALUES 2e7
#define FEWEST_EXAMPLES 200.0

static const Method *method_of(BaselineKind kind) {
    static const Method *const methods[BASELINE_COUNT] = {[BASELINE_LINEAR_SVM] = &linear_svm_method,
                                                          [BASELINE_KNN] = &knn_method,
                                                          [BASELINE_KMEANS] = &kmeans_method,
                                                          [BASELINE_FOREST] = &forest_method,
                                                          [BASELINE_BOOSTED_TREES] = &boosted_trees_method};
    return methods[kind];
}

static bool sample_create(Sample *sample, size_t count, size_t width, Error *error) {
    *sample = (Sample){.features = calloc(count, width * sizeof(float)), .targets = calloc(count, sizeof(float))};
    return (sample->features && sample->targets) || fail_memory(error);
}

static void sample_free(Sample sample) {
    free(sample.features);
    free(sample.targets);
}

/* As many training examples as the time allows. The sample also has room for those that validate. */
static bool gather(const Method *method, const Features *features, Fitting *fitting, Error *error) {
    const Split *splits = features->data->splits;
    Split train = splits[SPLIT_TRAIN], validation = splits[SPLIT_VALIDATION];
    fitting->width = features->width;
    fitting->smooth = features->axes != NULL;
    fitting->validation_count = validation.count;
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
    fitting->setting = outcome->setting;
    fitting->validation_count = 0;
    return features_add(features, features->data->splits[SPLIT_VALIDATION], &fitting->train, error) &&
           method->fit(fitting, outcome, error);
}

static json_t *score(const Method *method, const Features *features, Fitting *fitting, bool may_refit, Outcome *outcome,
                     Error *error) {
    const Dataset *data = features->data;
    size_t examples = fitting->train.count, validated = fitting->validation_count;
    double began = clock_seconds();
    if (!method->fit(fitting, outcome, error))
        return NULL;
    json_auto_t *fields = json_object();
    add_score(fields, data, "validation", outcome->cost);
    bool refits = may_refit && examples == data->splits[SPLIT_TRAIN].count &&
                  clock_seconds() + 1.5 * (clock_seconds() - began) < fitting->deadline;
    if (refits && !refit(method, features, fitting, outcome, error))
        return NULL;
    add_score(fields, data, "test",
              fitting_error(fitting, outcome->answers, validated, data->splits[SPLIT_TEST].count));
    if (head_score(data->task.head).is_share)
        json_object_set_new(fields, "balanced_accuracy",
                            json_from_number(balanced_accuracy(fitting, outcome->answers, validated)));
    double bytes = outcome->bytes + (features->axes ? (double)(features->width * features->inputs * sizeof(float)) : 0);
    json_object_update_new(fields, json_pack("{sI sI sI sb s{sf} so*}", "bytes", (json_int_t)bytes, "examples",
                                             (json_int_t)examples, "available_examples",
                                             (json_int_t)data->splits[SPLIT_TRAIN].count, "refitted", refits, "tuned",
                                             method->tuned, outcome->setting, "components",
                                             features->axes ? json_integer((json_int_t)features->width) : NULL));
    return json_incref(fields);
}

/* Gives the fields of a "baseline" event. The deadline is on the clock. */
__attribute__((visibility("default"))) json_t *nas_baseline(const Dataset *data, const json_t *job, double deadline,
                                                            Error *error);

json_t *nas_baseline(const Dataset *data, const json_t *job, double deadline, Error *error) {
    int kind = text_find(baseline_names, json_get_text(job, "name"));
    if (kind < 0)
        return json_pack("{ss}", "skipped", "there is no such baseline");
    const Method *method = method_of((BaselineKind)kind);
    if (method->missing)
        return json_pack("{ss+}", "skipped", "this build was made without ", method->missing);
    if (features_least_seconds(data) > deadline - clock_seconds())
        return json_pack("{ss}", "skipped", NO_TIME_FOR_BASELINE);
    Features features;
    Fitting fitting = {.has_classes = head_of(data->task.head)->has_classes,
                       .outputs = task_outputs(&data->task),
                       .deadline = deadline,
                       .seed = (uint64_t)json_get_integer(job, "seed")};
    Outcome outcome = {0};
    bool ok = features_fit(&features, data, fitting.seed, error) && gather(method, &features, &fitting, error) &&
              ((outcome.answers = calloc(fitting.queries.count, sizeof(float))) || fail_memory(error));
    json_t *fields =
        ok ? score(method, &features, &fitting, json_is_true(json_object_get(job, "refit")), &outcome, error) : NULL;
    free(outcome.answers);
    sample_free(fitting.train);
    sample_free(fitting.queries);
    features_free(&features);
    return fields;
}

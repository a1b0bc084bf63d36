#include "baselines/novelty.h"

#include "base/clock.h"
#include "baselines/features.h"
#include "baselines/nearest.h"
#include "heads/alarms.h"
#include "heads/mixture.h"

#include <math.h>
#include <stdlib.h>

enum { NEIGHBOURS = 5, COMPONENTS = 8 };

typedef struct {
    const Dataset *data;
    size_t width;
    Sample normal, queries; /* the validation examples, and then the test's */
    float *scores;
    double setting, bytes;
} Novelty;

static bool score_by_neighbours(Novelty *novelty, Error *error) {
    size_t width = novelty->width, k = novelty->normal.count < NEIGHBOURS ? novelty->normal.count : NEIGHBOURS;
    uint32_t *found = calloc(novelty->queries.count, k * sizeof *found);
    bool ok = found ? nearest_find(novelty->normal, novelty->queries, width, k, found, error) : fail_memory(error);
    for (size_t i = 0; ok && i < novelty->queries.count; i++)
        for (const uint32_t *neighbour = found + i * k; neighbour < found + (i + 1) * k; neighbour++) {
            double squares = 0;
            for (size_t j = 0; j < width; j++)
                squares +=
                    pow(novelty->queries.features[i * width + j] - novelty->normal.features[*neighbour * width + j], 2);
            novelty->scores[i] += (float)(sqrt(squares) / (double)k);
        }
    free(found);
    novelty->setting = (double)k;
    novelty->bytes = (double)(novelty->normal.count * width * sizeof(float));
    return ok;
}

static bool score_by_mixture(Novelty *novelty, uint64_t seed, Error *error) {
    size_t width = novelty->width;
    Mixture mixture;
    MixtureData data = {
        .features = novelty->normal.features, .count = novelty->normal.count, .width = width, .seed = seed};
    bool ok = mixture_fit(data, COMPONENTS, &mixture, error);
    for (size_t i = 0; ok && i < novelty->queries.count; i++)
        novelty->scores[i] = mixture_score(&mixture, width, novelty->queries.features + i * width);
    novelty->setting = mixture.components;
    novelty->bytes = novelty->setting * (double)((width + 1) * (width + 2) * sizeof(float)) / 2;
    mixture_free(&mixture);
    return ok;
}

/* Of the queries from `first` on, which are this split's. */
static Cases judge(const Novelty *novelty, const Task *task, SplitKind split, size_t first, Prediction *predictions) {
    Cases cases = dataset_cases(novelty->data, novelty->data->splits[split]);
    cases.task = task;
    cases.predictions = predictions;
    for (size_t i = 0; i < cases.count; i++)
        predictions[i] = anomaly_judge(task, *cases_targets(cases, i), novelty->scores[first + i]);
    return cases;
}

static json_t *describe(const Novelty *novelty, const char *tuned, Prediction *predictions, Error *error) {
    Task task = novelty->data->task;
    const Head *head = head_of(task.head);
    Cases validation = judge(novelty, &task, SPLIT_VALIDATION, 0, predictions);
    Scores scores;
    Alarm alarm;
    if (!head->evaluate(validation, head->usual_metric, false, &scores, error) ||
        !head->set_alarm(validation, &alarm, error))
        return NULL;
    task.alarm = alarm;
    json_auto_t *test = head->describe_test(judge(novelty, &task, SPLIT_TEST, validation.count, predictions), error);
    json_int_t examples = (json_int_t)novelty->normal.count;
    return test ? json_pack("{so sO sO sO sI sI sI sb s{sf}}", "validation_auc", json_from_number(scores.score),
                            "test_auc", json_object_get(test, "test_auc"), "test_miss_rate",
                            json_object_get(test, "test_miss_rate"), "test_false_alarm_share",
                            json_object_get(test, "test_false_alarm_share"), "bytes", (json_int_t)novelty->bytes,
                            "examples", examples, "available_examples", examples, "refitted", false, "tuned", tuned,
                            novelty->setting)
                : NULL;
}

static json_t *fit_and_describe(BaselineKind kind, const Features *features, uint64_t seed, Error *error) {
    const Dataset *data = features->data;
    uint32_t rows[MOST_MIXTURE_EXAMPLES];
    Split normal = dataset_normal_rows(data, rows, COUNT_OF(rows));
    size_t count = data->splits[SPLIT_VALIDATION].count + data->splits[SPLIT_TEST].count;
    Novelty novelty = {.data = data, .width = features->width, .scores = calloc(count, sizeof(float))};
    Prediction *predictions = calloc(count, sizeof *predictions);
    bool ok = ((novelty.scores && predictions) || fail_memory(error)) &&
              sample_create(&novelty.normal, normal.count, novelty.width, error) &&
              sample_create(&novelty.queries, count, novelty.width, error) &&
              features_add(features, normal, &novelty.normal, error) &&
              features_add(features, data->splits[SPLIT_VALIDATION], &novelty.queries, error) &&
              features_add(features, data->splits[SPLIT_TEST], &novelty.queries, error) &&
              (kind == BASELINE_KNN ? score_by_neighbours(&novelty, error) : score_by_mixture(&novelty, seed, error));
    json_t *fields = ok ? describe(&novelty, kind == BASELINE_KNN ? "k" : "components", predictions, error) : NULL;
    sample_free(novelty.normal);
    sample_free(novelty.queries);
    free(novelty.scores);
    free(predictions);
    return fields;
}

json_t *novelty_baseline(BaselineKind kind, const Dataset *data, uint64_t seed, double deadline, Error *error) {
    if (features_least_seconds(data) > deadline - clock_seconds())
        return json_pack("{ss}", "skipped", NO_TIME_FOR_BASELINE);
    Features features;
    json_t *fields = NULL;
    if (features_fit(&features, data, seed, error))
        fields = kind == BASELINE_MIXTURE && features.width > MOST_MIXTURE_FEATURES
                     ? json_pack("{ss}", "skipped", "there are too many features for it")
                     : fit_and_describe(kind, &features, seed, error);
    features_free(&features);
    return fields;
}

/* Tells how far an input lies from the normal ones. A network learns its features by telling made-up faults from normal
 * examples, and its last layer is then replaced by a mixture on those features (nn/mixture_layer.h). */
#include "base/numbers.h"
#include "heads/alarms.h"
#include "heads/distances.h"
#include "heads/intervals.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* So many real anomalies count as much as all made-up ones. */
#define TRUSTED_ANOMALIES 3.0
/* A threshold from a few examples is uncertain, so it aims at this share of the limit. */
#define AIMED_SHARE 0.75

static void read_targets(const Task *task, double label, float *target) {
    (void)task;
    *target = (float)label;
}

static Prediction predict(const Task *task, const float *target, const float *outputs) {
    return anomaly_judge(task, *target, least_distance(outputs, task->alarm.components, task->alarm.axes));
}

Prediction anomaly_judge(const Task *task, float target, float score) {
    bool is_past = score > task->alarm.threshold;
    return (Prediction){.loss = fabs(log(((double)score + FLT_MIN) / task->alarm.threshold)),
                        .value = is_past,
                        .score = score,
                        .is_wrong = is_past != (target != TARGET_NORMAL)};
}

/* The scores by their targets. Free them whatever this returns. */
static bool sort_scores(Cases cases, Peaks kinds[TARGET_MADE_UP + 1], Error *error) {
    bool ok = true;
    for (int kind = 0; kind <= TARGET_MADE_UP; kind++)
        ok &= peaks_start(&kinds[kind], cases.count);
    for (size_t i = 0; ok && i < cases.count; i++) {
        Peaks *own = &kinds[(int)fminf(*cases_targets(cases, i), TARGET_MADE_UP)];
        own->values[own->count++] = fmin(cases.predictions[i].score, FLT_MAX);
    }
    for (int kind = 0; ok && kind <= TARGET_MADE_UP; kind++)
        numbers_sort(kinds[kind].values, kinds[kind].count);
    return ok || fail_memory(error);
}

static void free_scores(Peaks kinds[TARGET_MADE_UP + 1]) {
    for (int kind = 0; kind <= TARGET_MADE_UP; kind++)
        free(kinds[kind].values);
}

/* The chance that a strange example scores higher than a normal one. NaN unless there are both. */
static double area_under_curve(Peaks normal, Peaks strange) {
    double beaten = 0;
    for (const double *score = strange.values; score < strange.values + strange.count; score++)
        beaten += (double)(peaks_above(normal, *score) + peaks_above(normal, nextafter(*score, -INFINITY))) / 2;
    return 1 - beaten / ((double)normal.count * (double)strange.count);
}

static bool evaluate(Cases cases, Metric metric, bool balanced, Scores *scores, Error *error) {
    (void)metric, (void)balanced;
    Peaks kinds[TARGET_MADE_UP + 1];
    bool ok = sort_scores(cases, kinds, error);
    double sum = 0, total = 0,
           weights[] = {[TARGET_ANOMALY] = (double)kinds[TARGET_ANOMALY].count,
                        [TARGET_MADE_UP] = kinds[TARGET_MADE_UP].count ? TRUSTED_ANOMALIES : 0};
    for (int kind = TARGET_ANOMALY; ok && kind <= TARGET_MADE_UP; total += weights[kind++])
        sum += weights[kind] ? weights[kind] * area_under_curve(kinds[TARGET_NORMAL], kinds[kind]) : 0;
    *scores = (Scores){.cost = 1 - sum / total, .score = sum / total};
    free_scores(kinds);
    return ok;
}

static bool set_alarm(Cases cases, Alarm *alarm, Error *error) {
    Peaks kinds[TARGET_MADE_UP + 1];
    bool ok = sort_scores(cases, kinds, error);
    Peaks normal = kinds[TARGET_NORMAL];
    *alarm = cases.task->alarm;
    if (ok && normal.count) {
        double threshold = alarm_threshold(normal, AIMED_SHARE * alarm->limit * (double)(normal.count + 1));
        /* Normal examples that are all alike stay below it on any processor. */
        alarm->threshold = (float)fmin(1.001 * threshold + 1e-3, 1e30);
    }
    free_scores(kinds);
    return ok;
}

/* By Hanley and McNeil. */
static double auc_deviation(double auc, double normal, double strange) {
    return sqrt((auc * (1 - auc) + (strange - 1) * (auc / (2 - auc) - auc * auc) +
                 (normal - 1) * (2 * auc * auc / (1 + auc) - auc * auc)) /
                (normal * strange));
}

static json_t *describe_scores(Cases cases, Peaks normal, Peaks strange) {
    Alarm alarm = cases.task->alarm;
    double auc = area_under_curve(normal, strange), normals = (double)normal.count, due = (double)strange.count,
           raised = (double)peaks_above(normal, alarm.threshold),
           missed = due - (double)peaks_above(strange, alarm.threshold);
    return json_pack("{so so so sf sf sI sI sI s{so so so} so so}", "test_auc", json_from_number(auc), "test_miss_rate",
                     json_from_number(missed / due), "test_false_alarm_share", json_from_number(raised / normals),
                     "threshold", (double)alarm.threshold, "false_alarm_limit", alarm.limit, "test_alarms_due",
                     (json_int_t)due, "test_missed", (json_int_t)missed, "test_false_alarms", (json_int_t)raised,
                     "intervals", "test_auc", interval_around(auc, auc_deviation(auc, normals, due), 0, 1),
                     "test_miss_rate", interval_of_share(missed, due), "test_false_alarm_share",
                     interval_of_share(raised, normals), "tradeoff", alarm_tradeoff(normal, strange, normals),
                     "timeline", alarm_timeline(cases, cases.predictions));
}

static json_t *describe_test(Cases cases, Error *error) {
    Peaks kinds[TARGET_MADE_UP + 1];
    json_t *fields =
        sort_scores(cases, kinds, error) ? describe_scores(cases, kinds[TARGET_NORMAL], kinds[TARGET_ANOMALY]) : NULL;
    free_scores(kinds);
    if (!fields)
        (void)fail_memory(error);
    return fields;
}

static json_t *describe_result(const Task *task, const json_t *test, bool balanced) {
    (void)task, (void)balanced;
    return alarm_describe_result(test);
}

static void tell(const json_t *result, Buffer *text) {
    int64_t due = json_get_integer(result, "test_alarms_due"), examples = json_get_integer(result, "test_examples");
    const json_t *shares = json_object_get(json_object_get(result, "intervals"), "test_false_alarm_share");
    double limit = json_get_number(result, "false_alarm_limit");
    if (due)
        buffer_printf(text, "At its threshold it misses %s of %s anomalies. ",
                      label_count(json_get_integer(result, "test_missed")).text, label_count(due).text);
    else
        buffer_add_text(text, "No example is labelled as an anomaly, so nothing shows how many it finds. ");
    buffer_printf(text, "It raises a false alarm for %s of %s normal examples",
                  label_count(json_get_integer(result, "test_false_alarms")).text, label_count(examples - due).text);
    if (json_number_value(json_array_get(shares, 0)) > limit)
        buffer_printf(text, ", which is MORE than the limit of %g%%; they may come from other conditions", 100 * limit);
    buffer_add_text(text, ".");
}

static json_t *decode_target(const Task *task, double target) {
    (void)task;
    return json_string(target == TARGET_NORMAL ? "normal" : "anomaly");
}

static json_t *decode(const Task *task, const float *score, Shape original, Buffer *text) {
    (void)original;
    bool is_past = *score > task->alarm.threshold;
    buffer_printf(text, "%s (%.4g)", is_past ? "anomaly" : "normal", (double)*score);
    return json_pack("{so sb}", "score", json_from_number(*score), "anomalous", is_past);
}

static void summarize(const Cases splits[3], const Notifier *notifier) {
    int64_t counts[3][TARGET_MADE_UP + 1] = {{0}};
    for (int split = 0; split < 3; split++)
        for (size_t i = 0; i < splits[split].count; i++)
            counts[split][(int)fminf(*cases_targets(splits[split], i), TARGET_MADE_UP)]++;
    const int64_t *held_out = counts[1];
    notify(notifier, "data: the validation has %s normal examples, %s real anomalies and %s made-up faults",
           label_count(held_out[TARGET_NORMAL]).text, label_count(held_out[TARGET_ANOMALY]).text,
           label_count(held_out[TARGET_MADE_UP]).text);
    notify(notifier, "data: the test has %s normal examples and %s anomalies",
           label_count(counts[2][TARGET_NORMAL]).text, label_count(counts[2][TARGET_ANOMALY]).text);
    double limit = splits->task->alarm.limit;
    if (limit * (double)held_out[TARGET_NORMAL] < 1)
        notify_warning(notifier, WARNING_LABELS,
                       "%s normal validation examples cannot show a share of %g false alarms, so the threshold is "
                       "estimated. That takes %s there",
                       label_count(held_out[TARGET_NORMAL]).text, limit, label_count((int64_t)ceil(1 / limit)).text);
}

static Label describe(const Task *task) {
    (void)task;
    return (Label){"anomalies to find"};
}

static const HeadScore further_scores[] = {
    {.key = "test_miss_rate", .title = "test miss rate", .short_title = "missed", .is_share = true},
    {.key = "test_false_alarm_share", .title = "test false alarms", .short_title = "false alarms", .is_share = true},
    {.key = "threshold", .title = "threshold", .short_title = "threshold"},
    {0}};

const Head anomaly_head = {.least_outputs = 1,
                           .most_outputs = 1,
                           .has_classes = true,
                           .watch = WATCH_NORMALITY,
                           .loss = LOSS_CROSS_ENTROPY,
                           .way_out = WAY_OUT_DISTANCE,
                           .metrics = 1 << METRIC_AUC,
                           .usual_metric = METRIC_AUC,
                           .score = {.key = "auc", .title = "AUC", .is_share = true},
                           .further_scores = further_scores,
                           .read_targets = read_targets,
                           .predict = predict,
                           .evaluate = evaluate,
                           .set_alarm = set_alarm,
                           .describe_test = describe_test,
                           .describe_result = describe_result,
                           .tell = tell,
                           .decode_target = decode_target,
                           .decode = decode,
                           .summarize = summarize,
                           .describe = describe};

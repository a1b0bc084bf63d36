/* Tells when something happens in a stream. It learns as a classifier of windows, whose class 0 is no event, and is
 * scored on whole streams: by the events that it misses at a rate of false alarms. */
#include "base/files.h"
#include "base/numbers.h"
#include "heads/alarms.h"
#include "heads/detector.h"
#include "heads/intervals.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_EVENT_CLASSES = 1000 };
/* New streams differ from the held-out ones, so the threshold aims at this share of the limit. */
#define AIMED_SHARE 0.5
/* Where there is room above that, the threshold lies halfway to all but this share of the events. */
#define FAINTEST_SHARE 0.02

static int class_of(Cases cases, size_t index) {
    return (int)*cases_targets(cases, index);
}

static bool has_mark(Cases cases, size_t index, unsigned marks) {
    return cases.marks && cases.marks[cases.rows[index]] & marks;
}

static bool starts_event(Cases cases, size_t index) {
    return class_of(cases, index) && (!index || class_of(cases, index - 1) != class_of(cases, index) ||
                                      has_mark(cases, index, MARK_STREAM_START | MARK_EVENT_START));
}

/* Of the windows that hold no event. */
static double hours_of(Cases cases) {
    double windows = 0;
    for (size_t i = 0; i < cases.count; i++)
        windows += !class_of(cases, i) && !has_mark(cases, i, MARK_PADDING);
    return windows * cases.task->alarm.hop_seconds / 3600;
}

static void read_targets(const Task *task, double label, float *target) {
    (void)task;
    *target = (float)label;
}

static Prediction predict(const Task *task, const float *target, const float *logits) {
    int event = detector_likeliest(logits, task_outputs(task));
    double total = log_sum_exp(logits, task_outputs(task));
    return (Prediction){.loss = total - logits[(int)*target], .value = event, .score = exp(logits[event] - total)};
}

static bool step(Cases cases, size_t index, Alarm alarm, Detector *detector) {
    if (has_mark(cases, index, MARK_STREAM_START))
        *detector = (Detector){0};
    Prediction window = cases.predictions[index];
    return detector_step(&(DetectorRule){alarm.threshold, alarm.smoothing, alarm.rest}, detector, (int32_t)window.value,
                         (float)window.score);
}

static double logit_of(double probability) {
    double held = fmin(fmax(probability, 1e-12), 1 - 1e-6);
    return log(held / (1 - held));
}

/* The highest mean of each event, and of what would be one false alarm, as logits. Free both whatever this returns. */
static bool find_peaks(Cases cases, Alarm alarm, Peaks *normal, Peaks *events) {
    bool ok = peaks_start(normal, cases.count);
    if (!peaks_start(events, cases.count) || !ok)
        return false;
    Detector detector = {0};
    size_t peak_at = 0;
    for (size_t i = 0; i < cases.count; i++) {
        step(cases, i, alarm, &detector);
        Peaks *own = class_of(cases, i) ? events : normal;
        bool is_new = own == events
                          ? starts_event(cases, i)
                          : !normal->count || i - peak_at > (size_t)alarm.rest || has_mark(cases, i, MARK_STREAM_START);
        own->count += is_new;
        double score = own == normal || cases.predictions[i].value == class_of(cases, i) ? detector.score : 0;
        if (is_new || score > own->values[own->count - 1]) {
            own->values[own->count - 1] = score;
            peak_at = own == normal ? i : peak_at;
        }
    }
    Peaks *both[] = {normal, events};
    for (size_t side = 0; side < COUNT_OF(both); side++) {
        for (size_t i = 0; i < both[side]->count; i++)
            both[side]->values[i] = logit_of(both[side]->values[i]);
        numbers_sort(both[side]->values, both[side]->count);
    }
    return true;
}

/* A tail that is only supposed must not cost most of the events. */
static double least_threshold(Peaks normal, Peaks events, double allowed) {
    if (!normal.count)
        return 0;
    double highest = normal.values[normal.count - 1], usual = events.count ? events.values[events.count / 2] : INFINITY;
    return fmin(alarm_threshold(normal, allowed), fmax(highest, (highest + usual) / 2));
}

/* Half of the cost is the share that is missed. The other half counts near misses too, since events are few. */
static Scores choose_threshold(Peaks normal, Peaks events, double allowed, float *threshold) {
    double least = least_threshold(normal, events, allowed), near_misses = 0, count = fmax((double)events.count, 1);
    for (size_t i = 0; i < events.count; i++)
        near_misses += 1 / (1 + exp(events.values[i] - least));
    size_t found = peaks_above(events, least);
    double faintest = found ? events.values[events.count - found + (size_t)(FAINTEST_SHARE * (double)found)] : least,
           chosen = (least + faintest) / 2;
    *threshold = nextafterf((float)(1 / (1 + exp(-chosen))), 1);
    return (Scores){.cost = (1 - (double)found / count + near_misses / count) / 2,
                    .score = (double)peaks_above(events, chosen) / count};
}

static bool choose_alarm(Cases cases, Alarm *chosen, Scores *best, Error *error) {
    Alarm alarm = *chosen = cases.task->alarm;
    double allowed = AIMED_SHARE * alarm.limit * hours_of(cases), loss = 0;
    *best = (Scores){.cost = INFINITY};
    for (size_t i = 0; i < cases.count; i++)
        loss += cases.predictions[i].loss;
    bool ok = true;
    for (alarm.smoothing = 1; ok && isfinite(loss) && alarm.smoothing <= DETECTOR_MOST_SMOOTHING; alarm.smoothing++) {
        Peaks normal, events;
        ok = find_peaks(cases, alarm, &normal, &events) || fail_memory(error);
        Scores scores = ok ? choose_threshold(normal, events, allowed, &alarm.threshold) : *best;
        if (scores.cost < best->cost) {
            *best = scores;
            *chosen = alarm;
        }
        free(normal.values);
        free(events.values);
    }
    return ok;
}

static bool evaluate(Cases cases, Metric metric, bool balanced, Scores *scores, Error *error) {
    (void)metric, (void)balanced;
    return choose_alarm(cases, &(Alarm){0}, scores, error);
}

static bool set_alarm(Cases cases, Alarm *alarm, Error *error) {
    return choose_alarm(cases, alarm, &(Scores){0}, error);
}

/* What remains is each window that fires, and for an event that is missed the window that came nearest. */
static void decide(Cases cases, Prediction *decided) {
    Detector detector = {0};
    Prediction *missed = NULL;
    bool is_found = false;
    for (size_t i = 0; i < cases.count; i++) {
        bool fires = step(cases, i, cases.task->alarm, &detector);
        int label = class_of(cases, i);
        if (!label || starts_event(cases, i)) {
            missed = NULL;
            is_found = false;
        }
        bool hits = fires && !is_found && cases.predictions[i].value == label;
        decided[i] = (Prediction){.loss = fires ? detector.score : 1 - detector.score,
                                  .value = fires ? cases.predictions[i].value : 0,
                                  .score = detector.score,
                                  .is_wrong = fires && !hits,
                                  .is_quiet = !fires};
        bool is_nearer = label && !fires && !is_found && (!missed || detector.score > missed->score);
        if (missed && (hits || is_nearer)) {
            missed->is_quiet = true;
            missed->is_wrong = false;
        }
        if (is_nearer) {
            missed = &decided[i];
            missed->is_quiet = false;
            missed->is_wrong = true;
        }
        is_found |= hits;
    }
}

typedef struct {
    json_int_t events, hits, false_alarms, repeats;
} Tally;

/* By class, with the sums in the place of class 0. A second alarm for one event is a false one. */
static void tally(Cases cases, const Prediction *decided, Tally *tallies) {
    for (size_t i = 0; i < cases.count; i++) {
        int label = class_of(cases, i), fired = (int)decided[i].value;
        for (int sum = 0; sum < 2; sum++) {
            tallies[sum ? 0 : label].events += starts_event(cases, i);
            Tally *own = &tallies[sum ? 0 : fired];
            own->hits += fired && !decided[i].is_wrong;
            own->false_alarms += fired && decided[i].is_wrong;
            own->repeats += fired && decided[i].is_wrong && fired == label;
        }
    }
}

static json_t *describe_classes(const Task *task, const Tally *tallies) {
    json_t *classes = json_array();
    for (int i = 1; i < task_outputs(task); i++)
        json_array_append_new(classes, json_pack("{so sI sI sI}", "class", json_from_text(task_name(task, i)), "events",
                                                 tallies[i].events, "missed", tallies[i].events - tallies[i].hits,
                                                 "false_alarms", tallies[i].false_alarms));
    return classes;
}

static json_t *describe_scores(Cases cases, const Tally *all) {
    Alarm alarm = cases.task->alarm;
    double events = (double)all->events, hits = (double)all->hits, hours = hours_of(cases);
    return json_pack("{so so so sf si sf sI sI sI sI sf s{so so so} so}", "test_hit_rate",
                     json_from_number(hits / events), "test_miss_rate", json_from_number((events - hits) / events),
                     "test_false_alarms_per_hour", json_from_number((double)all->false_alarms / hours), "threshold",
                     (double)alarm.threshold, "smoothing", alarm.smoothing, "false_alarm_limit", alarm.limit,
                     "test_alarms_due", all->events, "test_missed", all->events - all->hits, "test_false_alarms",
                     all->false_alarms, "test_repeats", all->repeats, "test_hours", hours, "intervals", "test_hit_rate",
                     interval_of_share(hits, events), "test_miss_rate", interval_of_share(events - hits, events),
                     "test_false_alarms_per_hour", interval_of_rate((double)all->false_alarms, hours), "classes",
                     describe_classes(cases.task, all));
}

static json_t *describe_test(Cases cases, Error *error) {
    Peaks normal, events;
    Prediction *decided = calloc(cases.count + 1, sizeof *decided);
    Tally *tallies = calloc((size_t)task_outputs(cases.task), sizeof *tallies);
    json_t *fields = NULL;
    if (find_peaks(cases, cases.task->alarm, &normal, &events) && decided && tallies) {
        decide(cases, decided);
        tally(cases, decided, tallies);
        fields = describe_scores(cases, tallies);
        json_object_set_new(fields, "tradeoff", alarm_tradeoff(normal, events, hours_of(cases)));
        json_object_set_new(fields, "timeline", alarm_timeline(cases, decided));
    }
    free(normal.values);
    free(events.values);
    free(tallies);
    free(decided);
    if (!fields)
        (void)fail_memory(error);
    return fields;
}

static json_t *describe_result(const Task *task, const json_t *test, bool balanced) {
    (void)balanced;
    json_t *fields = alarm_describe_result(test);
    json_object_set_new(fields, "class_names", task_names_to_json(task));
    return fields;
}

static void tell(const json_t *result, Buffer *text) {
    const json_t *rates = json_object_get(json_object_get(result, "intervals"), "test_false_alarms_per_hour");
    double most = json_number_value(json_array_get(rates, 1)), limit = json_get_number(result, "false_alarm_limit");
    buffer_printf(text, "It misses %s of %s events. Its false alarms come to %s in %s without an event.",
                  label_count(json_get_integer(result, "test_missed")).text,
                  label_count(json_get_integer(result, "test_alarms_due")).text,
                  label_count(json_get_integer(result, "test_false_alarms")).text,
                  label_seconds(3600 * json_get_number(result, "test_hours")).text);
    if (json_number_value(json_array_get(rates, 0)) > limit)
        buffer_printf(text, " That is MORE than the limit of %g an hour.", limit);
    else if (most > limit)
        buffer_printf(text, " That is too short to show the limit of %g an hour: the true rate may be up to %.3g.",
                      limit, most);
}

static json_t *decode_target(const Task *task, double target) {
    return json_from_text(task_name(task, (int)fmin(target, task_outputs(task) - 1)));
}

static json_t *decode(const Task *task, const float *probabilities, Shape original, Buffer *text) {
    (void)original;
    int event = detector_likeliest(probabilities, task_outputs(task));
    text_add_on_one_line(text, task_name(task, event));
    buffer_printf(text, " (%.1f%%)", 100 * probabilities[event]);
    return json_pack("{ss si so}", "class", task_name(task, event), "class_index", event, "score",
                     json_from_number(probabilities[event]));
}

static void summarize(const Cases splits[3], const Notifier *notifier) {
    static const char *const names[] = {"training", "validation", "test"};
    for (int split = 1; split < 3; split++) {
        int64_t events = 0;
        for (size_t i = 0; i < splits[split].count; i++)
            events += starts_event(splits[split], i);
        notify(notifier, "data: the %s has %s events, and %s without one", names[split], label_count(events).text,
               label_seconds(3600 * hours_of(splits[split])).text);
        if (!events)
            notify_warning(notifier, WARNING_LABELS, "the %s has no event, so it cannot tell how many are missed",
                           names[split]);
    }
    double limit = splits->task->alarm.limit, hours = hours_of(splits[1]);
    if (limit * hours < 1)
        notify_warning(notifier, WARNING_LABELS,
                       "%s of validation without an event cannot show %g false alarms an hour, so the threshold is "
                       "estimated. That takes %s there; add recordings in which nothing happens",
                       label_seconds(3600 * hours).text, limit, label_seconds(3600 / limit).text);
}

static Label describe(const Task *task) {
    Label label = {"1 kind of event"};
    if (task_outputs(task) > 2)
        snprintf(label.text, sizeof label.text, "%d kinds of event", task_outputs(task) - 1);
    return label;
}

static const HeadScore further_scores[] = {
    {.key = "test_miss_rate", .title = "test miss rate", .short_title = "missed", .is_share = true},
    {.key = "test_false_alarms_per_hour", .title = "test false alarms an hour", .short_title = "false an hour"},
    {.key = "threshold", .title = "threshold", .short_title = "threshold"},
    {0}};

const Head events_head = {.least_outputs = 2,
                          .most_outputs = MOST_EVENT_CLASSES,
                          .has_classes = true,
                          .watch = WATCH_STREAM,
                          .loss = LOSS_CROSS_ENTROPY,
                          .way_out = WAY_OUT_SOFTMAX,
                          .metrics = 1 << METRIC_MISS_RATE,
                          .usual_metric = METRIC_MISS_RATE,
                          .score = {.key = "hit_rate", .title = "hit rate", .is_share = true},
                          .further_scores = further_scores,
                          .read_targets = read_targets,
                          .predict = predict,
                          .evaluate = evaluate,
                          .set_alarm = set_alarm,
                          .decide = decide,
                          .describe_test = describe_test,
                          .describe_result = describe_result,
                          .tell = tell,
                          .decode_target = decode_target,
                          .decode = decode,
                          .summarize = summarize,
                          .describe = describe};

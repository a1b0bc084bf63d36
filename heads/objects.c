/* Finds and counts objects. Its targets are boxes, its answers are centres, and its score is the mean F1 of the
 * classes. */
#include "heads/matching.h"

#include "heads/intervals.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_LISTED_CLASSES = 30, MOST_DRAWN = 400 };

/* Of one class. */
typedef struct {
    int64_t objects, found, right;
} Count;

static const BoxList *boxes_at(Cases cases, size_t index) {
    return (const BoxList *)cases_targets(cases, index);
}

/* Adds a picture's boxes, and its centres at the task's threshold. `matches` may be NULL. */
static void count_picture(const Task *task, const BoxList *boxes, const Matches *matches, Count *classes) {
    for (int i = 0; boxes && i < (int)boxes->count; i++)
        classes[(int)BOXES_OF(boxes)[i].kind].objects++;
    for (size_t i = 0, count = matches_past(matches, map_threshold(task)); matches && i < count; i++) {
        classes[matches->items[i].centre.kind].found++;
        classes[matches->items[i].centre.kind].right += matches->items[i].box >= 0;
    }
}

/* The loss is the count of the mistakes, and is NaN without memory. */
static Prediction predict(const Task *task, const float *targets, const float *outputs) {
    const BoxList *boxes = (const BoxList *)targets;
    Matches *matches = matches_find(task, outputs, fminf(map_threshold(task), -FURTHEST_THRESHOLD), boxes);
    size_t found = matches_past(matches, map_threshold(task));
    double mistakes = boxes->count;
    for (size_t i = 0; i < found; i++)
        mistakes += matches->items[i].box >= 0 ? -1 : 1;
    return (Prediction){
        .loss = matches ? mistakes : NAN, .value = (double)found, .score = NAN, .is_wrong = true, .details = matches};
}

static bool are_whole(Cases cases) {
    for (size_t i = 0; i < cases.count; i++)
        if (!cases.predictions[i].details)
            return false;
    return true;
}

/* Each class is scored at its best threshold, as the delivered model will have it. */
static bool evaluate(Cases cases, Metric metric, bool balanced, Scores *scores, Error *error) {
    (void)metric, (void)balanced;
    ClassThreshold *classes = are_whole(cases) ? thresholds_choose(cases) : NULL;
    if (!classes)
        return fail_memory(error);
    double f1 = 0, steady = 0, present = 0;
    for (const ClassThreshold *class = classes; class < classes + task_answers(cases.task); class ++)
        if (!isnan(class->f1)) {
            f1 += class->f1;
            steady += class->steady_f1;
            present++;
        }
    free(classes);
    *scores = (Scores){.cost = 1 - steady / fmax(present, 1), .score = f1 / fmax(present, 1)};
    return true;
}

static bool choose_thresholds(Cases cases, float *logits, Error *error) {
    ClassThreshold *classes = are_whole(cases) ? thresholds_choose(cases) : NULL;
    if (!classes)
        return fail_memory(error);
    for (int kind = 0; kind < task_answers(cases.task); kind++)
        logits[kind] = classes[kind].logit;
    free(classes);
    return true;
}

/* NaN for a class that is neither there nor found. */
static double f1_of(Count class) {
    return 2 * (double)class.right / (double)(class.objects + class.found);
}

static json_t *describe_class(const Task *task, int kind, Count class) {
    double right = (double)class.right;
    return json_pack("{so sI sI sI so so so so}", "class", json_from_text(task_name(task, kind)), "objects",
                     (json_int_t) class.objects, "missed", (json_int_t)(class.objects - class.right), "false",
                     (json_int_t)(class.found - class.right), "f1", json_from_number(f1_of(class)), "recall",
                     json_from_number(right / (double)class.objects), "interval",
                     interval_of_share(right, (double)class.objects), "precision",
                     json_from_number(right / (double)class.found));
}

static json_t *describe_test(Cases cases, Error *error) {
    const Task *task = cases.task;
    Count classes[MOST_OBJECT_CLASSES] = {{0}};
    int64_t surplus[MOST_OBJECT_CLASSES] = {0};
    double miscounted = 0, f1 = 0, present = 0;
    for (size_t i = 0; i < cases.count; i++) {
        count_picture(task, boxes_at(cases, i), cases.predictions[i].details, classes);
        for (int kind = 0; kind < task_answers(task); kind++) {
            miscounted += fabs((double)(classes[kind].found - classes[kind].objects - surplus[kind]));
            surplus[kind] = classes[kind].found - classes[kind].objects;
        }
    }
    json_t *list = json_array();
    for (int kind = 0; kind < task_answers(task); kind++) {
        json_array_append_new(list, describe_class(task, kind, classes[kind]));
        f1 += fmax(f1_of(classes[kind]), 0);
        present += !isnan(f1_of(classes[kind]));
    }
    json_auto_t *fields = json_pack("{so so sf so}", "test_f1", json_from_number(f1 / present), "test_count_error",
                                    json_from_number(miscounted / (double)cases.count / task_answers(task)),
                                    "threshold", (double)task->alarm.threshold, "classes", list);
    return (fields && are_whole(cases)) || fail_memory(error) ? json_incref(fields) : NULL;
}

static json_t *describe_result(const Task *task, const json_t *test, bool balanced) {
    (void)balanced;
    return json_pack("{so sO*}", "class_names", task_names_to_json(task), "classes", json_object_get(test, "classes"));
}

static void tell(const json_t *result, Buffer *text) {
    int64_t objects = 0, missed = 0, wrong = 0;
    const json_t *class;
    size_t index;
    json_array_foreach (json_object_get(result, "classes"), index, class) {
        objects += json_get_integer(class, "objects");
        missed += json_get_integer(class, "missed");
        wrong += json_get_integer(class, "false");
    }
    buffer_printf(
        text,
        "It finds %s of their %s objects, and %s that are not labelled. Its count of a class in a picture is off "
        "by %.2g on average.",
        label_count(objects - missed).text, label_count(objects).text, label_count(wrong).text,
        json_get_number(result, "test_count_error"));
}

static void draw(json_t *list, const char *verdict, const Task *task, Box box) {
    if (json_array_size(list) < MOST_DRAWN)
        json_array_append_new(list, json_pack("[soiiii]", verdict, json_from_text(task_name(task, (int)box.kind)),
                                              (int)lroundf(1000 * box.x), (int)lroundf(1000 * box.y),
                                              (int)lroundf(1000 * box.width), (int)lroundf(1000 * box.height)));
}

static json_t *drawing_of(const Task *task, const BoxList *boxes, const Matches *matches) {
    json_t *list = json_array();
    bool claimed[MOST_OBJECTS] = {0};
    for (size_t i = 0, count = matches_past(matches, map_threshold(task)); i < count; i++) {
        Match match = matches->items[i];
        if (match.box >= 0)
            claimed[match.box] = true;
        draw(list, match.box >= 0 ? "found" : "false", task,
             (Box){.kind = (float)match.centre.kind, .x = match.centre.x, .y = match.centre.y});
    }
    for (int i = 0; i < (int)boxes->count; i++)
        if (!claimed[i])
            draw(list, "missed", task, BOXES_OF(boxes)[i]);
    return list;
}

static json_t *describe_case(const Task *task, const float *targets, const Prediction *prediction) {
    const BoxList *boxes = (const BoxList *)targets;
    Count classes[MOST_OBJECT_CLASSES] = {{0}};
    count_picture(task, boxes, prediction ? prediction->details : NULL, classes);
    json_t *label = json_array(), *answer = prediction ? json_array() : NULL;
    for (int kind = 0; kind < task_answers(task); kind++) {
        json_array_append_new(label, json_integer(classes[kind].objects));
        json_array_append_new(answer, json_integer(classes[kind].found));
    }
    return json_pack("{so so* so*}", "label", label, "answer", answer, "objects",
                     prediction ? drawing_of(task, boxes, prediction->details) : NULL);
}

static json_t *decode(const Task *task, const float *outputs, Shape original, Buffer *text) {
    Matches *matches = matches_find(task, outputs, map_threshold(task), NULL);
    if (!matches)
        return NULL;
    json_t *objects = json_array();
    buffer_printf(text, "%zu object%s", matches->count, matches->count == 1 ? "" : "s");
    for (size_t i = 0; i < matches->count; i++) {
        Centre centre = matches->items[i].centre;
        double x = (double)centre.x * original.width, y = (double)centre.y * original.height;
        buffer_add_text(text, i ? ", " : ": ");
        text_add_on_one_line(text, task_name(task, centre.kind));
        buffer_printf(text, " (%.0f, %.0f)", x, y);
        json_array_append_new(objects, json_pack("{ss sf sf sf}", "class", task_name(task, centre.kind), "score",
                                                 1 / (1 + exp(-(double)centre.logit)), "x", x, "y", y));
    }
    free(matches);
    return json_pack("{so}", "objects", objects);
}

static void summarize(const Cases splits[3], const Notifier *notifier) {
    static const char *const lacks[] = {"training pictures, so it cannot be learnt",
                                        "validation pictures, so its threshold is a guess",
                                        "test pictures, so it is not tested"};
    const Task *task = splits->task;
    Count counts[3][MOST_OBJECT_CLASSES] = {{{0}}};
    for (int split = 0; split < 3; split++)
        for (size_t i = 0; i < splits[split].count; i++)
            count_picture(task, boxes_at(splits[split], i), NULL, counts[split]);
    notify(notifier, "  %10s %10s %10s  objects", "training", "validation", "test");
    for (int kind = 0; kind < task_answers(task) && kind < MOST_LISTED_CLASSES; kind++) {
        Buffer name = {0};
        text_add_on_one_line(&name, task_name(task, kind));
        notify(notifier, "  %10s %10s %10s  %s", label_count(counts[0][kind].objects).text,
               label_count(counts[1][kind].objects).text, label_count(counts[2][kind].objects).text,
               buffer_text(&name));
        buffer_free(&name);
    }
    for (int split = 0; split < 3; split++)
        for (int kind = 0, warned = 0; kind < task_answers(task) && warned < MOST_LISTED_CLASSES; kind++)
            if (!counts[split][kind].objects && ++warned)
                notify_warning(notifier, WARNING_LABELS, "the class \"%.60s\" is in none of the %s",
                               task_name(task, kind), lacks[split]);
}

static Label describe(const Task *task) {
    Label label;
    snprintf(label.text, sizeof label.text, "objects of %d class%s", task_answers(task),
             task_answers(task) > 1 ? "es" : "");
    return label;
}

static const HeadScore further_scores[] = {
    {.key = "test_count_error", .title = "test error of the counts", .short_title = "count error"},
    {.key = "threshold", .title = "threshold", .short_title = "threshold"},
    {0}};

const Head objects_head = {.least_outputs = 1,
                           .most_outputs = MOST_OBJECT_CLASSES,
                           .targets_survive_moves = true,
                           .loss = LOSS_CENTRES,
                           .way_out = WAY_OUT_CENTRES,
                           .metrics = 1 << METRIC_F1,
                           .usual_metric = METRIC_F1,
                           .score = {.key = "f1", .title = "F1", .is_share = true},
                           .claim = "has, as the mean of its classes, an F1 of",
                           .further_scores = further_scores,
                           .predict = predict,
                           .evaluate = evaluate,
                           .choose_thresholds = choose_thresholds,
                           .describe_test = describe_test,
                           .describe_result = describe_result,
                           .tell = tell,
                           .describe_case = describe_case,
                           .decode = decode,
                           .summarize = summarize,
                           .describe = describe};

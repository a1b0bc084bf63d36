/* A head is all that depends on the kind of task: its targets, its loss, its scores and its answers. Each is one file.
 * Other code asks its table, and never which head it is. */
#pragma once

#include "heads/boxes.h"
#include "heads/loss.h"
#include "heads/task.h"

/* What a search minimizes (search.metric). */
typedef enum {
    METRIC_LOSS,
    METRIC_ACCURACY,
    METRIC_BALANCED_ACCURACY,
    METRIC_RMSE,
    METRIC_MISS_RATE,
    METRIC_AUC,
    METRIC_F1
} Metric;
extern const char *const metric_names[];

/* How the network's last tensor becomes the answer. Each exporter has these. */
typedef enum { WAY_OUT_SOFTMAX, WAY_OUT_SCALE, WAY_OUT_DISTANCE, WAY_OUT_CENTRES } WayOut;

/* What a head that raises alarms looks at. Its first class is the normal one, data/watch/ makes further examples for
 * it, and its threshold comes from held-out ones, which no training may therefore see. */
typedef enum { WATCH_NOTHING, WATCH_STREAM, WATCH_NORMALITY } Watch;

/* What a window is within its stream. Padding stands for no time. */
enum { MARK_STREAM_START = 1, MARK_EVENT_START = 2, MARK_PADDING = 4 };

/* A score that people read beside the cost. */
typedef struct {
    const char *key;         /* in events, and in result.json after "validation_" and "test_" */
    const char *title;       /* in a sentence */
    const char *short_title; /* of one of a test's further scores, whose key is whole */
    bool is_share;           /* it is shown in percent, and more is better; else it is an error in the label's unit */
} HeadScore;

/* What a network made of one example. */
typedef struct {
    double loss;  /* without smoothing or weights */
    double value; /* the answer, in the form of a target */
    double score; /* the answer's probability, or what a threshold is held against */
    bool is_wrong;
    bool is_quiet; /* a window of a stream that has nothing to tell */
    void *details; /* the head's own, where the answer is more than one number; else NULL */
} Prediction;

/* With their details. Accepts NULL. */
void predictions_free(Prediction *predictions, size_t count);

/* Some examples of a data set. */
typedef struct {
    const Task *task;
    const float *targets; /* of all its rows */
    const uint8_t *marks; /* likewise, where they are windows of streams; else NULL */
    const uint32_t *rows;
    size_t count;
    const Prediction *predictions; /* for each of these rows, where a function says so */
} Cases;

typedef struct {
    double cost;  /* by the metric; not finite if the network is broken */
    double score; /* the head's own */
} Scores;

typedef struct {
    int least_outputs, most_outputs;
    /* Its labels name classes, and are a row's one target as their numbers. Otherwise they are values, or boxes. */
    bool has_classes;
    bool targets_survive_moves; /* a flip or a shift of the example leaves them right, or moves them along */
    Watch watch;
    LossKind loss;
    WayOut way_out;
    unsigned metrics; /* those that it has, as bits */
    Metric usual_metric;
    HeadScore score;
    const char *claim; /* "The model CLAIM 93% on the test examples", where the score's kind does not say it; or NULL */
    const HeadScore *further_scores; /* of a test; they end with one that has no key */

    /* Sets the scale from the labels of the training rows. May be NULL. */
    bool (*fit)(const double *labels, const uint32_t *rows, size_t count, TargetScale *scales, Error *error);
    /* NULL where the reader gives the targets, and for several values, of which each is a task_of_value. */
    void (*read_targets)(const Task *task, double label, float *targets);
    /* Sets a weight for each output under which all classes count alike. May be NULL. */
    void (*balance)(Cases train, float *weights);

    Prediction (*predict)(const Task *task, const float *targets, const float *outputs);
    /* These two need the predictions. A test's fields, as the journal has them, are null if there are no cases. */
    bool (*evaluate)(Cases cases, Metric metric, bool balanced, Scores *scores, Error *error);
    json_t *(*describe_test)(Cases cases, Error *error);
    /* Chooses the threshold on the predictions for held-out cases. NULL if it watches nothing. */
    bool (*set_alarm)(Cases held_out, Alarm *alarm, Error *error);
    /* Chooses a threshold for each class of a map on such predictions, as logits. NULL for other heads. */
    bool (*choose_thresholds)(Cases held_out, float *logits, Error *error);
    /* Where an answer depends on the cases before it: writes what becomes of each prediction. Else NULL. */
    void (*decide)(Cases cases, Prediction *decided);
    /* Its fields of result.json, from those of a test, which may be NULL. */
    json_t *(*describe_result)(const Task *task, const json_t *test, bool balanced);

    /* Appends what the scores of a result's test mean beyond its own score, in sentences. May be NULL. */
    void (*tell)(const json_t *result, Buffer *text);

    /* A target or a prediction's value, as the label that it stands for. */
    json_t *(*decode_target)(const Task *task, double target);
    /* In its place, where predictions have details: see head_describe_case. */
    json_t *(*describe_case)(const Task *task, const float *targets, const Prediction *prediction);
    /* The fields of an answer, from outputs that have been through head_way_out. Appends it to `text` for people.
     * `original` is the input's shape before it was resized. */
    json_t *(*decode)(const Task *task, const float *outputs, Shape original, Buffer *text);
    /* Tells the user what the training, validation and test splits hold. */
    void (*summarize)(const Cases splits[3], const Notifier *notifier);
    Label (*describe)(const Task *task); /* "10 classes" */
} Head;

const Head *head_of(HeadKind kind);
/* HEAD_COUNT for no head's name. */
HeadKind head_named(const char *name);
/* The list ends with NULL. */
extern const char *const head_names[];

static inline HeadScore head_score(HeadKind kind) {
    return head_of(kind)->score;
}

static inline bool head_gives_map(HeadKind kind) {
    return head_of(kind)->way_out == WAY_OUT_CENTRES;
}

/* It comes from held-out examples, which no training of the model may therefore see. */
static inline bool head_has_threshold(HeadKind kind) {
    return head_of(kind)->set_alarm || head_of(kind)->choose_thresholds;
}

/* How many floats a row's targets are. */
static inline size_t task_target_size(const Task *task) {
    return head_gives_map(task->head)         ? boxes_floats(task->most_objects)
           : head_of(task->head)->has_classes ? 1
                                              : (size_t)task_outputs(task);
}

static inline const float *cases_targets(Cases cases, size_t index) {
    return cases.targets + cases.rows[index] * task_target_size(cases.task);
}

/* A share gets this many decimals, and an error three more significant digits. Empty for NaN. */
Label score_label(HeadScore form, double score, int decimals);

static inline Label head_label_score(HeadKind head, double score, int decimals) {
    return score_label(head_score(head), score, decimals);
}

/* Turns one example's outputs, in place, into probabilities or a score; values stay standardized, and a map stays. */
void head_way_out(const Task *task, float *outputs);
/* Writes the task_answers numbers of such outputs: probabilities, a score, values in their units, or counts. */
void head_numbers(const Task *task, const float *outputs, double *numbers);
/* An example's "label", and with a prediction its "answer". Each is a text, a number, or a list with a number for each
 * of the task's names. A picture's "objects" are lists of a verdict, a class, and a centre and a size in thousandths.
 */
json_t *head_describe_case(const Task *task, const float *targets, const Prediction *prediction);

static inline bool head_gives_values(HeadKind kind) {
    return head_of(kind)->way_out == WAY_OUT_SCALE;
}

/* The first of the largest. */
int most_probable(const float *outputs, int count);
/* The logarithm of the sum of their exponentials. */
double log_sum_exp(const float *logits, int count);

/* For an architecture that comes without data: the first head that can have so many outputs. */
HeadKind head_for_outputs(int outputs);

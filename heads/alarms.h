/* What the heads that raise alarms share. */
#pragma once

#include "heads/head.h"

/* Of normal input or of what should raise an alarm, ascending. */
typedef struct {
    double *values;
    size_t count;
} Peaks;

/* Room for so many. False without memory; free the values either way. */
bool peaks_start(Peaks *peaks, size_t most);
size_t peaks_above(Peaks peaks, double threshold);
/* What `allowed` of as many further normal peaks can be expected to pass. Below one, their tail is taken to go on as
 * an exponential one. There has to be a peak. */
double alarm_threshold(Peaks normal, double allowed);

/* Pairs of the false alarms, in units of `per`, and the share that is missed, as the threshold falls. */
json_t *alarm_tradeoff(Peaks normal, Peaks wanted, double per);
/* For a few hundred equal stretches of the cases: the highest score of the normal ones, and of the others, or null. */
json_t *alarm_timeline(Cases cases, const Prediction *decided);
/* Those of a test's fields that result.json has beside the head's scores. */
json_t *alarm_describe_result(const json_t *test);

json_t *alarm_to_json(const Task *task);
/* Fails unless it suits the task's head and outputs. */
bool alarm_from_json(const json_t *value, Task *task, Error *error);

/* The targets of anomalies. Each kind of made-up fault has its own, from the last of these on. */
enum { TARGET_NORMAL, TARGET_ANOMALY, TARGET_MADE_UP };

/* The prediction of any model of anomalies that gives this score. */
Prediction anomaly_judge(const Task *task, float target, float score);

/* What a network is asked to learn. A data set and a model both hold one. */
#pragma once

#include "base/json.h"
#include "base/shape.h"

/* A row of the table in head.c. */
typedef enum {
    HEAD_CLASSIFICATION,
    HEAD_REGRESSION,
    HEAD_EVENTS,
    HEAD_ANOMALY,
    HEAD_VALUES,
    HEAD_OBJECTS,
    HEAD_COUNT
} HeadKind;

/* A value in the label's unit is origin + unit * output. */
typedef struct {
    double origin, unit;
} TargetScale;

/* When a model raises an alarm, or reports an object. A training settles what the data set leaves open. */
typedef struct {
    double limit; /* of the false ones: in an hour of a stream, or as a share of the normal examples */
    float threshold;
    double hop_seconds;        /* of a stream */
    int smoothing, rest;       /* of a stream: see heads/detector.h */
    int components, axes;      /* of distances: see heads/distances.h */
    int map_height, map_width; /* of centres: see heads/centres.h */
} Alarm;

enum { MOST_DISTANCE_OUTPUTS = 2048 };

/* It borrows what it points to. */
typedef struct {
    HeadKind head;
    Shape shape;               /* of the network's output, or of one cell's answers where that is a map */
    const char *names;         /* of its channels, one after another, each ending with NUL; or NULL */
    const TargetScale *scales; /* for each of them, where the head gives values; else NULL */
    Alarm alarm;
    int most_objects; /* in a picture of the data set; see heads/boxes.h */
} Task;

/* A task that owns its names and scales, as one that was read has to. Starts zeroed. */
typedef struct {
    Task task;
    Buffer names, scales;
} OwnedTask;

static inline Task task_of(HeadKind head, int outputs) {
    return (Task){.head = head, .shape = {.height = 1, .width = 1, .channels = outputs, .flat = true}};
}

/* A class has so many in each cell of a map: its logit, and the way to its centre along both axes. */
enum { OUTPUTS_OF_A_CENTRE = 3 };

/* The size of a map is a network's choice, so a data set's task counts only its classes. */
static inline int task_outputs(const Task *task) {
    int cells = task->alarm.map_height * task->alarm.map_width;
    return (int)shape_size(task->shape) * (cells ? cells * OUTPUTS_OF_A_CENTRE : 1);
}

/* One of several values, as a task of its own. */
static inline Task task_of_value(const Task *task, int output) {
    Task one = task_of(HEAD_REGRESSION, 1);
    one.scales = task->scales + output;
    return one;
}

/* How many numbers the way out makes of the outputs. Each has a name. */
static inline int task_answers(const Task *task) {
    return task->shape.channels;
}

/* A float could lose the value in a large origin. */
static inline double task_value(const Task *task, int channel, double output) {
    return task->scales[channel].origin + task->scales[channel].unit * output;
}

const char *task_name(const Task *task, int channel);
size_t task_name_bytes(const Task *task);
/* A list of texts, or null. */
json_t *task_names_to_json(const Task *task);
json_t *task_to_json(const Task *task);
/* Free it whatever this returns. */
bool task_from_json(const json_t *value, OwnedTask *owned, Error *error);
void task_free(OwnedTask *owned);

/* result.json, as nas-run and nas-train write it. */
#pragma once

#include "base/files.h"
#include "encoding/feasibility.h"
#include "run/training.h"

typedef struct {
    double cost, validation_score; /* the score is that of the head; NaN if unknown */
    const json_t *test;            /* with the head's fields for the test; or NULL */
    const Architecture *architecture;
    const Training *training; /* says what the cost measures */
    Limits limits;
    Task task;
    bool refitted; /* the model was trained on the validation split too, after that had been scored */
    int64_t epochs, trials;
    double seconds, utilization;
} Result;

json_t *result_to_json(const Result *result);
/* Adds the scores and the other fields that come of a test, which may be NULL. */
void result_add_test(json_t *result, const Task *task, const json_t *test, bool balanced);
/* Adds a test's scores alone, as null where it has none. */
void result_add_test_scores(json_t *entry, HeadKind head, const json_t *test);
/* Where a run folder has the answers that the model of this name gave in its test. */
Path result_answers_name(const char *model);

/* Of a result or of a "start" event. Where that names none that we know, it is the first. */
HeadKind result_head(const json_t *result);

/* A score of a result, for people. */
typedef struct {
    Label title, short_title; /* "test accuracy", and "test" */
    Label value;
} ResultScore;

enum { MOST_RESULT_SCORES = 8 };

/* Those that the result has. Returns their count. */
size_t result_scores(const json_t *result, ResultScore scores[MOST_RESULT_SCORES]);
/* What follows "the winner" if the run was given a pretrained model; else NULL. */
const char *result_origin(const json_t *result);
/* What a reader has to know if the training weighed all classes alike; else NULL. */
const char *result_weights_note(const json_t *result);

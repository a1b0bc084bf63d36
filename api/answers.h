/* The lines of nas-predict, from a model's outputs. */
#pragma once

#include "data/inputs.h"
#include "nn/predictor.h"

#include "heads/detector.h"

/* Starts zeroed but for the first four. */
typedef struct {
    Predictor *predictor;
    void (*tell)(void *context, const char *text, const char *json);
    void *context;
    bool text_only;    /* `tell` then gets an empty text for the JSON */
    Detector detector; /* of the stream in hand */
    json_t *parts;     /* of the input, once an anomaly has been explained */
} Answering;

/* Tells the answers for the predictor's first `count` inputs, which it has run. It may use the predictor for more. */
bool answers_tell(Answering *answering, const Origin *origins, size_t count, Error *error);
void answers_free(Answering *answering);

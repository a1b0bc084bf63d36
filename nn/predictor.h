/* Runs a stored model on new inputs, on the CPU in fp32, as the test of a winner does. */
#pragma once

#include "nn/backend.h"
#include "nn/model.h"

enum { PREDICTOR_LEAST_BATCH = 16, PREDICTOR_MOST_BATCH = 256 };

/* It must not move. */
typedef struct {
    const Model *model; /* borrowed */
    Dataset data;
    size_t batch;
    int threads;
    float *inputs;        /* room for a batch, as a Dataset holds them: see front_end_scale */
    float *probabilities; /* or a regression's standardized values */
    Device *device;
    Network *networks[3]; /* for a lone input, the least batch and a whole one, each made when it is first needed */
} Predictor;

/* Close it whatever this returns. */
bool predictor_open(Predictor *predictor, const Model *model, Error *error);
/* Fills in the probabilities of the first `count` inputs. */
bool predictor_run(Predictor *predictor, size_t count, Error *error);
void predictor_close(Predictor *predictor);

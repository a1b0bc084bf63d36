#include "baselines/method.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A further setting is tried only if that leaves the time for a refit, which gains more. */
#define TRIES_AHEAD 2.5

double fitting_error(const Fitting *fitting, const float *answers, size_t first, size_t count) {
    double sum = 0;
    for (size_t i = first; i < first + count; i++) {
        double difference = (double)answers[i] - fitting->queries.targets[i];
        sum += fitting->has_classes ? difference != 0 : difference * difference;
    }
    return count ? sum / (double)count : NAN;
}

bool fitting_tries(const Fitting *fitting, double setting, double *began) {
    double now = clock_seconds();
    bool tries = fitting->setting ? setting == fitting->setting
                                  : !*began || now + TRIES_AHEAD * (now - *began) < fitting->deadline;
    *began = tries ? now : *began;
    return tries;
}

int fitting_outputs(const Fitting *fitting) {
    return fitting->outputs > 2 ? fitting->outputs : 1;
}

void outcome_offer(Outcome *outcome, const Fitting *fitting, const Outcome *model) {
    double cost = fitting_error(fitting, model->answers, 0, fitting->validation_count);
    if (outcome->setting && cost >= outcome->cost)
        return;
    memcpy(outcome->answers, model->answers, fitting->queries.count * sizeof *model->answers);
    *outcome = (Outcome){.answers = outcome->answers, .cost = cost, .setting = model->setting, .bytes = model->bytes};
}

bool sample_create(Sample *sample, size_t count, size_t width, Error *error) {
    *sample = (Sample){.features = calloc(count, width * sizeof(float)), .targets = calloc(count, sizeof(float))};
    return (sample->features && sample->targets) || fail_memory(error);
}

void sample_free(Sample sample) {
    free(sample.features);
    free(sample.targets);
}

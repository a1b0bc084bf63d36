#include "run/rungs.h"

#include "run/automatic.h"
#include "run/trial.h"

#include <math.h>

enum { POOLED_RUNGS = 4 };

/* More examples first, and more epochs once they run out. */
Training rung_training(const Settings *settings, size_t examples, int rung) {
    Training training = settings->training;
    if (!rung)
        return training;
    double factor = pow((double)settings->search.halving, rung), growth = 1;
    if (settings_pool(settings))
        return training;
    if (training.examples != UNSET) {
        growth = fmax(fmin(factor, (examples ? (double)examples : INFINITY) / (double)training.examples), 1);
        training.examples = (int64_t)round((double)training.examples * growth);
    }
    training.epochs = (int64_t)fmin(round((double)training.epochs * factor / growth), 1e6);
    if (training.validation_examples > 0)
        training.validation_examples = (int64_t)((double)training.validation_examples * factor);
    if (training.epochs >= LEAST_AUGMENTED_EPOCHS) {
        training.flip = settings->final.flip;
        training.shift = settings->final.shift;
    }
    return training;
}

int rung_count(const Settings *settings, size_t examples) {
    bool fills_the_time = settings->search.window == UNSET && settings->search.seconds != UNSET;
    if (settings_pool(settings) && settings->search.halving != UNSET)
        return fills_the_time ? POOLED_RUNGS : POOLED_RUNGS / 2;
    int64_t most_epochs = automatic_final_epochs(settings, fills_the_time);
    int count = 1;
    while (settings->search.halving != UNSET && count < MOST_RUNGS &&
           rung_training(settings, examples, count).epochs <= most_epochs)
        count++;
    return count;
}

#include "nn/pace.h"

#include <math.h>

/* The time of a step is a mean over all calls at first, and then over about the last twenty, so that it follows a
 * machine whose load changes. */
#define LEAST_CALL_WEIGHT 0.05
/* A batch's forward pass as a share of a whole step, on the high side. */
#define INFERENCE_SHARE 0.5

Pace pace_start(int64_t steps, int64_t steps_per_epoch, double validation_batches, double deadline) {
    return (Pace){.planned_steps = steps,
                  .steps_per_epoch = steps_per_epoch,
                  .deadline = deadline,
                  .steps_left = steps,
                  .validation_steps = INFERENCE_SHARE * validation_batches};
}

double pace_step(Pace *pace) {
    double position = pace->position;
    pace->position += ((double)pace->planned_steps - position) / (double)pace->steps_left;
    pace->steps_left--;
    pace->steps_taken++;
    return position;
}

void pace_adjust(Pace *pace, int64_t steps, double seconds, double now) {
    if (!isfinite(pace->deadline) || !pace->steps_left)
        return;
    double weight = fmax((double)steps / (double)pace->steps_taken, LEAST_CALL_WEIGHT);
    pace->step_seconds += weight * (seconds / (double)steps - pace->step_seconds);
    double validation =
        pace->validation_seconds > 0 ? pace->validation_seconds : pace->validation_steps * pace->step_seconds;
    double fitting =
        (pace->deadline - now - validation) / (pace->step_seconds + validation / (double)pace->steps_per_epoch);
    pace->steps_left = (int64_t)fmax(fmin(fitting, ceil((double)pace->planned_steps - pace->position)), 0);
}

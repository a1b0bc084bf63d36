#include "nn/refit.h"

#include "nn/recipe.h"

#include <math.h>

/* A curve is smoothed over this part of the epochs so far, on either side. */
enum { SMOOTHING_PARTS = 5 };
/* One that the clock cuts shorter than this would lose more than its added examples gain. */
#define LEAST_STEP_SHARE 0.5

typedef struct {
    size_t epoch; /* from 1 */
    double cost;
} Trough;

/* Of the smoothed curve. On few examples the best single epoch is often an early one that was lucky. */
static Trough trough_of(const json_t *curve) {
    Trough trough = {.epoch = 1, .cost = INFINITY};
    size_t count = json_array_size(curve), first = 0, end = 0;
    double sum = 0;
    for (size_t epoch = 1; epoch <= count; epoch++) {
        size_t reach = epoch / SMOOTHING_PARTS;
        for (; end < epoch + reach && end < count; end++)
            sum += json_number_value(json_array_get(curve, end));
        for (; first + 1 < epoch - reach; first++)
            sum -= json_number_value(json_array_get(curve, first));
        double mean = sum / (double)(end - first);
        if (mean < trough.cost)
            trough = (Trough){.epoch = epoch, .cost = mean};
    }
    return trough;
}

int64_t refit_epochs(const Training *training, const Trained *first) {
    double planned = (double)(first->shortened ? first->epochs : training->epochs);
    double epochs = planned * recipe_share(training, (double)trough_of(first->curve).epoch / planned);
    return (int64_t)fmin(fmax(ceil(epochs), 1), (double)training->epochs);
}

bool refit_is_long_enough(const Pace *pace) {
    return (double)pace->steps_taken >= LEAST_STEP_SHARE * (double)pace->planned_steps;
}

bool refit_fits(const Trained *first, double cost) {
    return cost <= trough_of(first->curve).cost;
}

#include "report/evidence.h"

#include "base/numbers.h"

#include <math.h>

/* How far the second half of a training may differ from what is usual, before any has been seen. */
#define USUAL_DOUBT 0.15
/* Of the median cost. A cost of 0 has no log, and one near it would outweigh all others. */
#define LEAST_SHARE 0.05

static bool is_telling(const Trial *trial) {
    Status status = trial->first.status;
    return trial->number && !trial->first.shortened &&
           (status == STATUS_TRAINED || status == STATUS_PRUNED || status == STATUS_DIVERGED);
}

static size_t choose_trials(const History *history, const Trial **trials) {
    size_t all = 0, seen = 0, count = 0;
    for (size_t i = 0; i < history->trial_end; i++)
        all += is_telling(&history->trials[i]);
    for (size_t i = 0; i < history->trial_end; i++)
        if (is_telling(&history->trials[i]) && seen++ * MOST_CASES >= count * all)
            trials[count++] = &history->trials[i];
    return count;
}

/* What the log of the cost gains in the second half of a training. */
typedef struct {
    double mean, variance;
} Gain;

static Gain usual_gain(const Trial **trials, size_t count, double least) {
    double sum = 0, squares = 0, seen = 0;
    for (size_t i = 0; i < count; i++) {
        const Observation *first = &trials[i]->first;
        if (first->status != STATUS_TRAINED || isnan(first->halfway_cost))
            continue;
        double gain = log(fmax(first->cost, least)) - log(fmax(first->halfway_cost, least));
        sum += gain;
        squares += gain * gain;
        seen++;
    }
    double mean = sum / fmax(seen, 1);
    return (Gain){.mean = mean, .variance = (squares - mean * sum + USUAL_DOUBT * USUAL_DOUBT) / fmax(seen, 1)};
}

void evidence_gather(const History *history, Additive *model, const Trial *trials[MOST_CASES]) {
    size_t count = choose_trials(history, trials), measured = 0;
    double costs[MOST_CASES];
    for (size_t i = 0; i < count; i++)
        if (trials[i]->first.status != STATUS_DIVERGED)
            costs[measured++] = trials[i]->first.cost;
    numbers_sort(costs, measured);
    model->count = measured && costs[0] >= 0 && costs[measured - 1] > 0 ? count : 0;
    if (!model->count)
        return;
    double worst = costs[measured - 1], least = LEAST_SHARE * (costs[measured / 2] > 0 ? costs[measured / 2] : worst);
    Gain gain = usual_gain(trials, count, least);
    for (size_t i = 0; i < count; i++) {
        const Observation *first = &trials[i]->first;
        bool pruned = first->status == STATUS_PRUNED;
        double cost = first->status == STATUS_DIVERGED        ? worst
                      : pruned && !isnan(first->halfway_cost) ? first->halfway_cost
                                                              : first->cost;
        model->values[i] = log(fmax(cost, least)) + (pruned ? gain.mean : 0);
        model->doubts[i] = pruned ? gain.variance : 0;
    }
}

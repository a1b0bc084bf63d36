#include "nn/mining.h"

#include "base/hash.h"
#include "nn/evaluation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of an epoch's examples, so many are heard anew, and so many are replaced. */
#define SAMPLED_SHARE 0.5
#define REPLACED_SHARE 0.125

static int compare_rows(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* The worst first. Its `value` is its row. */
static int compare_losses(const void *left, const void *right) {
    const Prediction *a = left, *b = right;
    return a->loss != b->loss ? (a->loss < b->loss) - (a->loss > b->loss)
                              : (a->value > b->value) - (a->value < b->value);
}

/* Those that were mined before, and a new sample. `rows` has room for twice the training examples. */
static Split choose_candidates(const Session *session, uint32_t *rows) {
    const Dataset *data = session->network->device->data;
    Random random = random_start(hash_mix(session->task->seed, (uint64_t)session->pace.steps_taken), "mining");
    size_t count = 0, distinct = 0, trained = session->fold.train.count;
    for (size_t i = 0; i < trained; i++)
        if (session->order[i] - data->first_mined < data->mined_count)
            rows[count++] = session->order[i];
    for (size_t i = 0; (double)i < SAMPLED_SHARE * (double)trained; i++)
        rows[count++] = (uint32_t)(data->first_mined + random_below(&random, data->mined_count));
    qsort(rows, count, sizeof *rows, compare_rows);
    for (size_t i = 0; i < count; i++)
        if (!i || rows[i] != rows[i - 1])
            rows[distinct++] = rows[i];
    return (Split){.rows = rows, .count = distinct};
}

/* The worse a window is, the more often it comes. */
static void replace_lessons(Session *session, const Prediction *ranked, size_t count) {
    const Dataset *data = session->network->device->data;
    Split train = session->fold.train;
    double places = REPLACED_SHARE * (double)train.count, reach = fmin(places / 2, (double)count), filled = 0;
    memcpy(session->order, train.rows, train.count * sizeof *train.rows);
    for (size_t i = train.count; i-- > 0 && filled < places;)
        if (!data->targets[train.rows[i]])
            session->order[i] = (uint32_t)ranked[(size_t)(reach * pow(filled++ / places, 2))].value;
}

bool mining_renew(Session *session, Error *error) {
    const Dataset *data = session->network->device->data;
    if (!data->mined_count)
        return true;
    uint32_t *rows = calloc(2 * session->fold.train.count, sizeof *rows);
    if (!rows)
        return fail_memory(error);
    Split candidates = choose_candidates(session, rows);
    Prediction *predictions = predict_by_network(session->network, &data->task, candidates, error);
    for (size_t i = 0; predictions && i < candidates.count; i++)
        predictions[i] = (Prediction){.loss = fmin(predictions[i].loss, INFINITY), .value = rows[i]};
    bool ok = predictions != NULL;
    if (ok) {
        qsort(predictions, candidates.count, sizeof *predictions, compare_losses);
        replace_lessons(session, predictions, candidates.count);
    }
    free(predictions);
    free(rows);
    return ok;
}

#include "nn/evaluation.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    size_t count, correct;
    double loss;
} Tally;

static double cross_entropy(const float *logits, int classes, int label, int *predicted) {
    *predicted = 0;
    for (int i = 1; i < classes; i++)
        if (logits[i] > logits[*predicted])
            *predicted = i;
    double top = logits[*predicted], sum = 0;
    for (int i = 0; i < classes; i++)
        sum += exp(logits[i] - top);
    return log(sum) + top - logits[label];
}

static Evaluation summarize(const Tally *tallies, int classes, ClassWeights class_weights) {
    double count = 0, correct = 0, loss = 0, present = 0, recalls = 0, class_losses = 0;
    for (const Tally *tally = tallies; tally < tallies + classes; tally++) {
        if (!tally->count)
            continue;
        count += (double)tally->count;
        correct += (double)tally->correct;
        loss += tally->loss;
        present++;
        recalls += (double)tally->correct / (double)tally->count;
        class_losses += tally->loss / (double)tally->count;
    }
    return (Evaluation){class_weights == CLASS_WEIGHTS_BALANCED ? class_losses / present : loss / count,
                        correct / count, recalls / present};
}

static json_t *zero_matrix(int classes) {
    json_t *matrix = json_array();
    for (int i = 0; i < classes; i++) {
        json_t *row = json_array();
        for (int j = 0; j < classes; j++)
            json_array_append_new(row, json_integer(0));
        json_array_append_new(matrix, row);
    }
    return matrix;
}

bool evaluate(Network *network, Split split, ClassWeights class_weights, Evaluation *evaluation, json_t **confusion,
              Error *error) {
    const Dataset *data = network->device->data;
    size_t classes = (size_t)data->classes, most_rows = classes > 1024 ? 256 : 8192;
    float *logits = calloc(most_rows, classes * sizeof *logits);
    Tally *tallies = calloc(classes, sizeof *tallies);
    json_auto_t *matrix = confusion && classes <= MOST_CONFUSION_CLASSES ? zero_matrix(data->classes) : NULL;
    bool ok = (logits && tallies) || fail_memory(error);
    for (size_t done = 0; ok && done < split.count; done += most_rows) {
        size_t count = split.count - done < most_rows ? split.count - done : most_rows;
        ok = network->device->backend->infer(network, split.rows + done, count, logits, error);
        for (size_t i = 0; ok && i < count; i++) {
            int label = data->labels[split.rows[done + i]], predicted;
            tallies[label].loss += cross_entropy(logits + i * classes, data->classes, label, &predicted);
            tallies[label].count++;
            tallies[label].correct += predicted == label;
            json_t *cell = json_array_get(json_array_get(matrix, (size_t)label), (size_t)predicted);
            json_integer_set(cell, json_integer_value(cell) + 1);
        }
    }
    if (ok)
        *evaluation = summarize(tallies, data->classes, class_weights);
    if (ok && confusion)
        *confusion = json_incref(matrix);
    free(logits);
    free(tallies);
    return ok;
}

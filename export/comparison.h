/* What int8 costs a model, on labelled examples. */
#pragma once

#include "model/int8/inference.h"
#include "nn/model.h"

typedef struct {
    HeadKind head;
    size_t count;
    double fp32, int8; /* the head's score */
    double harm;       /* what int8 costs, where 1 is the most that passes without a warning */
    double agreement;  /* the share of the examples that get the same class, or the RMS difference of the values */
    /* The class that int8 harms most, or -1 if it harms none much, and how many of its examples each gets right. */
    int harmed_class;
    size_t harmed_fp32, harmed_int8;
    int64_t false_alarms_fp32, false_alarms_int8; /* of a model that raises alarms */
} Comparison;

/* Whether the data is split as it was in the model's training. If not, its test split may hold examples that the
 * model has learnt. */
bool comparison_make(const Int8Model *int8, const Dataset *data, Split split, Comparison *comparison, Error *error);
/* On as many examples as `most_macs` pays for, but at least a hundred, evenly spread. */
bool comparison_of_part(const Int8Model *int8, const Dataset *data, Split split, double most_macs,
                        Comparison *comparison, Error *error);
/* "accuracy: 93.00% in fp32, 92.90% in int8" */
Label comparison_scores(const Comparison *comparison);
/* How near int8 comes to fp32. It tells nothing of how good either is. */
Label comparison_agreement(const Comparison *comparison);
/* Says so if int8 costs more than a user should have to expect. */
void comparison_warn(const Comparison *comparison, const Model *model, const Notifier *notifier);

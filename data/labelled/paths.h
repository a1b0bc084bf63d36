/* Labels for files that need not have two classes: the normal examples of anomalies, recordings whose events are
 * listed beside them, and new data for a model. */
#pragma once

#include "data/labelled/labelled.h"

/* Whether these files are such, where no list and no pattern gives their labels. */
bool paths_are_meant(const Labelling *labelling);
/* Gives each file, which has its split, its label by the nearest folder that names one. */
bool paths_label(const Labelling *labelling, Error *error);

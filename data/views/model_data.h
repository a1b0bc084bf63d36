/* Reads labelled data for a model that may have a view. */
#pragma once

#include "data/load.h"

typedef bool ModelDataReader(const FrontEnd *front_end, const Task *task, const DataRequest *request, Dataset *dataset,
                             Error *error);

/* It is read as the model's run loaded its own, so that its examples, its split and its scores are the same. Data
 * that cannot be is read as for a prediction. `read` gets a front end without a view. */
bool model_data_read(ModelDataReader *read, const FrontEnd *front_end, const Task *task, const DataRequest *request,
                     Dataset *dataset, Error *error);

/* Reads labelled data for a model that may have a view. */
#pragma once

#include "data/load.h"

typedef bool ModelDataReader(const FrontEnd *front_end, const Task *task, const DataRequest *request, Dataset *dataset,
                             Error *error);

/* Data that is to be split is read as the model's run loaded its own, so that its examples and its split are known
 * again. Other data is read as for a prediction. `read` gets a front end without a view. */
bool model_data_read(ModelDataReader *read, const FrontEnd *front_end, const Task *task, const DataRequest *request,
                     Dataset *dataset, Error *error);

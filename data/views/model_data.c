#include "data/views/model_data.h"

#include "data/views/view.h"

bool model_data_read(ModelDataReader *read, const FrontEnd *front_end, const Task *task, const DataRequest *request,
                     Dataset *dataset, Error *error) {
    if (!view_changes(front_end->view))
        return read(front_end, task, request, dataset, error);
    FrontEnd plain = {0};
    bool ok = front_end_read_loaded(front_end->description, front_end->shape, &plain, error) &&
              read(&plain, task, request, dataset, error);
    front_end_free(&plain);
    if (!ok && error->kind == ERROR_INPUT)
        ok = front_end_read_features(front_end, &plain, error) && read(&plain, task, request, dataset, error);
    front_end_free(&plain);
    if (!ok || dataset_view_as(front_end, dataset, error))
        return ok;
    dataset_free(dataset);
    return false;
}

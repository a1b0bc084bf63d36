#include "nn/viewer.h"

/* Rounded up, so that trainings of about the same length share a view. */
CopyNeeds viewer_needs(const Training *training) {
    int copies = 3;
    while (copies + 1 < (training->steps > 0 ? training->steps : training->epochs) && copies < INT32_MAX / 2)
        copies = 2 * copies + 1;
    bool keeps_to_a_prefix = training->examples > 0 && training->folds <= 1 && !training->refit;
    return (CopyNeeds){.copies = copies, .examples = keeps_to_a_prefix ? (size_t)training->examples : 0};
}

/* The count of copies decides which an epoch takes, so a training gets just what it asks for. */
bool viewer_would_change(const Viewer *viewer, View view, CopyNeeds needs) {
    int most = viewer->loaded->data->copies;
    bool serves = !needs.copies || !most ||
                  ((needs.copies == viewer->needs.copies || (needs.copies >= most && viewer->needs.copies >= most)) &&
                   needs.examples == viewer->needs.examples);
    return view_changes(view) && !(viewer->device && view_equal(view, viewer->view) && serves);
}

Device *viewer_show(Viewer *viewer, View view, CopyNeeds needs, Error *error) {
    if (viewer_would_change(viewer, view, needs)) {
        viewer_close(viewer);
        viewer->view = view;
        viewer->needs = needs;
        if (dataset_view(viewer->loaded->data, view, needs, &viewer->data, error))
            viewer->device = viewer->loaded->backend->open(viewer->index, &viewer->data, error);
    }
    return view_changes(view) ? viewer->device : viewer->loaded;
}

bool viewer_is_lost(const Viewer *viewer) {
    return viewer->loaded->lost || (viewer->device && viewer->device->lost);
}

void viewer_close(Viewer *viewer) {
    if (viewer->device) {
        viewer->loaded->lost = viewer_is_lost(viewer);
        viewer->device->backend->close(viewer->device);
    }
    viewer->device = NULL;
    dataset_free(&viewer->data);
}

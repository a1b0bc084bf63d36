/* Gives each training a device with the data as its view shows it. It keeps the latest view. */
#pragma once

#include "data/views/view.h"
#include "nn/backend.h"

/* Starts zeroed but for `loaded` and `index`, and must not move. */
typedef struct {
    Device *loaded; /* borrowed: the device with the data as it was loaded */
    int index;      /* that it was opened with */
    View view;
    CopyNeeds needs;
    Dataset data;
    Device *device;
} Viewer;

/* The copies that a training draws on. With all of them, a device can take any training's steps. */
CopyNeeds viewer_needs(const Training *training);
#define ALL_COPIES ((CopyNeeds){.copies = INT32_MAX})

/* Whether showing this would close the device that it has, whose networks must then be destroyed first. */
bool viewer_would_change(const Viewer *viewer, View view, CopyNeeds needs);
/* The device serves until another view is shown. */
Device *viewer_show(Viewer *viewer, View view, CopyNeeds needs, Error *error);
bool viewer_is_lost(const Viewer *viewer);
void viewer_close(Viewer *viewer);

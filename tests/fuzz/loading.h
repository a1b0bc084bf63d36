/* What the targets for whole data sets share. */
#pragma once

#include "data/inputs.h"
#include "data/load.h"
#include "tests/fuzz/fuzz.h"

static inline bool take_finite(void *size, const float *values, Origin origin, Error *error) {
    (void)origin, (void)error;
    for (int64_t i = 0; i < *(int64_t *)size; i++)
        insist(isfinite(values[i]));
    return true;
}

static inline void fuzz_load_and_predict(const char *path, DataOptions options) {
    Notifier silent = {0};
    Dataset data;
    options.split = (SplitOptions){.validation = 0.2, .seed = 1};
    options.notifier = &silent;
    if (!data_load(path, &options, &data, &(Error){0}))
        return;
    json_auto_t *description = front_end_describe(&data);
    FrontEnd front_end;
    insist(front_end_read(description, data.shape, &front_end, &(Error){0}));
    InputReader reader = {.front_end = &front_end,
                          .take = take_finite,
                          .context = &(int64_t){shape_size(data.shape)},
                          .notifier = &silent};
    inputs_read(&reader, path, &(Error){0});
    front_end_free(&front_end);
    dataset_free(&data);
}

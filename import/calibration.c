/* Ranges for int8, from an even sample of inputs that need no labels. */
#include "import/import.h"

#include "base/machine.h"
#include "data/tables/frame.h"

#include <stdlib.h>
#include <string.h>

/* A few seconds. */
#define MOST_MACS 1e10
enum { LEAST_KEPT = 8, MOST_KEPT = 1024, MOST_KEPT_VALUES = 1 << 25 };

typedef struct {
    float *values;
    size_t size, room, seen;
    Random random;
} Reservoir;

static bool keep(void *context, const float *values, Origin origin, Error *error) {
    (void)origin, (void)error;
    Reservoir *kept = context;
    size_t place = kept->seen < kept->room ? kept->seen : random_below(&kept->random, kept->seen + 1);
    if (place < kept->room)
        memcpy(kept->values + place * kept->size, values, kept->size * sizeof *values);
    kept->seen++;
    return true;
}

static bool measure(Model *model, Reservoir *kept, Error *error) {
    static const int32_t strata[MOST_KEPT];
    uint32_t rows[MOST_KEPT];
    size_t count = kept->seen < kept->room ? kept->seen : kept->room;
    for (uint32_t i = 0; i < count; i++)
        rows[i] = i;
    random_shuffle(&kept->random, rows, count);
    Dataset data = {.shape = model->graph->input,
                    .type = VALUES_FLOAT,
                    .count = count,
                    .values = kept->values,
                    .mean = model->front_end.mean,
                    .scale = model->front_end.scale,
                    .strata = strata,
                    .stratum_count = 1,
                    .splits[SPLIT_TRAIN] = {.rows = rows, .count = count}};
    free(model->ranges);
    model->ranges = ranges_measure(model->graph, model->values, &data,
                                   (RangeOptions){.most_macs = MOST_MACS, .threads = machine_core_count()}, error);
    return model->ranges != NULL;
}

bool import_calibrate(Model *model, const char *path, const Arrays *arrays, const Notifier *notifier, Error *error) {
    size_t size = (size_t)shape_size(model->graph->input);
    Reservoir kept = {.size = size,
                      .room = (size_t)fmin(fmax((double)MOST_KEPT_VALUES / (double)size, LEAST_KEPT), MOST_KEPT),
                      .random = random_start(1, "calibration")};
    if (!(kept.values = calloc(kept.room, size * sizeof(float))))
        return fail_memory(error);
    InputReader reader = {.front_end = &model->front_end, .take = keep, .context = &kept, .notifier = notifier};
    bool ok = (path             ? inputs_read(&reader, path, error)
               : arrays->column ? frame_read_inputs(&reader, arrays, error)
                                : inputs_read_array(&reader, &arrays->examples, error)) &&
              (kept.seen || fail(error, ERROR_INPUT, "it has no inputs")) && measure(model, &kept, error);
    free(kept.values);
    return ok || (error->kind == ERROR_INPUT && fail_at(error, "--data"));
}

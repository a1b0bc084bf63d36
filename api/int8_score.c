#include "api/search.h"

#include "base/files.h"
#include "data/views/view.h"
#include "export/calibration.h"
#include "export/comparison.h"

/* This comes after the run's time, so it takes about half a percent of that, or a fraction of a second. */
#define MACS_PER_SECOND_OF_THE_RUN 1e7
#define LEAST_MACS 1e9

static void record(const Comparison *comparison, json_t *result) {
    const char *key = head_score(comparison->head).key;
    json_object_set_new(result, path_format("int8_test_%s", key).text, json_from_number(comparison->int8));
    json_object_set_new(result, path_format("fp32_test_%s", key).text, json_from_number(comparison->fp32));
    json_object_set_new(result, "int8_test_examples", json_integer((json_int_t)comparison->count));
}

/* The ranges go into the delivered model, so that every export of it has them. */
static bool mend(const Oracle *oracle, const Dataset *data, Model *model, double macs, const Notifier *notifier,
                 Error *error) {
    bool mended;
    if (!calibration_mend(model, data, macs, model->ranges, &mended, error))
        return false;
    if (!mended)
        return true;
    notify(notifier, "int8 cost the winner too much on the validation split, so it was calibrated anew");
    Dataset alarmed = *data;
    alarmed.task.alarm = model->task.task.alarm;
    return oracle_holds_folder(oracle, error) &&
           model_save(model, &alarmed, path_join(oracle_folder(oracle), "model.safetensors").text, error);
}

static bool score(const Dataset *data, const Model *model, double macs, json_t *result, const Notifier *notifier,
                  Buffer *line, Error *error) {
    Int8Model int8 = {0};
    Comparison comparison;
    bool ok = int8_model_create(&int8, model, model->ranges, NULL, error) &&
              comparison_of_part(&int8, data, data->splits[SPLIT_TEST], macs, &comparison, error);
    if (ok) {
        record(&comparison, result);
        buffer_printf(line, "as a C model, on %s test examples, %s\n", label_count((int64_t)comparison.count).text,
                      comparison_scores(&comparison).text);
        comparison_warn(&comparison, model, notifier);
    }
    int8_model_free(&int8);
    return ok;
}

bool int8_score_add(const Oracle *oracle, json_t *result, const Notifier *notifier, Buffer *line, Error *error) {
    if (!limits_are_of_a_chip(oracle_space(oracle)->limits) || oracle_settings(oracle)->oracle.command ||
        !oracle_data(oracle)->splits[SPLIT_TEST].count)
        return true;
    double macs = fmax(MACS_PER_SECOND_OF_THE_RUN * json_get_number(result, "seconds"), LEAST_MACS);
    Model model;
    Dataset data = dataset_borrow(oracle_data(oracle));
    bool ok = model_load(oracle_folder(oracle), &model, error) && dataset_view_as(&model.front_end, &data, error) &&
              (!model.ranges || (mend(oracle, &data, &model, macs, notifier, error) &&
                                 score(&data, &model, macs, result, notifier, line, error)));
    dataset_free(&data);
    model_free(&model);
    return ok;
}

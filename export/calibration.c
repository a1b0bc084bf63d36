#include "export/calibration.h"

#include "base/machine.h"
#include "export/comparison.h"

#include <stdlib.h>
#include <string.h>

/* A few seconds. */
#define CALIBRATION_MACS 1e10
/* Of a try's work, what judging its ranges adds to finding them. */
#define JUDGING_SHARE 0.2

/* Where many examples have far values, such as sentinels, the others gain more from a narrow range than those lose. */
static const double larger_clipped_shares[] = {0.05, 0.2, 0.5};

static bool judge(const Model *model, const Range *ranges, const Dataset *data, double most_macs, double *harm,
                  Error *error) {
    Int8Model int8 = {0};
    Comparison comparison = {0};
    bool ok =
        int8_model_create(&int8, model, ranges, NULL, error) &&
        comparison_of_part(&int8, data, data->splits[SPLIT_VALIDATION], JUDGING_SHARE * most_macs, &comparison, error);
    *harm = comparison.harm;
    int8_model_free(&int8);
    return ok;
}

bool calibration_mend(const Model *model, const Dataset *data, double most_macs, Range *ranges, bool *mended,
                      Error *error) {
    double least_harm, harm;
    bool ok = judge(model, ranges, data, most_macs, &least_harm, error);
    *mended = false;
    for (size_t i = 0; ok && i < COUNT_OF(larger_clipped_shares) && least_harm > 1; i++) {
        RangeOptions options = {
            .most_macs = most_macs, .threads = machine_core_count(), .clipped_share = larger_clipped_shares[i]};
        Range *tried = ranges_measure(model->graph, model->values, data, options, error);
        ok = tried && judge(model, tried, data, most_macs, &harm, error);
        /* Less than the harmless amount is within chance, and no reason to clip more. */
        if (ok && harm < least_harm - 1) {
            memcpy(ranges, tried, ((size_t)model->graph->op_count + 1) * sizeof *ranges);
            least_harm = harm;
            *mended = true;
        }
        free(tried);
    }
    return ok;
}

Range *calibrate(const Model *model, const Dataset *data, Error *error) {
    RangeOptions options = {.most_macs = CALIBRATION_MACS, .threads = machine_core_count()};
    Range *ranges = ranges_measure(model->graph, model->values, data, options, error);
    if (ranges && !calibration_mend(model, data, CALIBRATION_MACS, ranges, &(bool){false}, error)) {
        free(ranges);
        return NULL;
    }
    return ranges;
}

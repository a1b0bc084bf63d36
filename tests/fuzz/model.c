#include "nn/model.h"
#include "model/int8/inference.h"
#include "tests/fuzz/fuzz.h"

static void run_in_int8(const Model *model) {
    Int8Model int8 = {0};
    if (int8_model_create(&int8, model, model->ranges, NULL, &(Error){0}) &&
        int8.chip.plan.footprint.ram_bytes < 100000) {
        double *features = calloc((size_t)shape_size(model->graph->input), sizeof *features);
        float *scores = calloc((size_t)model->graph->classes, sizeof *scores);
        int answer;
        insist(features && scores && int8_model_predict(&int8, features, scores, &answer) &&
               answer < model->graph->classes);
        free(features);
        free(scores);
    }
    int8_model_free(&int8);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Model model;
    if (model_decode(bytes, size, &model, &(Error){0}) && model.ranges)
        run_in_int8(&model);
    model_free(&model);
    return 0;
}

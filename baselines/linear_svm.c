/* A linear support vector machine for each class against the rest, or one for a regression, by LIBLINEAR. */
#include "baselines/method.h"

#ifdef NAS_HAS_LIBLINEAR
#include <linear.h>
#include <stdlib.h>

static const double penalties[] = {1, 0.01, 0.1, 0.001};

/* About fifty passes over the examples for each output. */
static double example_seconds(const Fitting *fitting) {
    return 5e-8 * fitting_outputs(fitting) * (double)(fitting->width + 4);
}

static void say_nothing(const char *text) {
    (void)text;
}

/* Its features that are not 0, a constant one for the bias, and an end mark. Returns where the next row starts. */
static struct feature_node *write_row(const float *features, size_t width, struct feature_node *node) {
    for (size_t i = 0; i < width; i++)
        if (features[i] != 0)
            *node++ = (struct feature_node){.index = (int)i + 1, .value = features[i]};
    *node++ = (struct feature_node){.index = (int)width + 1, .value = 1};
    *node++ = (struct feature_node){.index = -1};
    return node;
}

static void fit_one(const Fitting *fitting, const struct problem *problem, struct feature_node *room, Outcome *model) {
    struct parameter parameter = {.solver_type = fitting->has_classes ? L2R_L2LOSS_SVC : L2R_L2LOSS_SVR,
                                  .eps = fitting->has_classes ? 1e-2 : 1e-3,
                                  .C = model->setting};
#if LIBLINEAR_VERSION >= 240
    parameter.regularize_bias = 1;
#endif
    struct model *machine = train(problem, &parameter);
    for (size_t i = 0; i < fitting->queries.count; i++) {
        write_row(fitting->queries.features + i * fitting->width, fitting->width, room);
        model->answers[i] = (float)predict(machine, room);
    }
    free_and_destroy_model(&machine);
}

static bool fit(const Fitting *fitting, Outcome *outcome, Error *error) {
    size_t count = fitting->train.count, width = fitting->width;
    struct problem problem = {.l = (int)count,
                              .n = (int)width + 1,
                              .y = calloc(count, sizeof(double)),
                              .x = calloc(count, sizeof(struct feature_node *)),
                              .bias = 1};
    struct feature_node *nodes = calloc(count + 1, (width + 2) * sizeof *nodes), *next = nodes;
    Outcome model = {.answers = calloc(fitting->queries.count, sizeof(float)),
                     .bytes = fitting_outputs(fitting) * (double)((width + 1) * sizeof(float))};
    bool ok = (problem.y && problem.x && nodes && model.answers) || fail_memory(error);
    for (size_t i = 0; ok && i < count; i++) {
        problem.y[i] = fitting->train.targets[i];
        problem.x[i] = next;
        next = write_row(fitting->train.features + i * width, width, next);
    }
    set_print_string_function(say_nothing);
    double began = 0;
    for (size_t i = 0; ok && i < COUNT_OF(penalties); i++)
        if (fitting_tries(fitting, model.setting = penalties[i], &began)) {
            fit_one(fitting, &problem, next, &model);
            outcome_offer(outcome, fitting, &model);
        }
    free(problem.y);
    free(problem.x);
    free(nodes);
    free(model.answers);
    return ok;
}

const Method linear_svm_method = {.tuned = "C", .example_seconds = example_seconds, .fit = fit};
#else
const Method linear_svm_method = {.missing = "LIBLINEAR"};
#endif

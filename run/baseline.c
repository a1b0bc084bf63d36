#include "run/baseline.h"

#include "run/auto_space.h"

const char *const baseline_names[] = {[BASELINE_LINEAR_SVM] = "linear_svm",
                                      [BASELINE_KNN] = "knn",
                                      [BASELINE_KMEANS] = "kmeans",
                                      [BASELINE_FOREST] = "forest",
                                      [BASELINE_BOOSTED_TREES] = "boosted_trees",
                                      [BASELINE_MINIROCKET] = "minirocket",
                                      [BASELINE_MIXTURE] = "mixture",
                                      NULL};

enum { FOR_ALL = FOR_TABLES | FOR_SERIES | FOR_MEDIA };

typedef struct {
    const char *title;
    unsigned default_for;
    bool needs_series;
    double need; /* of time, against the others */
} Baseline;

static const Baseline baselines[BASELINE_COUNT] = {
    [BASELINE_LINEAR_SVM] = {.title = "linear SVM", .default_for = FOR_ALL, .need = 1},
    [BASELINE_KNN] = {.title = "nearest neighbours", .default_for = FOR_ALL, .need = 1},
    [BASELINE_KMEANS] = {.title = "k-means prototypes", .default_for = FOR_TABLES | FOR_MEDIA, .need = 1},
    [BASELINE_FOREST] = {.title = "random forest", .default_for = FOR_ALL, .need = 2.5},
    [BASELINE_BOOSTED_TREES] = {.title = "boosted trees", .default_for = FOR_ALL, .need = 2.5},
    [BASELINE_MINIROCKET] = {.title = "MiniRocket", .default_for = FOR_SERIES, .needs_series = true, .need = 14},
    [BASELINE_MIXTURE] = {.title = "Gaussian mixture", .need = 1}};

BaselineInput baseline_input(Shape shape, InputForm form) {
    return shape.flat ? FOR_TABLES : is_sequence(shape) && !form.frame ? FOR_SERIES : FOR_MEDIA;
}

const char *baseline_title(const char *name) {
    int kind = text_find(baseline_names, name);
    return kind < 0 ? name : baselines[kind].title;
}

const char *baseline_refusal(BaselineKind kind, BaselineInput input) {
    return baselines[kind].needs_series && input != FOR_SERIES ? "it takes only series and logs" : NULL;
}

json_t *baselines_for(BaselineInput input) {
    json_t *list = json_array();
    for (BaselineKind kind = 0; kind < BASELINE_COUNT; kind++)
        if (baselines[kind].default_for & input)
            json_array_append_new(list, json_string(baseline_names[kind]));
    return list;
}

bool baselines_check(const json_t *list, Error *error) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *name = json_array_get(list, i);
        if (text_find(baseline_names, json_string_value(name)) >= 0)
            continue;
        Buffer choices = {0};
        text_add_choices(&choices, baseline_names);
        error_set(error, ERROR_INPUT, "search.baselines: expected %s, got %s", buffer_text(&choices),
                  label_json(name).text);
        buffer_free(&choices);
        return false;
    }
    return true;
}

bool baselines_include(const json_t *list, BaselineKind kind) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_find(baseline_names, json_string_value(json_array_get(list, i))) == (int)kind)
            return true;
    return false;
}

double baselines_share(const json_t *list, BaselineKind kind, BaselineInput input) {
    double sum = 0;
    for (BaselineKind other = 0; other < BASELINE_COUNT; other++)
        if (other == kind || (baselines_include(list, other) && !baseline_refusal(other, input)))
            sum += baselines[other].need;
    return baselines[kind].need / sum;
}

#include "encoding/ensemble.h"

#include <string.h>

static size_t mean_parameters(const Graph *one, int members) {
    return members > 1 ? (size_t)one->classes * ((size_t)one->classes + 1) : 0;
}

size_t ensemble_value_count(const Graph *one, int members) {
    return (size_t)members * graph_value_count(one) + mean_parameters(one, members);
}

void ensemble_join(const Graph *one, int members, const float *values, float *joined) {
    size_t parameters = (size_t)one->parameters, statistics = (size_t)one->statistics, outputs = (size_t)one->classes;
    float *mean = joined + (size_t)members * parameters, *all_statistics = mean + mean_parameters(one, members);
    for (size_t member = 0; member < (size_t)members; member++, values += parameters + statistics) {
        memcpy(joined + member * parameters, values, parameters * sizeof *values);
        memcpy(all_statistics + member * statistics, values + parameters, statistics * sizeof *values);
    }
    for (size_t i = 0; i < mean_parameters(one, members); i++)
        mean[i] = i / outputs == i % outputs ? 1 / (float)members : 0;
}

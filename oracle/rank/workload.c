#include "oracle/rank/workload.h"

#include "encoding/sampler.h"
#include "nn/launches.h"
#include "run/cost.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLED_NETWORKS = 32 };

Workload workload_of_graph(const Graph *graph, TrainingOptimizer optimizer) {
    Error ignored;
    LaunchList list;
    Workload workload = {0};
    if (launch_list_create(graph, &list, &ignored))
        workload = (Workload){.launches = launch_list_step_launches(&list, optimizer),
                              .macs = (double)graph->macs,
                              .effort = cost_effort(graph).padded,
                              .traffic_bytes = launch_list_traffic_bytes(&list),
                              .stored_bytes = launch_list_stored_bytes(&list)};
    launch_list_free(&list);
    return workload;
}

static SpaceSample draw_sample(const Space *space, Sampler *sampler, TrainingOptimizer optimizer) {
    Error ignored;
    Random random = random_start(0, "workload");
    Architecture architecture;
    double genes[SAMPLED_NETWORKS][MOST_LAYERS];
    Workload drawn[SAMPLED_NETWORKS], mean = {0};
    for (int i = 0; i < SAMPLED_NETWORKS; i++) {
        sampler_draw(sampler, &random, genes[i]);
        space_decode(space, genes[i], &architecture);
        Graph *graph = architecture_lower(&architecture, &ignored);
        drawn[i] = graph ? workload_of_graph(graph, optimizer) : (Workload){0};
        mean.launches += drawn[i].launches / SAMPLED_NETWORKS;
        mean.macs += drawn[i].macs / SAMPLED_NETWORKS;
        mean.effort += drawn[i].effort / SAMPLED_NETWORKS;
        mean.traffic_bytes += drawn[i].traffic_bytes / SAMPLED_NETWORKS;
        mean.stored_bytes = fmax(mean.stored_bytes, drawn[i].stored_bytes);
        free(graph);
    }
    int nearest = 0;
    for (int i = 1; i < SAMPLED_NETWORKS; i++)
        nearest = fabs(drawn[i].macs - mean.macs) < fabs(drawn[nearest].macs - mean.macs) ? i : nearest;
    space_decode(space, genes[nearest], &architecture);
    return (SpaceSample){.mean = mean, .typical = drawn[nearest], .architecture = architecture_to_json(&architecture)};
}

SpaceSample workload_of_space(const Settings *settings) {
    Error ignored; /* the search itself says what is wrong with its space */
    Space space;
    Sampler sampler;
    SpaceSample sample = {0};
    if (settings_space(settings, &space, &ignored) && sampler_start(&sampler, &space, &ignored))
        sample = draw_sample(&space, &sampler, settings->training.optimizer);
    space_free(&space);
    return sample;
}

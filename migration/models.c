#include "encoding/feasibility.h"
#include "encoding/graph_json.h"
#include "migration/migration.h"

#include <stdlib.h>

/* There was no task, but the names of the outputs, and a regression's scale in the preprocessing. */
static void add_task(json_t *metadata) {
    json_auto_t *preprocessing = json_get_embedded(metadata, "preprocessing", &(Error){0});
    json_auto_t *names = json_get_embedded(metadata, "class_names", &(Error){0});
    json_t *scale = json_object_get(preprocessing, "target");
    json_set_embedded(metadata, "task",
                      json_pack("{so sO? so*}", "head", migration_head((int64_t)json_array_size(names)), "names", names,
                                "scales", scale ? json_pack("[O]", scale) : NULL));
    if (json_object_del(preprocessing, "target") == 0)
        json_set_embedded(metadata, "preprocessing", json_incref(preprocessing));
}

/* There were only the layers. */
static bool add_graph(json_t *metadata, Error *error) {
    Architecture architecture;
    json_auto_t *layers = json_get_embedded(metadata, "architecture", error);
    Graph *graph = layers && architecture_from_json(layers, &architecture, error)
                       ? architecture_lower(&architecture, error)
                       : NULL;
    if (!graph)
        return false;
    json_set_embedded(metadata, "graph", graph_to_json(graph));
    free(graph);
    return true;
}

bool migrate_model(json_t *metadata, Error *error) {
    if (!json_object_get(metadata, "task"))
        add_task(metadata);
    return json_object_get(metadata, "graph") || !json_object_get(metadata, "architecture") ||
           add_graph(metadata, error);
}

bool migration_format_has_checksum(long model_format) {
    return model_format >= 3;
}

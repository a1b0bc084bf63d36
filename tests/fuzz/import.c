/* Both readers: the bytes tell which. What is imported has to be a graph that a model's file can hold. */
#include "import/import.h"
#include "encoding/graph_json.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Model model;
    if (import_bytes(bytes, size, &(ImportOptions){0}, &model, &(Error){0})) {
        json_auto_t *stored = graph_to_json(model.graph);
        Graph *again = graph_from_json(stored, &(Error){0});
        insist(again && again->parameters == model.graph->parameters && again->macs == model.graph->macs);
        free(again);
    }
    model_free(&model);
    return 0;
}

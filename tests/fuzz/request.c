#include "tests/fuzz/fuzz.h"

static void take(Line line) {
    const Space *space = fuzz_space();
    StreamRequest request;
    if (stream_request_parse(space, line, &request, &(Error){0})) {
        if (request.has_genes)
            space_decode(space, request.genes, &request.architecture);
        json_auto_t *fields = candidate_to_json(&request.architecture, space->limits, NULL, 0);
        insist_reads_back(fields);
        Architecture again;
        insist(architecture_from_json(json_object_get(fields, "architecture"), &again, &(Error){0}) &&
               architecture_hash(&again) == architecture_hash(&request.architecture));
        space_encode(space, &again, request.genes, &(Error){0});
    }
    json_decref(request.document);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    fuzz_lines(bytes, size, take);
    return 0;
}

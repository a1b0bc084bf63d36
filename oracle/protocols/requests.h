/* Requests with an id of the client's choosing, and their answers as JSON: for the stream protocol and the C API. */
#pragma once

#include "oracle/oracle.h"

/* Starts zeroed but for `oracle`. */
typedef struct {
    Oracle *oracle;
    json_t *open;    /* by ticket: the start of the answer */
    uint64_t issued; /* tickets */
} Requests;

/* Exactly one of `genes` and `architecture` is given, and has passed its check. `choices`, which may be NULL, go with
 * an architecture. Takes the reference to `id`. */
bool requests_submit(Requests *requests, json_t *id, const double *genes, const Architecture *architecture,
                     json_t *choices, Error *error);
/* Sets `*answer` to one that is ready, or to NULL: "id", "cached", and a trial's fields. */
bool requests_take(Requests *requests, json_t **answer, Error *error);
void requests_free(Requests *requests);

static inline size_t requests_open(const Requests *requests) {
    return json_object_size(requests->open);
}

/* The two protocols of nas-oracle. docs/optimizers.md describes them. */
#pragma once

#include "base/lines.h"
#include "oracle/oracle.h"

enum {
    MOST_REQUEST_LINE_BYTES = 1 << 20,
    MOST_POPULATION_BYTES = 256 << 20,
    MOST_POPULATION = 1000000,
};

/* The oracle has been started. */
typedef struct {
    Oracle *oracle;
    void (*progress)(void *context, const Oracle *oracle); /* a few times a second, while there is work */
    void *context;
} Service;

/* Serves until it is interrupted, or with `once` until it has answered. */
bool serve_files(const Service *service, const char *folder, bool once, Error *error);
/* Serves until the input has ended and all is answered. */
bool serve_stream(const Service *service, int input, int output, Error *error);

/* Appends the vectors of a popFile.txt to `genes`, as doubles. Errors start with the line's number. */
bool population_parse(const Space *space, const char *text, size_t size, Buffer *genes, Error *error);

typedef struct {
    json_t *document; /* the caller releases it; NULL if the line is no object */
    bool has_genes;
    double genes[MOST_LAYERS];
    Architecture architecture;
    json_t *choices; /* within the document, or NULL. Genes have been changed to them */
} StreamRequest;

bool stream_request_parse(const Space *space, Line line, StreamRequest *request, Error *error);

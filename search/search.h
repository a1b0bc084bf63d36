/* A whole search: optimizer, plan, finalists, and the winner's files. */
#pragma once

#include "encoding/sampler.h"
#include "oracle/oracle.h"
#include "tlbo/optimizer.h"

typedef enum { PHASE_SEARCH, PHASE_FINAL, PHASE_TEST } SearchPhase;

typedef struct {
    Oracle *oracle;
    bool retry_failed;
    /* Called after each piece of news, and a few times a second. May be NULL. */
    void (*progress)(void *context, const Oracle *oracle, SearchPhase phase);
    void *context;
} Search;

/* What the optimizer draws from: the oracle's space, within `search.macs`. It must not move. */
typedef struct {
    Space space; /* borrows from the oracle's */
    Sampler sampler;
} Scope;

/* With a prepared oracle: checks that the limits can be met. */
bool search_settle(const Oracle *oracle, Scope *scope, Error *error);
/* With a started oracle. Returns what it wrote to result.json. */
json_t *search_run(const Search *search, Sampler *sampler, Error *error);

/* For the files of the search. */
bool search_wait(const Search *search, SearchPhase phase, double seconds, Error *error);

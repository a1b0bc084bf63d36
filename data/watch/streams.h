/* Events. A reader's examples are passages of streams, and are split as any others. The held-out ones then become all
 * their windows, in order. Those for training become lessons, of which a third are events, and windows to be mined. */
#pragma once

#include "data/splits/deal.h"
#include "data/watch/derivation.h"

/* An example's windows, a hop apart. */
typedef struct {
    uint64_t start;            /* of the first, among the streams' values */
    int64_t number;            /* where that starts in its file, which may be before the file does */
    uint32_t windows, padding; /* the last so many stand for no time */
    bool continues;            /* the example before it */
    bool is_piece;             /* of a long recording, which is split by time, */
    double share;              /* and how far into that it lies */
} Passage;

typedef struct {
    const Passage *passage;
    const uint8_t *values; /* the streams' */
    size_t window;         /* of a normal passage, the one to learn */
    bool is_event;
    const uint8_t *background; /* some normal window */
} Lesson;

/* A reader allocates it zeroed. */
struct Streams {
    Buffer passages; /* one for each example */
    Buffer values;   /* bytes; empty if the passages start among the collection's */
    size_t stride;   /* from one window to the next, in values */
    int64_t hop;     /* and in the unit of an origin's number */
    double hop_seconds;
    int rest; /* the hops in a window */
    /* Where each example is one window: those in a row with one label are one event, which may fire this many windows
     * sooner or later. 0 where each passage is an event of its own. */
    int tolerance;
    /* Makes a changed window. If NULL, examples are moved within their leeway. */
    void (*teach)(const void *context, const Lesson *lesson, Random *random, uint8_t *window);
    const void *context;
};

/* Sends the late pieces of long recordings to the splits that are ours to make. */
void streams_place(const Collection *collection, const DataOptions *options, Placement *placed);
bool streams_derive(Derivation *derivation, const DataOptions *options, Error *error);
/* Accepts NULL. */
void streams_free(Streams *streams);

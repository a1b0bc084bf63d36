/* An input, a list of layers and a number of classes, and its file. */
#pragma once

#include "base/view.h"
#include "encoding/layer.h"

enum { MOST_LAYERS = 64, MOST_CLASSES = 1000000 };

typedef struct {
    Shape input; /* the network's, which the view makes of the data */
    View view;
    int classes, layer_count;
    bool gives_map; /* its output layer is a 1x1 convolution, with the outputs of heads/centres.h; else it is dense */
    int copies;     /* further members beside the first, as in encoding/ensemble.h */
    Layer layers[MOST_LAYERS];
} Architecture;

/* In these two, custom layers borrow from the JSON. The first sets the layers alone. */
bool architecture_read_layers(const json_t *list, const char *place, Architecture *architecture, Error *error);
bool architecture_from_json(const json_t *object, Architecture *architecture, Error *error);
/* Returns the document, which the caller releases after the last use of `architecture`. */
json_t *architecture_read_file(const char *path, Architecture *architecture, Error *error);

/* The canonical form, and a hash of it that is the same in every release. */
json_t *architecture_to_json(const Architecture *architecture);
uint64_t architecture_hash(const Architecture *architecture);
/* The seed of this architecture's trainings in a run with `run_seed`. */
uint32_t architecture_seed(uint64_t architecture_hash, int64_t run_seed);
bool architecture_has_custom_layer(const Architecture *architecture);
/* Fails unless it takes this input, has these classes, and gives a map just if that is wanted. */
bool architecture_check_task(const Architecture *architecture, Shape input, int classes, bool map, Error *error);
/* Has it see such data through a view. Fails unless it has these classes, and its input is that of this view or of the
 * one that it had. */
bool architecture_take_view(Architecture *architecture, View view, InputFacts facts, int classes, bool map,
                            Error *error);

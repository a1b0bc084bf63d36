/* One entry of `space.types`: a layer type and the options of its fields. A cell is one choice of every option. */
#pragma once

#include "encoding/layer.h"

/* One key of the entry, as written. */
typedef struct {
    const char *key;
    uint64_t count;
    uint64_t weight;    /* the product of the later keys' counts */
    unsigned fields;    /* the type's fields that it sets, a bit each */
    const json_t *list; /* a list or one constant; NULL for a range */
    double *numbers;    /* the same as field values; NULL for a range or a custom layer */
    double from, step;
    bool whole;
} Options;

struct Entry {
    const LayerType *type; /* NULL for `disabled` */
    Layer blank;
    uint64_t cells;
    size_t key_count;
    Options *keys;
};

/* The entry borrows `object`. Free it whatever this returns. */
bool entry_from_json(const json_t *object, uint64_t most_cells, Entry *entry, Error *error);
void entry_free(Entry *entry);

void entry_decode(const Entry *entry, uint64_t cell, Layer *layer);
/* False if no cell gives this layer. */
bool entry_encode(const Entry *entry, const Layer *layer, uint64_t *cell);
/* The fields by which a layer is scaled. */
typedef enum { SIZE_FIELD_NONE, SIZE_FIELD_WIDTH, SIZE_FIELD_DEPTH } SizeField;

SizeField entry_size_field(const char *key);
/* Changes those fields of a layer of the entry's type to the nearest of its options. */
void entry_round_sizes(const Entry *entry, Layer *layer);
json_t *entry_custom_object(const Entry *entry, uint64_t cell);

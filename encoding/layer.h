/* Layer types, their fields, and one layer with its values. */
#pragma once

#include "base/json.h"
#include "encoding/lowering.h"

enum { MOST_FIELDS = 8 };

typedef enum { FIELD_COUNT, FIELD_SHARE, FIELD_FLAG, FIELD_CHOICE, FIELD_WHOLE, FIELD_TRUNK } FieldKind;

#define REQUIRED (-1.0)

typedef struct {
    const char *name;
    FieldKind kind;
    double fallback;            /* or REQUIRED */
    const char *both_axes;      /* the name that sets this field and its twin, or NULL */
    const char *const *choices; /* a value is a position in these */
} Field;

typedef struct {
    const char *name;
    /* Ends at the first without a name. Add at the end only: stored runs' seeds depend on the positions. */
    Field fields[MOST_FIELDS + 1];
    /* NULL for `custom`, which is opaque. */
    Tensor (*lower)(Lowering *lowering, Tensor x, const double *values);
} LayerType;

typedef struct Entry Entry;

/* A custom layer borrows the JSON object it was read from, or the space's entry it was decoded from. A
 * pretrained one borrows its trunk (encoding/trunk.h) as its object. */
typedef struct {
    const LayerType *type;
    double values[MOST_FIELDS];
    const json_t *object;
    const Entry *entry;
    uint64_t cell;
} Layer;

extern const LayerType conv_layer, separable_layer, residual_layer, inverted_layer, max_pool_layer, avg_pool_layer,
    global_avg_pool_layer, batch_norm_layer, dropout_layer, dense_layer, pretrained_layer, custom_layer;

extern const char *const padding_names[];

/* Fields that several types share. `window_from` reads the four values of WINDOW_FIELDS. */
#define AXIS_FIELD(key, axis) \
    { .name = key axis, .kind = FIELD_COUNT, .fallback = 1, .both_axes = (key) }
#define AXIS_FIELDS(key) AXIS_FIELD(key, "_h"), AXIS_FIELD(key, "_w")
#define WINDOW_FIELDS AXIS_FIELDS("kernel"), AXIS_FIELDS("stride")
#define COUNT_FIELD(key) \
    { .name = (key), .kind = FIELD_COUNT, .fallback = REQUIRED }
#define PADDING_FIELD \
    { .name = "padding", .kind = FIELD_CHOICE, .fallback = PADDING_VALID, .choices = padding_names }
#define ACTIVATION_FIELD_OR(usual) \
    { .name = "activation", .kind = FIELD_CHOICE, .fallback = (usual), .choices = activation_names }
#define ACTIVATION_FIELD ACTIVATION_FIELD_OR(ACTIVATION_LINEAR)
#define BLOCK_ACTIVATION_FIELD ACTIVATION_FIELD_OR(ACTIVATION_RELU)

static inline Window window_from(const double *values) {
    return window_of((int)values[0], (int)values[1], (int)values[2], (int)values[3]);
}

/* The type that `object` names, once its keys are known ones and the required are there. */
bool layer_type_from_json(const json_t *object, const LayerType **type, Error *error);
/* The fields that `key` of `object` sets, as a bit each: `kernel_h` beats `kernel`. */
unsigned layer_fields_of_key(const LayerType *type, const json_t *object, const char *key);
/* Reads a value for `key`, which must be one of the type's. */
bool layer_value_from_json(const LayerType *type, const char *key, const json_t *value, double *number, Error *error);
/* A layer of this type with every field at its fallback. */
Layer layer_blank(const LayerType *type);

/* An object with a "type" and that type's fields, which is how layers and a graph's ops are stored. */
bool fields_from_json(const LayerType *type, const json_t *object, Layer *layer, Error *error);
json_t *fields_to_json(const LayerType *type, const double *values);

bool layer_from_json(const json_t *object, Layer *layer, Error *error);
/* The canonical form: defaults filled, axes split. */
json_t *layer_to_json(const Layer *layer);
/* Equal canonical forms give equal hashes. */
uint64_t layer_hash(uint64_t hash, const Layer *layer);
/* Appends the fields for people, such as "filters 16, kernel 3x3". */
void layer_describe(Buffer *out, const Layer *layer);

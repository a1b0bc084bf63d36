/* The table of ops: what each reads, which values it owns, whether it can work in place, and what it costs.
 * Code that treats ops alike asks this table. Code that does an op's arithmetic switches over `OpKind` without a
 * default, so the compiler lists the places that a new row must reach. */
#pragma once

#include <stdbool.h>

typedef enum {
    FAMILY_PRODUCT,  /* sums of inputs times weights */
    FAMILY_POOL,     /* a window of each channel becomes one number */
    FAMILY_POINTWISE /* an output depends on the inputs at its own place */
} OpFamily;

/* What a tensor of parameters does, which decides how it is updated. */
typedef enum { ROLE_NONE, ROLE_MATRIX, ROLE_BIAS, ROLE_SCALE } ValueRole;

typedef enum {
    COST_NONE,             /* not counted */
    COST_WEIGHTS_PER_PLACE /* one multiply-add (MAC) for each weight at each place of the output */
} OpCost;

typedef struct {
    const char *name;
    OpFamily family;
    int inputs;              /* 1, or 2 if it reads `other` as well */
    ValueRole weights, bias; /* of an op's two spans of parameters; a bias may still be absent */
    bool statistics;         /* it keeps running means and variances */
    bool in_place;           /* its output may overwrite its first input */
    OpCost cost;
} OpType;

#define EACH_OP(ROW)                                                                                                 \
    ROW(OP_CONV, .name = "conv", .family = FAMILY_PRODUCT, .inputs = 1, .weights = ROLE_MATRIX, .bias = ROLE_BIAS,   \
        .cost = COST_WEIGHTS_PER_PLACE)                                                                              \
    ROW(OP_DEPTHWISE, .name = "depthwise", .family = FAMILY_PRODUCT, .inputs = 1, .weights = ROLE_MATRIX,            \
        .bias = ROLE_BIAS, .cost = COST_WEIGHTS_PER_PLACE)                                                           \
    ROW(OP_DENSE, .name = "dense", .family = FAMILY_PRODUCT, .inputs = 1, .weights = ROLE_MATRIX, .bias = ROLE_BIAS, \
        .cost = COST_WEIGHTS_PER_PLACE)                                                                              \
    ROW(OP_NORM, .name = "norm", .family = FAMILY_POINTWISE, .inputs = 1, .weights = ROLE_SCALE, .bias = ROLE_BIAS,  \
        .statistics = true, .in_place = true)                                                                        \
    ROW(OP_ACTIVATION, .name = "activation", .family = FAMILY_POINTWISE, .inputs = 1, .in_place = true)              \
    ROW(OP_ADD, .name = "add", .family = FAMILY_POINTWISE, .inputs = 2, .in_place = true)                            \
    ROW(OP_MAX_POOL, .name = "max_pool", .family = FAMILY_POOL, .inputs = 1)                                         \
    ROW(OP_AVG_POOL, .name = "avg_pool", .family = FAMILY_POOL, .inputs = 1)                                         \
    ROW(OP_DROPOUT, .name = "dropout", .family = FAMILY_POINTWISE, .inputs = 1, .in_place = true)

#define OP_MEMBER(member, ...) member,
typedef enum { EACH_OP(OP_MEMBER) } OpKind;
enum { OP_KIND_COUNT = OP_DROPOUT + 1 };

/* By `OpKind`. */
extern const OpType op_types[];

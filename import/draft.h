/* A graph of our ops while it is put together, each with its own weights. The translation writes it plainly, and
 * finishing it folds what can be folded. */
#pragma once

#include "encoding/lowering.h"
#include "import/foreign.h"
#include "model/model.h"

enum { MOST_DRAFT_OPS = 8 * MOST_OPS };

/* Op i writes tensor i, and op 0 stands for the input. */
typedef struct {
    OpSpec spec;
    int input, other;
    Shape out;
    float *weights, *bias; /* a norm's are its gains and offsets. A bias of NULL is 0 */
    float *scales;         /* of a product's weights, for each output channel, if they were integers */
    bool only_moves;       /* a product that the file does not have: it pads, joins or orders values */
    Window pads;           /* what such a one adds, if that is all that it does */
    float scale;           /* of the output, if the file has it in int8; else 0 */
    int32_t zero;
    Range range; /* that the output cannot leave */
} DraftOp;

typedef struct {
    Heap heap;
    DraftOp *ops;
    int count;
} Draft;

/* Free it whatever this returns. */
bool draft_start(Draft *draft, Shape input, Error *error);
void draft_free(Draft *draft);
/* Works out the op's shape and range. Gives its tensor, or NO_TENSOR. */
int draft_add(Draft *draft, DraftOp op, Error *error);
/* How many weights an op with this spec has on this input. */
int64_t draft_weight_count(const OpSpec *spec, Shape input);

/* Sets the model's graph and values, and for an int8 file its ranges and scales. `output` is of a dense op, or of norms
 * after one. If `leading` is not NULL, a norm that alone reads the input is left out, and its gains and then its
 * offsets replace the ones and zeros there. */
bool draft_finish(Draft *draft, int output, float *leading, Model *model, Error *error);

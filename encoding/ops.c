#include "encoding/ops.h"

#define OP_TYPE(member, ...) [member] = {__VA_ARGS__},
const OpType op_types[] = {EACH_OP(OP_TYPE)};
_Static_assert(sizeof op_types == OP_KIND_COUNT * sizeof *op_types, "the count follows the last row");

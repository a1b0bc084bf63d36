#include "encoding/layer.h"

/* Only a user's worker knows what it means, so it has no fields of ours and no lowering. */
const LayerType custom_layer = {.name = "custom"};

/* What the C model's front end takes on a chip where it has a transform. `input` is the network's. */
#pragma once

#include "encoding/ends.h"
#include "encoding/prices.h"

Footprint transform_footprint(Shape input, InputForm form);
double transform_price(Shape input, InputForm form, const Prices *prices);

#pragma once

#include "encoding/feasibility.h"

/* Prints the layers with their shapes, parameters and MACs on stdout, and then the totals or the fault. */
void print_layer_table(const Architecture *architecture, Limits limits);

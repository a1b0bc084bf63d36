/* Plans a network as an int8 model in C: its steps, its arena, and the RAM and flash that it takes.
 * The screen and the exporter share this, so what a search accepts does fit. */
#pragma once

#include "encoding/ends.h"
#include "encoding/latency.h"

typedef struct {
    InputForm form;
    ChipStep steps[MOST_OPS + 1];
    int step_count;
    ListeningPlan listening;
    unsigned kernels, parts; /* a bit for each that a step uses */
    int64_t arena_bytes;
    Footprint footprint; /* on a Cortex-M4 with its FPU */
} ChipPlan;

/* The plan borrows the ops. Unless they are `complete`, they are the start of a network, without its output layer. */
void chip_plan(Shape input, InputForm form, const Op *ops, int op_count, bool complete, ChipPlan *plan);
/* Its two halves. The first sets only the steps, without their places in the arena. */
void chip_plan_steps(Shape input, InputForm form, const Op *ops, int op_count, bool complete, ChipPlan *plan);
void chip_plan_memory(ChipPlan *plan);

Footprint footprint_on(const ChipPlan *plan, Core core);

/* Predicts from the shapes how long an int8 model in C takes on a chip. docs/chip.md has the method. */
#pragma once

#include "encoding/listening.h"
#include "encoding/prices.h"

typedef enum { CORE_M0PLUS, CORE_M4, CORE_M7, CORE_M33, CORE_M55, CORE_RV32 } Core;

/* In that order, and then NULL. */
extern const char *const core_names[];

typedef struct {
    Core core;
    double mhz;
} Processor;

const Prices *instruction_prices(Core core);
const Prices *cycle_prices(Core core);
/* Of cycles that were counted with those prices. */
double processor_seconds(Processor processor, double cycles);

/* To three digits, such as "8.42 ms". */
Label label_latency(double seconds);
/* Such as "8.42 ms on a cortex-m4 at 80 MHz (an estimate)". */
void latency_describe(Buffer *out, double seconds, const char *core, double mhz);

/* The price of one of the listed steps. */
double step_price(const ChipStep *steps, int index, const Prices *prices);
/* What a stream pays to keep a window for the next. */
double keeping_price(const ListeningPlan *listening, const Prices *prices);
/* What it then saves in a window that comes a hop later. */
double listening_saving(const ChipStep *steps, const ListeningPlan *listening, const Prices *prices);
/* That of the front end. */
double front_end_price(Shape input, InputForm form, const Prices *prices);

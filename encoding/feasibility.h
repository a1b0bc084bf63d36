/* Whether an architecture can be built within the limits, what it costs if not, and its graph if so. */
#pragma once

#include "encoding/footprint.h"
#include "encoding/latency.h"

#define FAILURE_COST 1000.0

/* A negative limit is none. */
typedef struct {
    int64_t parameters, macs, ram_bytes, flash_bytes;
    InputForm form;
    double latency_seconds;
    Processor processor;
} Limits;

#define NO_LIMITS                    \
    ((Limits){.parameters = -1,      \
              .macs = -1,            \
              .ram_bytes = -1,       \
              .flash_bytes = -1,     \
              .latency_seconds = -1, \
              .processor = {.core = CORE_M4, .mhz = 80}})

static inline bool limits_are_of_a_chip(Limits limits) {
    return limits.ram_bytes >= 0 || limits.flash_bytes >= 0 || limits.latency_seconds >= 0;
}

/* Nothing is known of a custom layer's output, so checks and totals end before the first one. */
typedef struct {
    Fault fault;
    int layers_passed;        /* enabled layers before the fault, or before a custom layer */
    int64_t parameters, macs; /* including the layer that passed a limit */
    Footprint footprint;      /* likewise, but zero unless one of its two has a limit */
    int64_t nanoseconds;      /* likewise, but zero unless the latency has a limit */
} Verdict;

/* The limits in one list, for code that treats them alike. */
enum { LIMIT_COUNT = 5 };

typedef struct {
    Fault fault;
    int64_t total, limit;
} Measure;

void verdict_measures(Verdict verdict, Limits limits, Measure measures[LIMIT_COUNT]);
/* A measure's total or limit, as users read it. */
Label label_measure(Fault fault, int64_t value);

typedef struct {
    Shape output;
    int64_t parameters, macs;
} LayerSummary;

/* The form of its C model's input, from that of the data as it was loaded. */
InputForm architecture_form(const Architecture *architecture, InputForm loaded);

/* `summaries` may be NULL; else it gets one for each layer that passed, and one for the output layer if that did. */
Verdict architecture_check(const Architecture *architecture, Limits limits, LayerSummary *summaries);
/* The totals of the whole network, its footprint and latency too, whatever the limits are. */
Verdict architecture_totals(const Architecture *architecture, Limits limits);
/* The graded cost of an infeasible candidate. */
double verdict_cost(Verdict verdict);
/* Whether the layer at fault could be built, and only passes a limit. */
bool fault_is_limit(Fault fault);
/* A stable word for the journal. */
const char *fault_name(Fault fault);
/* What follows the name of the layer or op at fault. NULL for a limit. */
const char *fault_cause(Fault fault);
/* Appends the place and the cause of a fault. */
void verdict_explain(Buffer *out, Verdict verdict, const Architecture *architecture, Limits limits);

/* Fails on a fault or a custom layer. The caller frees the graph with free(). */
Graph *architecture_lower(const Architecture *architecture, Error *error);
/* The same for one of its members, which is what a training works on. */
Graph *architecture_lower_member(const Architecture *architecture, Error *error);
/* What its C model takes: "ram_bytes", "flash_bytes", "instructions" and "latency_seconds". */
json_t *graph_footprint_to_json(const Graph *graph, InputForm form, Processor processor);
/* Appends two lines for people, from those fields. */
void footprint_describe(Buffer *out, const json_t *fields, Processor processor);
/* Those fields, but null for what cannot be lowered. */
json_t *footprint_to_json(const Architecture *architecture, Limits limits);
/* The fields that describe a candidate: "feasible", "genes" (null if `genes` is NULL), "architecture", "parameters",
 * "macs", those above, and for an infeasible one "cost" and "reason". Past a limit, the totals are still
 * those of the whole network.
 */
json_t *candidate_to_json(const Architecture *architecture, Limits limits, const double *genes, size_t gene_count);

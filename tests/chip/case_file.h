/* What write_cases.c writes and kernels_board.c reads. Each piece is padded to whole words.
 *
 * A case is its header; for each step a header, the numbers of its Operation, its weights and its table; and then the
 * input, the output layer's gains, and the expected input and output of that layer. An empty header ends the file. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int32_t steps, arena_bytes, input_offset, input_bytes, result_bytes;
} CaseHeader;

typedef struct {
    char kernel[16];
    int32_t leads, weight_bytes, table_bytes;
} StepHeader;

enum { MOST_CASE_STEPS = 32, MOST_CASE_SCORES = 16 };

#define STEP_NUMBER_BYTES ((int32_t)(offsetof(Operation, shift) + 1 - offsetof(Operation, input)))

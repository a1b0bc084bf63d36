/* Gives the samples of the host's file "inputs" to a model of events, one by one. For each event it prints how many it
 * has given. */
#include "model.h"
#include "start.h"

enum { OPEN = 1, READ = 6, READ_BINARY = 1, PIECE = 500 };

static void run(void) {
    static int16_t piece[PIECE];
    const uint32_t opening[] = {(uint32_t) "inputs", READ_BINARY, sizeof "inputs" - 1};
    const uint32_t reading[] = {call_host(OPEN, opening), (uint32_t)piece, sizeof piece};
    model_start();
    for (uint32_t given = 0, count = PIECE; count == PIECE;) {
        count = PIECE - call_host(READ, reading) / sizeof *piece;
        for (uint32_t i = 0; i < count; i++, given++)
            if (model_listen(piece + i, 1) >= 0)
                print(given + 1);
    }
}

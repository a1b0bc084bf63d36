/* Feeds an exported model of sound or logs on an emulated core, in pieces of many sizes, as a firmware would.
 * The host's file "inputs" has parts, each a Part and then its samples or rows. After each part the program prints the
 * class, the bits of each score, and the ticks that the model took. */
#include "model.h"
#include "start.h"

#ifdef MODEL_SAMPLE_RATE
typedef int16_t Unit[1];
#else
typedef float Unit[MODEL_CHANNELS];
#endif

typedef struct {
    int32_t starts_anew, units;
} Part;

enum { OPEN = 1, READ = 6, READ_BINARY = 1, LONGEST_PIECE = 97 };

static int read_all(uint32_t file, void *into, uint32_t bytes) {
    const uint32_t request[] = {file, (uint32_t)into, bytes};
    return call_host(READ, request) == 0;
}

static void run(void) {
    static Unit piece[LONGEST_PIECE];
    static union {
        float values[MODEL_CLASSES];
        uint32_t bits[MODEL_CLASSES];
    } scores;
    const uint32_t request[] = {(uint32_t) "inputs", READ_BINARY, sizeof "inputs" - 1};
    uint32_t file = call_host(OPEN, request);
    int32_t size = 0;
    for (Part part; read_all(file, &part, sizeof part);) {
        uint32_t taken = 0, before;
        if (part.starts_anew)
            model_start();
        while (part.units > 0) {
            size = (size + 31) % (LONGEST_PIECE + 1);
            int32_t count = size < part.units ? size : part.units;
            read_all(file, piece, (uint32_t)count * sizeof(Unit));
            before = ticks();
            model_feed(piece[0], count);
            taken += (ticks() - before) & TICKS_MASK;
            part.units -= count;
        }
        before = ticks();
        int chosen = model_finish(scores.values);
        taken += (ticks() - before) & TICKS_MASK;
        print((uint32_t)chosen);
        for (int i = 0; i < MODEL_CLASSES; i++)
            print(scores.bits[i]);
        print(taken);
    }
}

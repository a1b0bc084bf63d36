/* Runs an exported model's test input on an emulated core. It prints a line of hexadecimal numbers: the class, the
 * bytes of stack that the model used, and the bits of each score. After "ticks_" follows its time. */
#include "model_test.h"
#include "start.h"

enum { PAINTED_WORDS = 1024, PAINT = 0x5a5a5a5a };

static __attribute__((noinline)) void run(void) {
    static union {
        float values[MODEL_CLASSES];
        uint32_t bits[MODEL_CLASSES];
    } scores;
    volatile uint32_t *top;
    READ_STACK_POINTER(top);
    for (int i = 1; i <= PAINTED_WORDS; i++)
        top[-i] = PAINT;
    uint32_t before = ticks();
    int class = model_predict(model_test_input, scores.values), used = PAINTED_WORDS;
    uint32_t taken = (ticks() - before) & TICKS_MASK;
    while (top[-used] == PAINT)
        used--;
    print((uint32_t) class);
    print(4 * (uint32_t)used);
    for (int i = 0; i < MODEL_CLASSES; i++)
        print(scores.bits[i]);
    call_host(WRITE_TEXT, "ticks_");
    print(taken);
}

/* Runs an exported model's test input on QEMU's mps2-an386, a Cortex-M4. It prints a line of hexadecimal numbers: the
 * class, the bytes of stack that the model used, and the bits of each score. */
#include "model_test.h"

extern uint32_t stack_top[];
enum { PAINTED_WORDS = 1024, PAINT = 0x5a5a5a5a, WRITE_CHARACTER = 3, EXIT = 0x18, EXIT_NORMALLY = 0x20026 };

static void call_host(uint32_t operation, const void *argument) {
    register uint32_t first __asm__("r0") = operation;
    register const void *second __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(first) : "r"(second) : "memory");
}

static void print(uint32_t number) {
    for (int shift = 28; shift >= 0; shift -= 4)
        call_host(WRITE_CHARACTER, &"0123456789abcdef"[number >> shift & 15]);
    call_host(WRITE_CHARACTER, " ");
}

static __attribute__((noinline)) void run(void) {
    static union {
        float values[MODEL_CLASSES];
        uint32_t bits[MODEL_CLASSES];
    } scores;
    volatile uint32_t *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (int i = 1; i <= PAINTED_WORDS; i++)
        top[-i] = PAINT;
    int class = model_predict(model_test_input, scores.values), used = PAINTED_WORDS;
    while (top[-used] == PAINT)
        used--;
    print((uint32_t) class);
    print(4 * (uint32_t)used);
    for (int i = 0; i < MODEL_CLASSES; i++)
        print(scores.bits[i]);
}

static void reset(void) {
    *(volatile uint32_t *)0xe000ed88 |= 0xf << 20; /* switches the FPU on */
    __asm__ volatile("dsb\n isb");
    run();
    call_host(EXIT, (const void *)EXIT_NORMALLY);
}

__attribute__((section(".vectors"), used)) static const void *const vectors[] = {stack_top, reset};

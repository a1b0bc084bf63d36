/* The start of a program for QEMU's Cortex-M and RISC-V boards, its output and its clock. The program defines run(). */
#include <stdint.h>

extern uint32_t stack_top[];
enum { WRITE_TEXT = 4, EXIT = 0x18, EXIT_NORMALLY = 0x20026 };

static void run(void);

#ifdef __riscv
static __attribute__((noinline)) uint32_t call_host(uint32_t operation, const void *argument) {
    register uint32_t first __asm__("a0") = operation;
    register const void *second __asm__("a1") = argument;
    __asm__ volatile(".p2align 4\n.option push\n.option norvc\n slli x0, x0, 31\n ebreak\n srai x0, x0, 7\n.option pop"
                     : "+r"(first)
                     : "r"(second)
                     : "memory");
    return first;
}

#define READ_STACK_POINTER(into) __asm__ volatile("mv %0, sp" : "=r"(into))
#define TICKS_MASK 0xffffffffu

static inline uint32_t ticks(void) {
    uint32_t now;
    __asm__ volatile(".option push\n.option arch, +zicsr\n csrr %0, minstret\n.option pop" : "=r"(now));
    return now;
}
#else
static uint32_t call_host(uint32_t operation, const void *argument) {
    register uint32_t first __asm__("r0") = operation;
    register const void *second __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(first) : "r"(second) : "memory");
    return first;
}

#define READ_STACK_POINTER(into) __asm__ volatile("mov %0, sp" : "=r"(into))
#define TICKS_MASK 0xffffffu
#define SYSTICK ((volatile uint32_t *)0xe000e010)

static inline uint32_t ticks(void) {
    return -SYSTICK[2];
}
#endif

/* Eight hexadecimal digits and a space. */
static void print(uint32_t number) {
    char text[10];
    for (int i = 0; i < 8; i++)
        text[i] = "0123456789abcdef"[number >> (28 - 4 * i) & 15];
    text[8] = ' ';
    text[9] = 0;
    call_host(WRITE_TEXT, text);
}

__attribute__((aligned(4), used)) static void fault(void) {
    call_host(WRITE_TEXT, "a fault");
    call_host(EXIT, 0);
}

__attribute__((used)) static void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xe000ed88 |= 0xf << 20; /* switches the FPU on */
    __asm__ volatile("dsb\n isb");
#endif
#ifdef SYSTICK
    SYSTICK[1] = TICKS_MASK;
    SYSTICK[0] = 5; /* counts the core's cycles */
    while (!SYSTICK[2])
        continue;
#endif
    run();
    call_host(EXIT, (const void *)EXIT_NORMALLY);
}

#ifdef __riscv
__asm__(".section .vectors, \"ax\"\n.option push\n.option arch, +zicsr\n"
        "la sp, stack_top\n la t0, fault\n csrw mtvec, t0\n j reset\n.option pop\n.previous");
#else
__attribute__((section(".vectors"), used)) static const void *const vectors[] = {stack_top, reset, fault, fault};
#endif

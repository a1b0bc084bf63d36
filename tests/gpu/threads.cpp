/* Runs a kernel's threads on the host, one at a time. Each has a stack of its own, and runs until it comes to a barrier
 * or ends. So a thread gets as far ahead of the others as it may, and a missing barrier shows. */
#include <cuda_runtime.h>

#include <numeric>
#include <sys/mman.h>
#include <ucontext.h>

uint3 threadIdx, blockIdx;
dim3 blockDim;

namespace {

const size_t most_threads = 1024, stack_bytes = 128 << 10;

/* For the compiler's own setjmp, which unlike swapcontext makes no system call. */
struct Context {
    void *words[5];
};

Context launcher, threads[most_threads], *running = &launcher;
size_t thread_count; /* that have a stack */
const std::function<void()> *kernel;

/* A block's threads take turns in rounds, from one barrier to the next. */
struct {
    unsigned stride, done, waiting;
    bool first;
} turns;

/* AddressSanitizer would take a jump to another stack for an error. */
#define SWITCHES_STACKS __attribute__((noinline, no_sanitize("address")))

SWITCHES_STACKS void jump_to(Context *context) {
    __builtin_longjmp(context->words, 1);
}

/* Through a pointer, or the compiler would conclude that a switch leaves registers and variables as they are. */
void (*volatile jump)(Context *) = jump_to;

SWITCHES_STACKS void switch_to(Context *to) {
    Context *from = std::exchange(running, to);
    if (!__builtin_setjmp(from->words))
        jump(to);
}

/* Ends a thread's turn. One that has met no barrier leaves its stack to the next. */
void pass_on(bool at_barrier) {
    turns.waiting += at_barrier;
    if (++turns.done == blockDim.x) {
        if (!turns.waiting)
            return switch_to(&launcher);
        standin_require(turns.waiting == blockDim.x, "only some threads of a block come to a barrier");
        turns = {turns.stride, 0, 0, false};
    }
    threadIdx.x += turns.stride;
    threadIdx.x -= threadIdx.x >= blockDim.x ? blockDim.x : 0;
    Context *next = &threads[turns.first ? turns.waiting : turns.done];
    if (next != running)
        switch_to(next);
}

void serve() {
    switch_to(&launcher);
    for (;;) {
        (*kernel)();
        pass_on(false);
    }
}

SWITCHES_STACKS void add_thread() {
    static ucontext_t start;
    getcontext(&start);
    start.uc_stack.ss_sp = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    standin_require(start.uc_stack.ss_sp != MAP_FAILED, "no memory for a thread's stack");
    start.uc_stack.ss_size = stack_bytes - thread_count % 64 * 576; /* so that the tops do not share a set of a cache */
    makecontext(&start, serve, 0);
    running = &threads[thread_count++];
    if (!__builtin_setjmp(launcher.words))
        setcontext(&start);
}

/* Blocks and threads run forward, backward and shuffled in turn, so a kernel that depends on their order gives itself
 * away. */
size_t stride_for(size_t count, long turn) {
    size_t stride = turn % 3 == 0 ? 1 : turn % 3 == 1 ? count - 1 : count * 5 / 13;
    while (std::gcd(stride, count) != 1)
        stride++;
    return stride;
}

} // namespace

void __syncthreads() {
    pass_on(true);
}

cudaError_t standin_launch(dim3 grid, dim3 block, cudaStream_t stream, std::function<void()> thread) {
    if (!grid.x || !block.x || block.x > most_threads || grid.y * grid.z * block.y * block.z != 1)
        return cudaErrorInvalidConfiguration;
    return standin_queue(stream, [grid, block, thread = std::move(thread)] {
        static long turn;
        size_t block_stride = stride_for(grid.x, turn), thread_stride = stride_for(block.x, turn++);
        while (thread_count < block.x)
            add_thread();
        kernel = &thread;
        blockDim = block;
        for (size_t done = 0; done < grid.x; done++) {
            blockIdx.x = (unsigned)((done + 1) * block_stride % grid.x);
            threadIdx.x = (unsigned)(thread_stride % block.x);
            turns = {(unsigned)thread_stride, 0, 0, true};
            switch_to(&threads[0]);
        }
    });
}

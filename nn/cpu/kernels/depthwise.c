/* Depthwise convolutions, with the channels across the vector. A strip of outputs stays in registers while a slide
 * passes over it, so each input is loaded once for up to three taps. */
#include "nn/cpu/kernels/vector.h"

/* `summed` and `taps` are constants. With `summed`, `strip` has the outputs' gradient and the weights get its sums. */
INLINE void slide_over(bool summed, int taps, Slide slide, Strips all, const float *x, float *weights, size_t lanes,
                       Vector *strip) {
    Vector w[SLIDE_TAPS];
    x += slide.input;
    weights += slide.weight;
    UNROLLED for (ptrdiff_t tap = 0; tap < taps; tap++) w[tap] = load(weights + tap * all.weight_step);
    UNROLLED for (int column = 0; column < STRIP_PIXELS + taps - 1; column++, x += all.input_step) {
        __asm__("" : "+r"(x)); /* or the compiler keeps an offset for each column, on the stack */
        if (!__builtin_expect(slide.columns >> column & 1, 1))
            continue;
        Vector value = load(x);
        UNROLLED for (int tap = 0; tap < taps; tap++) {
            if (column - tap < 0 || column - tap >= STRIP_PIXELS)
                continue;
            if (summed)
                w[tap] += value * strip[column - tap];
            else
                strip[column - tap] += value * w[tap];
        }
    }
    if (summed)
        UNROLLED for (ptrdiff_t tap = 0; tap < taps; tap++) store(weights + tap * all.weight_step, w[tap], lanes);
}

/* One vector of channels. */
INLINE void run_strip(bool summed, Strips all, const Strip *at, const float *x, float *weights, float *y,
                      size_t lanes) {
    Vector strip[STRIP_PIXELS];
    const float *from = y;
    UNROLLED for (int i = 0; i < STRIP_PIXELS; i++, from += all.output_step) strip[i] =
        summed && __builtin_expect(i < at->pixels, 1) ? load(from) : splat(0);
    for (const Slide *slide = at->slides; slide < at[1].slides; slide++)
        if (__builtin_expect(slide->taps == 3, 1))
            slide_over(summed, 3, *slide, all, x, weights, lanes, strip);
        else if (slide->taps == 2)
            slide_over(summed, 2, *slide, all, x, weights, lanes, strip);
        else
            slide_over(summed, 1, *slide, all, x, weights, lanes, strip);
    if (summed)
        return;
    UNROLLED for (int i = 0; i < STRIP_PIXELS; i++, y += all.output_step) {
        __asm__("" : "+r"(y));
        if (__builtin_expect(i < at->pixels, 1)) {
            __builtin_prefetch(y + all.ahead, 0, 2);
            store(y, strip[i], lanes);
        }
    }
}

INLINE void run_image(bool summed, Strips all, const float *x, float *weights, float *y) {
    for (const Strip *strip = all.strips; strip < all.strips + all.count; strip++) {
        size_t c = 0;
        for (; c + LANES <= all.channels; c += LANES)
            run_strip(summed, all, strip, x + c, weights + c, y + strip->output + c, LANES);
        if (c < all.channels)
            run_strip(summed, all, strip, x + c, weights + c, y + strip->output + c, all.channels - c);
    }
}

void KERNEL(depthwise)(const Strips *strips, const float *x, const float *weights, float *y) {
    run_image(false, *strips, x, (float *)weights, y);
}

void KERNEL(depthwise_weights)(const Strips *strips, const float *x, const float *dy, float *gradient) {
    run_image(true, *strips, x, gradient, (float *)dy);
}

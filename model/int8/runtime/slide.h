/* What all the windows of a convolution share. */
typedef struct {
    const int8_t *input;
    int8_t *scratch;
    int32_t line, row_values, row_words; /* a row of the input, and of a window */
    uint32_t tops, lefts;                /* a window whose corner is below both touches no padding */
} Windows;

IN_LINE Windows windows_of(const Operation *step, int8_t *arena) {
    const int32_t row_values = step->kernel_w * step->in_channels, tops = step->in_height - step->kernel_h + 1,
                  lefts = step->in_width - step->kernel_w + 1;
    Windows windows = {
        arena + step->input,   arena + step->scratch,         step->in_width * step->in_channels, row_values,
        (row_values + 3) >> 2, tops < 0 ? 0 : (uint32_t)tops, lefts < 0 ? 0 : (uint32_t)lefts};
    return windows;
}

IN_LINE int lies_within(const Windows *windows, int32_t top, int32_t left) {
    return (uint32_t)top < windows->tops && (uint32_t)left < windows->lefts;
}

IN_LINE const int8_t *corner_at(const Operation *step, const Windows *windows, int32_t top, int32_t left) {
    return windows->input + (top * windows->line + left * step->in_channels);
}

/* The part of a window that lies within the input. `first` and `count` are values of a row. */
typedef struct {
    const int8_t *from;
    int32_t first_row, rows, first, count;
} Patch;

IN_LINE Patch patch_at(const Operation *step, const Windows *windows, int32_t top, int32_t left) {
    const int32_t y = top < 0 ? 0 : top, x = left < 0 ? 0 : left, bottom = top + step->kernel_h,
                  right = left + step->kernel_w;
    Patch patch = {corner_at(step, windows, y, x), y - top, (bottom < step->in_height ? bottom : step->in_height) - y,
                   (x - left) * step->in_channels,
                   ((right < step->in_width ? right : step->in_width) - x) * step->in_channels};
    return patch;
}

/* Copies the window at a place into one of the columns in the scratch memory. */
typedef void Gather(const Operation *step, const Windows *windows, int32_t top, int32_t left, int32_t column);
/* Makes a pixel of the output from each column. */
typedef void Multiply(const Operation *step, const int8_t *columns, int8_t *out);

enum { FUSED_PIXELS = 4 };

/* Runs a convolution, `tile` places at a time. Fused steps get its output in pieces of FUSED_PIXELS of their own
 * pixels, so that it is never stored whole. For a pool, the places of each window follow one another. */
IN_LINE void slide(const Operation *step, int8_t *arena, int32_t count, int32_t tile, Gather *gather,
                   Multiply *multiply) {
    const Windows windows = windows_of(step, arena);
    /* A stretch is the places that follow one another along a row. */
    const int32_t stretch = (step->pool_h == 1 ? step->out_width : step->pool_w) * step->stride_w;
    int8_t *out = arena + step->output;
    int32_t top = -step->pad_top, left = -step->pad_left, end = left + stretch, pool_row = 0;
    for (int32_t first = 0; first < count; first += FUSED_PIXELS) {
        const int32_t pixels = count - first < FUSED_PIXELS ? count - first : (int32_t)FUSED_PIXELS;
        int32_t places = pixels * step->pool_h * step->pool_w;
        do {
            const int32_t columns = places < tile ? places : tile;
            int32_t column = 0;
            do {
                gather(step, &windows, top, left, column);
                if ((left += step->stride_w) != end)
                    continue;
                top += step->stride_h;
                if (++pool_row != step->pool_h) {
                    left -= stretch;
                } else {
                    if (left + step->pad_left == step->out_width * step->stride_w)
                        left = -step->pad_left;
                    else
                        top -= pool_row * step->stride_h;
                    end = left + stretch;
                    pool_row = 0;
                }
            } while (++column != columns);
            multiply(step, windows.scratch, out);
            out += (int32_t)(tile * step->out_channels);
        } while ((places -= tile) > 0);
        for (int32_t i = 1; i <= step->fused; i++) {
            step[i].run(step + i, arena, first, pixels);
            out = arena + step->output;
        }
    }
}

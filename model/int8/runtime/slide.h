/* What all the windows of a convolution share. */
typedef struct {
    int8_t *arena, *scratch;
    int32_t input;
    int32_t line, row_values; /* a row of the input, and of a window */
    uint32_t tops, lefts;     /* a window whose corner is below both touches no padding */
} Windows;

IN_LINE Windows windows_of(const Operation *step, int8_t *arena, int32_t input) {
    const int32_t tops = step->in_height - step->kernel_h + 1, lefts = step->in_width - step->kernel_w + 1;
    Windows windows = {arena,
                       arena + step->scratch,
                       input,
                       step->in_width * step->in_channels,
                       step->kernel_w * step->in_channels,
                       tops < 0 ? 0 : (uint32_t)tops,
                       lefts < 0 ? 0 : (uint32_t)lefts};
    return windows;
}

IN_LINE int lies_within(const Windows *windows, int32_t top, int32_t left) {
    return (uint32_t)top < windows->tops && (uint32_t)left < windows->lefts;
}

IN_LINE const int8_t *corner_at(const Operation *step, const Windows *windows, int32_t top, int32_t left) {
    return windows->arena + (windows->input + top * windows->line + left * step->in_channels);
}

/* Copies a window, row by row and with its padding, to aligned memory. */
OUT_OF_LINE void copy_window(const Operation *step, const Windows *windows, int32_t top, int32_t left, int8_t *to) {
    const int32_t row_values = windows->row_values, line = windows->line;
    int32_t rows = step->kernel_h, count = row_values;
    if (!lies_within(windows, top, left)) {
        const int32_t y = top < 0 ? 0 : top, x = left < 0 ? 0 : left, bottom = top + rows,
                      right = left + step->kernel_w;
        fill_words(to, step->words, step->in_zero);
        to += (int32_t)((y - top) * row_values + (x - left) * step->in_channels);
        rows = (bottom < step->in_height ? bottom : step->in_height) - y;
        count = ((right < step->in_width ? right : step->in_width) - x) * step->in_channels;
        top = y;
        left = x;
    }
    for (const int8_t *from = corner_at(step, windows, top, left);; from += line, to += row_values) {
        copy_bytes(to, from, count);
        if (!--rows)
            break;
    }
}

/* Puts the window at a place into one of the columns in the scratch memory. */
typedef void Gather(const Operation *step, const Windows *windows, int32_t top, int32_t left, int32_t column);
/* Makes a pixel of the output from each of so many columns. It may write a whole tile. */
typedef void Multiply(const Operation *step, const int8_t *columns, int32_t count, int8_t *out);

enum { FUSED_PIXELS = 4 };

/* Where a convolution has got to. A stretch is the places that follow one another along a row: those of a row of a
 * fused pool's window, or else the whole row. */
typedef struct {
    int32_t top, left, stretch, end, pool_row;
} Place;

IN_LINE Place place_of(const Operation *step, int32_t pixel) {
    const int32_t along = pixel * step->pool_w, row = (int32_t)((uint32_t)along / (uint32_t)step->out_width),
                  left = (along - row * step->out_width) * step->stride_w - step->pad_left,
                  stretch = (step->pool_h == 1 ? step->out_width : step->pool_w) * step->stride_w;
    Place place = {row * step->pool_h * step->stride_h - step->pad_top, left, stretch,
                   stretch + (step->pool_h == 1 ? -step->pad_left : left), 0};
    return place;
}

IN_LINE void move_on(const Operation *step, Place *place, int32_t places) {
    if ((place->left += places * step->stride_w) != place->end)
        return;
    place->top += step->stride_h;
    if (++place->pool_row != step->pool_h) {
        place->left -= place->stretch;
        return;
    }
    if (place->left + step->pad_left == step->out_width * step->stride_w)
        place->left = -step->pad_left;
    else
        place->top -= place->pool_row * step->stride_h;
    place->end = place->left + place->stretch;
    place->pool_row = 0;
}

/* Fills all columns at once and moves on past them, if it can. */
typedef int GatherTile(const Operation *step, const Windows *windows, Place *place);

/* Runs a convolution, `tile` places at a time. A fused add or pool gets its output in pieces of FUSED_PIXELS of its own
 * pixels, so that it is never stored whole. For a pool, the places of each window follow one another. */
IN_LINE void slide(const Operation *step, int8_t *arena, const Portion *portion, int32_t tile, Gather *gather,
                   GatherTile *gather_all, Multiply *multiply) {
    const Windows windows = windows_of(step, arena, portion->input);
    const Operation *follower = step->fused > step->looks_up ? step + step->fused : 0;
    const int32_t area = (int32_t)step->pool_h * step->pool_w, end = portion->first + portion->count;
    Place place = place_of(step, portion->first);
    Portion piece = {portion->first, portion->count, 0, portion->output};
    do {
        if (follower)
            piece.count = end - piece.first < FUSED_PIXELS ? end - piece.first : (int32_t)FUSED_PIXELS;
        int8_t *out = arena + (follower ? step->output : piece.output);
        int32_t places = piece.count * area;
        do {
            const int32_t columns = places < tile ? places : tile;
            if (!gather_all || places < tile || !gather_all(step, &windows, &place)) {
                int32_t column = 0;
                do {
                    gather(step, &windows, place.top, place.left, column);
                    move_on(step, &place, 1);
                } while (++column != columns);
            }
            multiply(step, windows.scratch, columns, out);
            out += (int32_t)(columns * step->out_channels);
        } while ((places -= tile) > 0);
        if (!follower)
            break;
        piece.input = step->output - piece.first * area * step->out_channels;
        follower->run(follower, arena, &piece);
        piece.output += piece.count * step->out_channels;
    } while ((piece.first += piece.count) != end);
}

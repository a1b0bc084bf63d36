/* A convolution one pixel at a time, as a dense layer on a copy of the window. It needs a ninth of the scratch memory
 * that tiles do. */
IN_LINE void gather_narrow(const Operation *step, const Windows *windows, int32_t top, int32_t left, int32_t column) {
    (void)column;
    copy_window(step, windows, top, left, windows->scratch);
}

IN_LINE void multiply_narrow(const Operation *step, const int8_t *columns, int32_t count, int8_t *out) {
    (void)count;
    multiply_vector(step, columns, out);
}

static void narrow_conv(const Operation *step, int8_t *arena, const Portion *portion) {
    slide(step, arena, portion, 1, gather_narrow, 0, multiply_narrow);
}

static void dense(const Operation *step, int8_t *arena, int32_t first, int32_t count) {
    (void)first;
    (void)count;
    multiply_vector(step, arena + step->input, arena + step->output);
}

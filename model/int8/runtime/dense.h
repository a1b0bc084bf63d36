static void dense(const Operation *step, int8_t *arena, const Portion *portion) {
    multiply_vector(step, arena + portion->input, arena + portion->output);
}

static void depthwise(const Operation *step, int8_t *arena, const Portion *portion) {
    depthwise_by_taps(step, arena, portion);
}

#if USES_DSP
/* Adds the products of four values and a word of weights. */
IN_LINE int32_t add_word(int32_t sum, const int8_t *values, uint32_t weights) {
    const uint32_t four = load_four(values);
    sum = add_two_products(sum, even_bytes(four), even_bytes(weights));
    return add_two_products(sum, odd_bytes(four), odd_bytes(weights));
}

IN_LINE int32_t add_products(int32_t sum, const int8_t *values, const int8_t *weights) {
    return add_word(sum, values, load_four(weights));
}

/* The same for two sums. Returns the next weights. */
IN_LINE const int8_t *add_to_two(int32_t *first, int32_t *second, const int8_t *values, const int8_t *weights) {
    uint32_t a, b;
    __asm__("ldrd %0, %1, [%2], #8" : "=&r"(a), "=&r"(b), "+r"(weights));
    *first = add_word(*first, values, a);
    *second = add_word(*second, values, b);
    return weights;
}
#else
IN_LINE const int8_t *add_to_two(int32_t *first, int32_t *second, const int8_t *values, const int8_t *weights) {
    *first = add_products(*first, values, weights);
    *second = add_products(*second, values, weights + 4);
    return weights + 8;
}
#endif

/* The sums of a vector times the weights of the output channels from `channel` on: of four, whose weights are
 * interleaved word by word, or of one where fewer than four are left. Returns how many. */
OUT_OF_LINE int32_t dot(const Operation *step, const int8_t *vector, int32_t channel, int32_t *sums) {
    const int32_t length = 4 * step->words, start = channel * length;
    const int8_t *weights = step->weights + start, *end = vector + length;
    int32_t a = 0, b = 0, c = 0, d = 0;
    if (channel + 4 > step->out_channels) {
        do {
            a = add_products(a, vector, weights);
            weights += 4;
        } while ((vector += 4) != end);
        sums[0] = a;
        return 1;
    }
    do {
        weights = add_to_two(&a, &b, vector, weights);
        weights = add_to_two(&c, &d, vector, weights);
    } while ((vector += 4) != end);
    sums[0] = a;
    sums[1] = b;
    sums[2] = c;
    sums[3] = d;
    return 4;
}

/* The score of a model of anomalies. The same text runs in training, in prediction and on the chip. Each component of
 * a mixture has so many outputs, which tell how far the input lies from it. The least sum of their squares counts. */
static inline float least_distance(const float *outputs, int32_t components, int32_t axes) {
    float least = 0;
    for (int32_t component = 0; component < components; component++) {
        float sum = 0;
        for (int32_t axis = 0; axis < axes; axis++, outputs++)
            sum += *outputs * *outputs;
        least = !component || sum < least ? sum : least;
    }
    return least;
}

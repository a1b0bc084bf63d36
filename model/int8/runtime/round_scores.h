/* Gives the outputs the steps that they had in the int8 file that the model came from, so that ties fall as there. */
static void round_scores(float *scores, int32_t count, float step, int32_t zero) {
    for (int32_t i = 0; i < count; i++) {
        const float steps = scores[i] / step + (float)(zero + 128);
        scores[i] = step * (float)((steps > 255 ? 255 : steps > 0 ? (int32_t)(steps + 0.5f) : 0) - (zero + 128));
    }
}

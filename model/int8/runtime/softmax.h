/* e^x for x <= 0, as the 64th power of a short series. */
static float exponential(float x) {
    float y = x < -30 ? -30.0f / 64 : x / 64, power = 1 + y * (1 + y * (0.5f + y * (1.0f / 6 + y * (1.0f / 24))));
    for (int i = 0; i < 6; i++)
        power *= power;
    return power;
}

/* Turns the scores into probabilities, and returns the first of the largest. */
static int softmax(float *scores, int classes) {
    int best = 0;
    for (int c = 1; c < classes; c++)
        best = scores[c] > scores[best] ? c : best;
    float top = scores[best], total = 0;
    for (int c = 0; c < classes; c++) {
        scores[c] = exponential(scores[c] - top);
        total += scores[c];
    }
    for (int c = 0; c < classes; c++)
        scores[c] /= total;
    return best;
}

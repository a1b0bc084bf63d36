/* Ramp `bin` of a number rises from 0 at its knot to 1 at the next. The first and the last go on outward. */
static float ramp_of(const float *knots, int32_t bins, int32_t bin, float value) {
    if (value <= knots[bin] && bin > 0)
        return 0;
    if (value >= knots[bin + 1] && bin + 1 < bins)
        return 1;
    return (value - knots[bin]) / (knots[bin + 1] - knots[bin]);
}

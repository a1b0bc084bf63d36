/* How one channel's numbers become int8, once their origin is taken off and they are divided by their unit. */
typedef struct {
    float offset, gain;
    int8_t least, most; /* far values stop here */
    int8_t compressed;  /* far values are first drawn in, so that they leave room for the others */
} InputChannel;

/* What is not a number counts as the channel's mean. */
static inline int8_t read_float(const InputChannel *channel, float value, int32_t zero) {
    if (channel->compressed)
        value = value > 1e6f ? 1 : value < -1e6f ? -1 : value / (1 + (value < 0 ? -value : value));
    float steps = (value + channel->offset) * channel->gain;
    int32_t whole = zero + (steps > 300 ? 300 : steps > -300 ? (int32_t)(steps + 300.5f) - 300 : steps < 0 ? -300 : 0);
    return (int8_t)(whole < channel->least ? channel->least : whole > channel->most ? channel->most : whole);
}

/* How one channel's numbers become the floats that a transform takes, once they are in its units. */
typedef struct {
    float least, most; /* far values stop here */
    float mean, scale; /* of the result, in training */
    int8_t compressed, is_binned;
} Feature;

/* What is not a number counts as the channel's mean. */
static inline float read_feature(const Feature *feature, float value) {
    if (value > feature->most)
        value = feature->most;
    else if (value < feature->least)
        value = feature->least;
    else if (!(value >= feature->least))
        return feature->mean;
    return feature->compressed ? value / (1 + (value < 0 ? -value : value)) : value;
}

/* Makes events of a stream's windows. The same text runs in training, in prediction and on the chip.
 *
 * An event fires where the mean of its probability over the latest windows passes the threshold. None follows until
 * that window has gone by, nor while the mean stays high. Class 0 is no event. */
enum { DETECTOR_MOST_SMOOTHING = 4 };

typedef struct {
    float threshold;
    int32_t smoothing, rest; /* in windows: those of the mean, and those until one has gone by */
} DetectorRule;

/* Starts zeroed. */
typedef struct {
    float probabilities[DETECTOR_MOST_SMOOTHING];
    int32_t events[DETECTOR_MOST_SMOOTHING];
    int32_t next, resting;
    float score; /* the latest mean */
} Detector;

static inline int32_t detector_likeliest(const float *scores, int32_t classes) {
    int32_t best = 1;
    for (int32_t c = 2; c < classes; c++)
        best = scores[c] > scores[best] ? c : best;
    return best;
}

/* Takes a window's likeliest event with its probability, and returns whether that fires. */
static inline int detector_step(const DetectorRule *rule, Detector *detector, int32_t event, float probability) {
    detector->probabilities[detector->next] = probability;
    detector->events[detector->next] = event;
    detector->next = detector->next + 1 < rule->smoothing ? detector->next + 1 : 0;
    float sum = 0;
    for (int32_t i = 0; i < rule->smoothing; i++)
        if (detector->events[i] == event)
            sum += detector->probabilities[i];
    detector->score = sum / (float)rule->smoothing;
    const int is_high = detector->score > rule->threshold, fires = is_high && !detector->resting;
    if (fires)
        detector->resting = rule->rest;
    else if (detector->resting > (is_high ? (rule->rest + 1) / 2 : 0))
        detector->resting--;
    else if (is_high)
        detector->resting = (rule->rest + 1) / 2;
    return fires;
}

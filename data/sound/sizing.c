#include "data/sound/sizing.h"

#include "base/numbers.h"
#include "data/sound/recording.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLED = 1000, FEWEST_FRAMES = 24, MOST_FRAMES = 128 };
/* Up to the first length, files are heard whole, as the five seconds of ESC-50 are. Longer ones are cut. */
#define LONGEST_CLIP_SECONDS 5.0
#define MOST_CLIP_IN_MEDIANS 3
#define PIECE_SECONDS 2.0
#define WINDOW_GRID_SECONDS 0.1
/* A clip of an event is mostly the quiet around it. A word or a crash fits this, and is then whole in several windows.
 */
#define LONGEST_EVENT_SECONDS 1.4
#define SHORTEST_EVENT_SECONDS 0.5
/* A hop of so many steps keeps the frames of a network's first two strides in line. */
enum { HOPS_IN_A_WINDOW = 9, ALIGNED_STEPS = 4 };

/* From rich to lean. The first is what keyword spotting commonly uses, and the limits may force a later one. */
typedef struct {
    int most_rate, bands;
    double step_seconds, frame_in_steps;
} Design;

static const Design designs[] = {{.most_rate = 16000, .bands = 32, .step_seconds = 0.02, .frame_in_steps = 1.5},
                                 {.most_rate = 8000, .bands = 32, .step_seconds = 0.02, .frame_in_steps = 1.5},
                                 {.most_rate = 8000, .bands = 24, .step_seconds = 0.032, .frame_in_steps = 1},
                                 {.most_rate = 4000, .bands = 16, .step_seconds = 0.032, .frame_in_steps = 1}};

typedef struct {
    int rate;
    double median_seconds, long_seconds; /* 99 in 100 clips are no longer than the second */
} Survey;

static bool inspect(void *context, size_t index, const Buffer *content, Error *error) {
    return recording_inspect(content, (RecordingInfo *)context + index, error);
}

/* Broken files are named when all are decoded. */
static bool survey_files(const Labelling *labelling, Survey *survey, Error *error) {
    const LabelledFiles *files = labelling->files;
    size_t trained = 0, count = 0;
    while (trained < files->count && files->items[trained].split == SPLIT_TRAIN)
        trained++;
    const SourceFile *sample[SAMPLED];
    char *failures[SAMPLED] = {0};
    RecordingInfo found[SAMPLED];
    size_t size = trained < SAMPLED ? trained : SAMPLED;
    for (size_t i = 0; i < size; i++)
        sample[i] = files->items[i * trained / size].file;
    Decoding decoding = {
        .files = sample, .count = size, .decode = inspect, .context = found, .most_broken = size, .maps = true};
    bool ok = source_decode(labelling->source, &decoding, failures, error);
    double rates[SAMPLED] = {designs[0].most_rate}, seconds[SAMPLED] = {1};
    for (size_t i = 0; i < size; i++) {
        if (ok && !failures[i]) {
            rates[count] = found[i].rate;
            seconds[count++] = found[i].seconds;
        }
        free(failures[i]);
    }
    numbers_sort(rates, count);
    numbers_sort(seconds, count);
    size_t clips = count;
    while (clips > 1 && seconds[clips - 1] > MOST_CLIP_IN_MEDIANS * seconds[count / 2])
        clips--;
    /* Bands that only some files fill would tell those apart, so a tenth of them at a lower rate decide it. */
    *survey = (Survey){.rate = (int)fmax(rates[count / 10], LEAST_SOUND_RATE),
                       .median_seconds = seconds[count / 2],
                       .long_seconds = seconds[clips * 99 / 100]};
    return ok;
}

static double window_seconds(Survey survey) {
    double seconds = fmax(ceil(survey.long_seconds / WINDOW_GRID_SECONDS - 0.05), 1) * WINDOW_GRID_SECONDS;
    return seconds > LONGEST_CLIP_SECONDS + WINDOW_GRID_SECONDS / 2 ? PIECE_SECONDS : seconds;
}

/* Leaves `*samples` as it is without the setting. */
static bool take_length(const char *key, const json_t *setting, int rate, int *samples, Error *error) {
    int64_t length = *samples;
    bool ok = !setting || data_options_samples(key, setting, rate, &length, error);
    *samples = length < INT32_MAX ? (int)length : INT32_MAX;
    return ok;
}

/* data.step may be a list of those that are searched. The shortest is loaded, and a frame spans the longest. */
static bool take_steps(const json_t *setting, SoundFormat *format, int *longest, Error *error) {
    bool ok = take_length("data.step", json_is_array(setting) ? json_array_get(setting, 0) : setting, format->rate,
                          &format->step, error);
    *longest = format->step;
    for (size_t i = 1; ok && i < json_array_size(setting); i++) {
        int step = 0;
        ok = take_length("data.step", json_array_get(setting, i), format->rate, &step, error);
        format->step = step < format->step ? step : format->step;
        *longest = step > *longest ? step : *longest;
    }
    return ok;
}

/* The windows of a stream are whole frames, and lie whole steps apart. */
static bool align_stream(const DataOptions *options, SoundFormat *format, Error *error) {
    int frames = sound_frames(format), aligned = (int)lround((double)frames / HOPS_IN_A_WINDOW / ALIGNED_STEPS);
    int steps = options->hop ? (int)ceil((double)format->hop / format->step) : ALIGNED_STEPS * (aligned ? aligned : 1);
    if (options->hop && 2 * (int64_t)steps > frames)
        return fail(error, ERROR_INPUT,
                    "data.hop is more than half of data.window, so events would fall between windows");
    format->window = format->frame + (frames - 1) * format->step;
    format->hop = (int)fmax(fmin(steps, frames / 2.0), 1) * format->step;
    return true;
}

static bool apply(Design design, Survey survey, const DataOptions *options, SoundFormat *format, Error *error) {
    int rate = options->rate ? options->rate : survey.rate < design.most_rate ? survey.rate : design.most_rate;
    bool is_stream = data_options_watch(options) == WATCH_STREAM;
    double seconds = is_stream ? fmin(fmax(1.5 * window_seconds(survey), SHORTEST_EVENT_SECONDS), LONGEST_EVENT_SECONDS)
                               : window_seconds(survey);
    *format = (SoundFormat){.rate = rate,
                            .window = (int)lround(seconds * rate),
                            .frame = LEAST_SOUND_FRAME,
                            .full_scale = 1,
                            .bands = options->bands ? options->bands : design.bands};
    if (!take_length("data.window", options->window, rate, &format->window, error))
        return false;
    double window = format->window;
    format->hop = (int)ceil(window / 2);
    format->step = (int)fmin(ceil(fmax(fmin(design.step_seconds * rate, window / FEWEST_FRAMES), window / MOST_FRAMES)),
                             MOST_SOUND_FRAME);
    int longest_step;
    if (!take_length("data.hop", options->hop, rate, &format->hop, error) ||
        !take_steps(options->step, format, &longest_step, error))
        return false;
    /* With fewer than two bins for each band, the lowest bands would have none. */
    while (format->frame < MOST_SOUND_FRAME &&
           format->frame < fmax(fmax(design.frame_in_steps * format->step, longest_step), 4 * format->bands))
        format->frame *= 2;
    return sound_format_check(format, error) && (!is_stream || align_stream(options, format, error));
}

bool sizing_choose(const Labelling *labelling, SoundFormat *format, bool *are_clips, Error *error) {
    const DataOptions *options = labelling->options;
    Survey survey;
    if (!survey_files(labelling, &survey, error))
        return false;
    for (const Design *design = designs; design < designs + COUNT_OF(designs); design++) {
        if (!apply(*design, survey, options, format, error))
            return false;
        if (!options->affords || options->affords(options->limits, format))
            break;
    }
    RunInput run = options->run;
    if (run.frame &&
        (run.frame != format->frame || run.step != format->step || run.shape.width != sound_frames(format))) {
        format->frame = run.frame;
        format->step = run.step;
        format->window = (int)fmin(run.frame + (run.shape.width - 1.0) * run.step, INT32_MAX);
        format->hop = options->hop ? format->hop : format->window / 2;
        if (data_options_watch(options) == WATCH_STREAM && sound_format_check(format, error) &&
            !align_stream(options, format, error))
            return false;
    }
    *are_clips = data_options_watch(options) != WATCH_STREAM && !options->hop &&
                 survey.median_seconds * format->rate < format->window + (double)format->hop;
    return sound_format_check(format, error);
}

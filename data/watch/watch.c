#include "data/watch/watch.h"

#include "data/channels.h"
#include "data/watch/faults.h"
#include "data/watch/streams.h"
#include "heads/alarms.h"
#include "heads/mixture.h"

#include <stdlib.h>

/* The features that a network on sequences is expected to give at least, and the normal examples for a component. */
enum { LEAST_LEARNT_FEATURES = 16, EXAMPLES_PER_COMPONENT = 16 };
/* Of the limits, a mixture on the plain features may take these shares. An output has constants worth some weights. */
#define WEIGHT_SHARE 0.4
#define RAM_SHARE 0.25
enum { WEIGHTS_OF_AN_OUTPUT = 8 };

/* All candidates of a run have as many outputs, and each fills them with as many components as its features allow. */
static int choose_outputs(const Dataset *examples, size_t trained, const DataOptions *options) {
    if (options->run.outputs || options->task)
        return options->run.outputs ? options->run.outputs : task_outputs(options->task);
    double features = fmax(examples->shape.channels, examples->shape.flat ? 1 : LEAST_LEARNT_FEATURES),
           most = MOST_DISTANCE_OUTPUTS, axes = fmin(features, MOST_MIXTURE_FEATURES) + 1;
    if (options->most_weights > 0)
        most = fmin(most, WEIGHT_SHARE * options->most_weights / (features + WEIGHTS_OF_AN_OUTPUT));
    if (options->most_ram_bytes > 0)
        most = fmin(most, RAM_SHARE * options->most_ram_bytes / sizeof(float));
    double supported = examples->starts ? MOST_COMPONENTS : floor((double)trained / EXAMPLES_PER_COMPONENT),
           components = fmax(fmin(fmin(supported, MOST_COMPONENTS), floor(most / axes)), 1);
    return (int)fmax(fmin(components * axes, most), TARGET_MADE_UP + FAULT_KINDS);
}

/* By the examples that were read, so that a model's mean stands for normal input. */
static bool standardize(Dataset *examples, Split train, float **standardizing, Error *error) {
    size_t channels = (size_t)examples->shape.channels;
    if (examples->mean)
        return true;
    if (!(*standardizing = calloc(2 * channels, sizeof(float))))
        return fail_memory(error);
    examples->mean = *standardizing;
    examples->scale = *standardizing + channels;
    return channels_measure(examples, train, *standardizing, *standardizing + channels, error);
}

static bool derive_anomalies(Derivation *derivation, const DataOptions *options, float **standardizing, Error *error) {
    Dataset *examples = &derivation->collection->examples;
    Split train = derivation->read->splits[SPLIT_TRAIN];
    examples->task.shape.width = choose_outputs(examples, train.count, options);
    examples->task.alarm = (Alarm){.limit = options->false_alarm_share, .threshold = 1, .components = 1, .axes = 1};
    return standardize(examples, train, standardizing, error) && faults_derive(derivation, options, error);
}

static bool derive_events(Derivation *derivation, const DataOptions *options, Error *error) {
    const Streams *streams = derivation->collection->streams;
    if (!streams)
        return fail(error, ERROR_INPUT, "data.task is events, which happen in sounds or in logs, and this is neither");
    derivation->collection->examples.task.alarm = (Alarm){.limit = options->false_alarms_per_hour,
                                                          .threshold = 0.5f,
                                                          .hop_seconds = streams->hop_seconds,
                                                          .smoothing = 1,
                                                          .rest = streams->rest};
    return streams_derive(derivation, options, error);
}

bool watch_derive(Derivation *derivation, const DataOptions *options, const Partition **partition,
                  float **standardizing, Error *error) {
    Watch watch = data_options_watch(options);
    if (watch == WATCH_NOTHING)
        return true;
    bool ok = true;
    if (watch == WATCH_STREAM || !options->is_unsplit) {
        derivation_start(derivation, *partition);
        *partition = &derivation->partition;
        ok = watch == WATCH_STREAM ? derive_events(derivation, options, error)
                                   : derive_anomalies(derivation, options, standardizing, error);
    }
    if (options->task && !options->adapts)
        derivation->collection->examples.task = *options->task;
    return ok;
}

/* The way from a user's input to a network's. It is fitted on the training split and stored in the model as its
 * "preprocessing"; training, prediction and export all follow that one description. It has three stages:
 *
 *   1. Features: a picture, a sound, an array, a table's row or a log's window becomes numbers. `kind` says how.
 *   2. Scaling: each channel's numbers become floats, by its `Scaling`. A Dataset holds these. Bytes stay as they are.
 *   3. Standardizing: the network sees (value - mean) * scale.
 *
 * An exported model starts at the second, or at the first for sound. */
#pragma once

#include "data/scaling.h"
#include "data/sound/format.h"

typedef enum {
    FRONT_END_VALUES, /* pixels or an array's entries, as they are */
    FRONT_END_TABLE,
    FRONT_END_SOUND, /* a log-mel spectrogram of bytes */
    FRONT_END_LOGS,  /* a window of a log's rows: 1 x rows x channels */
} FrontEndKind;

typedef struct {
    FrontEndKind kind;
    Shape shape;
    ValueType type;      /* bytes or floats */
    Scaling *scalings;   /* per channel; NO_SCALING for bytes */
    float *mean, *scale; /* per channel */
    SoundFormat sound;   /* of FRONT_END_SOUND */
    int64_t hop;         /* of FRONT_END_LOGS: the rows from one window's start to the next */
    double row_seconds;  /* of FRONT_END_LOGS: the time between rows; 0 if the logs did not tell */
    json_t *description; /* as stored, with what only its kind needs */
} FrontEnd;

/* The description of the front end that made this data set. */
json_t *front_end_describe(const Dataset *data);
/* Keeps a reference to the description. Free the front end whatever this returns. */
bool front_end_read(json_t *description, Shape shape, FrontEnd *front_end, Error *error);
void front_end_free(FrontEnd *front_end);

/* The second stage for one example. */
void front_end_scale(const FrontEnd *front_end, const double *features, float *values);
/* Whether an exported model has to take its features as doubles. */
bool front_end_needs_doubles(const FrontEnd *front_end);
/* A text for each channel that tells a programmer what to put there. NULL if the channels have no names. */
json_t *front_end_feature_names(const FrontEnd *front_end);

/* All that lies between a user's files and a model's tensors. Starts zeroed. */
typedef struct {
    FrontEnd front_end;
    OwnedTask task;
} Preprocessing;

/* From an object with "front_end" and "task". Free it whatever this returns. */
bool preprocessing_from_json(const json_t *value, Shape input, Preprocessing *preprocessing, Error *error);
void preprocessing_free(Preprocessing *preprocessing);

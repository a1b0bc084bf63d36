/* The way from a user's input to a network's. It is fitted on the training split and stored in the model as its
 * "preprocessing"; training, prediction and export all follow that one description. It has four stages:
 *
 *   1. Features: a picture, a sound, an array, a table's row or a log's window becomes numbers. `kind` says how.
 *   2. Scaling: each channel's numbers become floats, by its `Scaling`. Bytes stay as they are.
 *   3. The transform, if its view has one: centring, a spectrum or ramps. A Dataset holds what this gives.
 *   4. Standardizing: the network sees (value - mean) * scale.
 *
 * An exported model starts at the second, or at the first for sound. */
#pragma once

#include "data/scaling.h"
#include "data/sound/format.h"
#include "data/views/transforming.h"

typedef enum {
    FRONT_END_VALUES, /* pixels or an array's entries, as they are */
    FRONT_END_TABLE,
    FRONT_END_SOUND, /* a log-mel spectrogram of bytes */
    FRONT_END_LOGS,  /* a window of a log's rows: 1 x rows x channels */
} FrontEndKind;

typedef struct {
    FrontEndKind kind;
    Shape shape, input; /* of the features, and of what the network gets */
    ValueType type;     /* bytes or floats */
    Scaling *scalings;  /* per channel; NO_SCALING for bytes */
    View view;          /* of the data as the run had loaded it. The other members describe what it shows */
    Transformer transformer;
    float *mean, *scale; /* per channel of `input` */
    SoundFormat sound;   /* of FRONT_END_SOUND */
    int64_t hop;         /* of FRONT_END_LOGS: the rows from one window's start to the next */
    double row_seconds;  /* of FRONT_END_LOGS: the time between rows; 0 if the logs did not tell */
    json_t *description; /* as stored, with what only its kind needs */
} FrontEnd;

/* The description of the front end that made this data set. */
json_t *front_end_describe(const Dataset *data);
/* Its "mean" and "scale" alone. */
json_t *front_end_standardizing(const Dataset *data);
/* The start of the description of a view of what this front end gives. */
json_t *front_end_with_view(const FrontEnd *loaded, View view);

/* These keep a reference to the description. Free the front end whatever they return. `input` is the network's. */
bool front_end_read(json_t *description, Shape input, FrontEnd *front_end, Error *error);
bool front_end_of_data(const Dataset *data, FrontEnd *front_end, Error *error);
/* The front end that the data was loaded through, before any view. `shape` serves if there is none. */
bool front_end_read_loaded(json_t *description, Shape shape, FrontEnd *front_end, Error *error);
/* The one that gives the features straight from a user's files, and ends before the transform. */
bool front_end_read_features(const FrontEnd *whole, FrontEnd *front_end, Error *error);
void front_end_free(FrontEnd *front_end);

/* The second and third stages for one example. `values` has room for so many floats, and starts with the result. */
size_t front_end_room(const FrontEnd *front_end);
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

/* From an object with "front_end" and "task", as the data was loaded. Free it whatever this returns. */
bool preprocessing_from_json(const json_t *value, Shape input, Preprocessing *preprocessing, Error *error);
void preprocessing_free(Preprocessing *preprocessing);

/* How an exported model takes its input and answers: what the screen needs, beside the shapes, to count its two ends.
 */
#pragma once

#include "base/transform.h"

typedef struct {
    bool floats;         /* the features are numbers and not bytes; a flat input's always are */
    bool doubles;        /* a float cannot hold those numbers */
    bool streamed;       /* it comes piece by piece, so the caller needs no room for all of it */
    int64_t frame, step; /* of sound's spectrogram, in samples; else 0 */
    int64_t hop;         /* from one window of a stream to the next, in samples or rows; else 0 */
    bool gives_values;   /* its last tensor is scaled, and does not go through a softmax */
    bool gives_map;      /* its output layer runs on each cell of a map, in which it finds centres */
    bool rounds_outputs; /* to the steps of the int8 file that it came from */
    Transform transform;
    Shape features; /* what the transform takes, if there is one */
} InputForm;

/* How a candidate sees the data, which is loaded once in the finest form. encoding/view_choices.h makes a view from
 * settings, and data/views/view.h makes its data set. */
#pragma once

#include "base/shape_json.h"
#include "base/transform.h"

enum { SOUND_CHANGES = 7, USUAL_STRENGTH = 1000, MOST_STRENGTH = 3 * USUAL_STRENGTH };
/* "gain", "tilt" and so on, and then NULL. */
extern const char *const sound_change_keys[];

/* Zeroed, it shows the data as it was loaded. */
typedef struct {
    Shape shape; /* of an example before the transform: a smaller picture, a log's last rows, a coarser spectrogram */
    int step;    /* between the frames of such a spectrogram, in samples; 0 as loaded */
    Transform transform;
    int extra_strength[SOUND_CHANGES]; /* of sound's changes, beyond USUAL_STRENGTH */
} View;

static inline bool view_changes(View view) {
    return view.shape.channels > 0;
}

/* Of a view that changes something. */
json_t *view_to_json(View view);
/* NULL is the view that changes nothing. */
bool view_from_json(const json_t *object, View *view, Error *error);
/* Leaves the hash as it is if the view changes nothing. */
uint64_t view_hash(uint64_t hash, View view);
bool view_equal(View a, View b);
bool view_changes_copies(View view);

typedef enum {
    INPUT_UNREAD, /* only the shape is known */
    INPUT_PICTURES,
    INPUT_SERIES, /* of floats */
    INPUT_LOGS,
    INPUT_SOUND,
    INPUT_FEATURES, /* a table's rows, or flat arrays */
    INPUT_OTHER,
} InputKind;

/* What decides which views loaded data has, and their shapes. A run's config keeps it. */
typedef struct {
    InputKind kind;
    Shape shape;
    double rate;      /* samples or rows in a second; 0 if it is not known */
    int frame, step;  /* of sound, in samples */
    unsigned changes; /* of sound: a bit for each that its copies may have */
    int numbers;      /* the features that are not just flags */
} InputFacts;

/* Without the shape, the frame and the step, which a config has elsewhere. Reading leaves those as they are. */
json_t *input_facts_to_json(InputFacts facts);
void input_facts_from_json(const json_t *object, InputFacts *facts);

/* Fails, naming the setting at fault, unless such data can be seen through the view. */
bool view_check(View view, InputFacts facts, Error *error);
/* What a network gets. */
Shape view_input(View view, InputFacts facts);

#include "base/view.h"

#include "base/hash.h"

#include <math.h>
#include <string.h>

const char *const sound_change_keys[] = {"gain", "tilt", "pitch", "speed", "place", "noise", "masks", NULL};
static const char *const kind_names[] = {"unread", "pictures", "series", "logs", "sound", "features", "other", NULL};

json_t *view_to_json(View view) {
    Transform transform = view.transform;
    json_t *sound = view_changes_copies(view) ? json_object() : NULL;
    for (int i = 0; i < SOUND_CHANGES; i++)
        if (view.extra_strength[i])
            json_object_set_new(sound, sound_change_keys[i],
                                json_real((double)(USUAL_STRENGTH + view.extra_strength[i]) / USUAL_STRENGTH));
    return json_pack("{so so* so* so* so* so*}", "shape", shape_to_json(view.shape), "step",
                     view.step ? json_integer(view.step) : NULL, "centre", transform.centre ? json_true() : NULL,
                     "spectrum", transform.spectrum ? json_true() : NULL, "bins",
                     transform.bins ? json_integer(transform.bins) : NULL, "sound", sound);
}

static bool read_whole(const json_t *object, const char *key, int most, int *number, Error *error) {
    const json_t *value = json_object_get(object, key);
    int64_t whole = 0;
    if (value && !json_whole(value, 1, most, &whole))
        return fail(error, ERROR_INPUT, "%s: expected a whole number from 1 to %d, got %s", key, most,
                    label_json(value).text);
    *number = (int)whole;
    return true;
}

static bool read_flag(const json_t *object, const char *key, bool *flag, Error *error) {
    const json_t *value = json_object_get(object, key);
    *flag = json_is_true(value);
    return !value || json_is_boolean(value) ||
           fail(error, ERROR_INPUT, "%s: expected true or false, got %s", key, label_json(value).text);
}

static bool read_strengths(json_t *sound, View *view, Error *error) {
    if (sound && !json_is_object(sound))
        return fail(error, ERROR_INPUT, "sound: expected an object of strengths, got %s", label_json(sound).text);
    const char *key;
    json_t *value;
    json_object_foreach (sound, key, value) {
        int change = text_find(sound_change_keys, key);
        double strength = json_is_number(value) ? round(json_number_value(value) * USUAL_STRENGTH) : -1;
        if (change < 0 || strength < 0 || strength > MOST_STRENGTH)
            return fail(error, ERROR_INPUT, "sound: %s: expected one of sound's changes, with a strength from 0 to %d",
                        key, MOST_STRENGTH / USUAL_STRENGTH);
        view->extra_strength[change] = (int)strength - USUAL_STRENGTH;
    }
    return true;
}

bool view_from_json(const json_t *object, View *view, Error *error) {
    static const char *const keys[] = {"shape", "step", "centre", "spectrum", "bins", "sound", NULL};
    *view = (View){0};
    if (!object)
        return true;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value)
        if (text_find(keys, key) < 0)
            return fail(error, ERROR_INPUT,
                        "unknown key \"%s\"; a view has shape, step, centre, spectrum, bins and sound", key);
    if (!shape_from_json(json_object_get(object, "shape"), &view->shape, error))
        return fail_at(error, "shape");
    Transform *transform = &view->transform;
    if (!read_whole(object, "step", INT32_MAX, &view->step, error) ||
        !read_flag(object, "centre", &transform->centre, error) ||
        !read_flag(object, "spectrum", &transform->spectrum, error) ||
        !read_whole(object, "bins", MOST_BINS, &transform->bins, error))
        return false;
    transform->bins = transform->bins > 1 ? transform->bins : 0;
    return read_strengths(json_object_get(object, "sound"), view, error);
}

typedef struct {
    int32_t numbers[8], strengths[SOUND_CHANGES];
} Canonical;

static Canonical canonical(View view) {
    Canonical form = {.numbers = {view.shape.height, view.shape.width, view.shape.channels, view.shape.flat, view.step,
                                  view.transform.centre, view.transform.spectrum, view.transform.bins}};
    for (int i = 0; i < SOUND_CHANGES; i++)
        form.strengths[i] = view.extra_strength[i];
    return form;
}

uint64_t view_hash(uint64_t hash, View view) {
    Canonical form = canonical(view);
    return view_changes(view) ? hash_bytes(hash, &form, sizeof form) : hash;
}

bool view_equal(View a, View b) {
    Canonical first = canonical(a), second = canonical(b);
    return memcmp(&first, &second, sizeof first) == 0;
}

bool view_changes_copies(View view) {
    return memcmp(view.extra_strength, (int[SOUND_CHANGES]){0}, sizeof view.extra_strength) != 0;
}

json_t *input_facts_to_json(InputFacts facts) {
    return json_pack("{ss so* so* so*}", "kind", kind_names[facts.kind], "rate",
                     facts.rate > 0 ? json_real(facts.rate) : NULL, "changes",
                     facts.changes ? json_integer(facts.changes) : NULL, "numbers",
                     facts.numbers ? json_integer(facts.numbers) : NULL);
}

void input_facts_from_json(const json_t *object, InputFacts *facts) {
    int kind = text_find(kind_names, json_get_text(object, "kind"));
    int64_t numbers = 0;
    facts->kind = kind < 0 ? INPUT_UNREAD : (InputKind)kind;
    facts->rate = json_get_number(object, "rate");
    facts->changes = (unsigned)json_get_integer(object, "changes");
    facts->numbers = json_whole(json_object_get(object, "numbers"), 0, facts->shape.channels, &numbers) ? (int)numbers
                     : facts->kind == INPUT_UNREAD ? facts->shape.channels
                                                   : 0;
}

static bool check_sound(View view, InputFacts facts, Error *error) {
    int step = view.step ? view.step : facts.step;
    if (facts.step < 1 || step % facts.step || step > facts.frame)
        return fail(error, ERROR_INPUT,
                    "data.step: %d samples are no multiple of the %d that the sounds were loaded with, or more than a "
                    "frame of %d",
                    step, facts.step, facts.frame);
    if (view.shape.channels > facts.shape.channels)
        return fail(error, ERROR_INPUT, "data.bands: %d are more than the %d that the sounds were loaded with",
                    view.shape.channels, facts.shape.channels);
    return view.shape.width == (facts.shape.width - 1) / (step / facts.step) + 1 ||
           fail(error, ERROR_INPUT, "data.window: %d frames do not span the window that the sounds were loaded with",
                view.shape.width);
}

static bool check_shape(View view, InputFacts facts, Error *error) {
    Shape seen = view.shape, loaded = facts.shape;
    if (facts.kind == INPUT_SOUND && seen.height == 1 && !seen.flat)
        return check_sound(view, facts, error);
    bool alike = seen.flat == loaded.flat && seen.channels == loaded.channels && !view.step;
    if (alike && shape_equal(seen, loaded))
        return true;
    if (alike && facts.kind == INPUT_PICTURES)
        return (seen.height <= loaded.height && seen.width <= loaded.width) ||
               fail(error, ERROR_INPUT,
                    "data.size: [%d, %d] is larger than the [%d, %d] that the pictures were loaded in", seen.height,
                    seen.width, loaded.height, loaded.width);
    if (alike && facts.kind == INPUT_LOGS && seen.height == 1)
        return seen.width <= loaded.width ||
               fail(error, ERROR_INPUT, "data.window: %d rows are more than the %d that the logs were loaded with",
                    seen.width, loaded.width);
    return fail(error, ERROR_INPUT, "examples of %s cannot be seen as %s", label_shape(loaded).text,
                label_shape(seen).text);
}

bool view_check(View view, InputFacts facts, Error *error) {
    Transform transform = view.transform;
    if (!view_changes(view) || facts.kind == INPUT_UNREAD)
        return true;
    if ((transform.centre || transform.spectrum) && facts.kind != INPUT_SERIES && facts.kind != INPUT_LOGS)
        return fail(error, ERROR_INPUT, "%s is for logs, and for series of floats",
                    transform.centre ? "data.centre" : "data.spectrum");
    if (transform.spectrum && view.shape.width > MOST_SPECTRUM_ROWS)
        return fail(error, ERROR_INPUT, "data.spectrum: a window has %d rows, and the limit is %d", view.shape.width,
                    MOST_SPECTRUM_ROWS);
    if (transform.bins && facts.kind != INPUT_FEATURES)
        return fail(error, ERROR_INPUT, "data.bins is for tables and flat arrays");
    for (int i = 0; i < SOUND_CHANGES; i++)
        if (view.extra_strength[i] && facts.kind != INPUT_SOUND)
            return fail(error, ERROR_INPUT, "data.sound_%s is for sound", sound_change_keys[i]);
    return check_shape(view, facts, error);
}

Shape view_input(View view, InputFacts facts) {
    return view_changes(view) ? transform_shape(view.transform, view.shape, facts.numbers) : facts.shape;
}

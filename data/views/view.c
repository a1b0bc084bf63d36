#include "data/views/view.h"

#include "data/sound/augment.h"
#include "data/views/knots.h"
#include "data/views/stages.h"

#include <string.h>

static InputKind kind_of(const FrontEnd *front_end) {
    Shape shape = front_end->shape;
    switch (front_end->kind) {
    case FRONT_END_SOUND:
        return INPUT_SOUND;
    case FRONT_END_LOGS:
        return INPUT_LOGS;
    case FRONT_END_TABLE:
    case FRONT_END_VALUES:
        break;
    }
    if (front_end->type == VALUES_FLOAT)
        return shape.flat ? INPUT_FEATURES : shape.height == 1 ? INPUT_SERIES : INPUT_OTHER;
    return shape.height > 1 && examples_are_pictures(shape, front_end->type) ? INPUT_PICTURES : INPUT_OTHER;
}

static InputFacts facts_of(const FrontEnd *front_end, const Dataset *data) {
    /* The windows of streams are too many to be copied, and their alarm counts in their hops. */
    InputKind kind = data->marks ? INPUT_OTHER : kind_of(front_end);
    return (InputFacts){.kind = kind,
                        .shape = data->shape,
                        .rate = front_end->row_seconds > 0 ? 1 / front_end->row_seconds : front_end->sound.rate,
                        .frame = front_end->sound.frame,
                        .step = front_end->sound.step,
                        .changes = kind == INPUT_SOUND && data->copier ? sound_augmenter_changes(data->copier) : 0,
                        .numbers =
                            kind == INPUT_FEATURES && data->type == VALUES_FLOAT ? knots_count_numbers(data) : 0};
}

bool dataset_facts(const Dataset *loaded, InputFacts *facts, Error *error) {
    FrontEnd front_end;
    bool ok = front_end_of_data(loaded, &front_end, error);
    if (ok)
        *facts = facts_of(&front_end, loaded);
    front_end_free(&front_end);
    return ok;
}

static bool resize(const Viewing *viewing, Dataset *data, Error *error) {
    View view = viewing->view;
    bool resizes = !shape_equal(view.shape, data->shape);
    switch (kind_of(&viewing->loaded)) {
    case INPUT_SOUND:
        return stage_coarsen_sound(viewing, data, error);
    case INPUT_LOGS:
        return !resizes || stage_shorten_windows(viewing, data, error);
    case INPUT_PICTURES:
        return !resizes || stage_resize_pictures(viewing, data, error);
    case INPUT_UNREAD:
    case INPUT_SERIES:
    case INPUT_FEATURES:
    case INPUT_OTHER:
        break;
    }
    return true;
}

/* The loaded data's mean and scale serve as long as a channel is what it was. */
static bool go_through_stages(const Viewing *viewing, Dataset *data, Error *error) {
    if (!resize(viewing, data, error))
        return false;
    if (transform_changes(viewing->view.transform))
        return stage_transform(viewing, data, error);
    return viewing->fitted || data->shape.channels == viewing->loaded.shape.channels ||
           stage_standardize(data, NULL, error);
}

static bool set_recipe(json_t *description, Dataset *data, Error *error) {
    json_object_del(description, "mean");
    json_object_del(description, "scale");
    Buffer text = {0};
    json_write(&text, description);
    char *recipe = text.failed ? NULL : dataset_derive(data, text.size + 1, error);
    if (recipe)
        data->recipe = memcpy(recipe, text.bytes, text.size + 1);
    buffer_free(&text);
    return recipe || fail_memory(error);
}

static bool take_view(Viewing viewing, Dataset *data, Error *error) {
    bool ok = front_end_of_data(data, &viewing.loaded, error) &&
              view_check(viewing.view, facts_of(&viewing.loaded, data), error);
    json_auto_t *description = viewing.description = ok ? front_end_with_view(&viewing.loaded, viewing.view) : NULL;
    ok = ok && (description || fail_memory(error)) && go_through_stages(&viewing, data, error) &&
         set_recipe(description, data, error);
    front_end_free(&viewing.loaded);
    return ok;
}

bool dataset_view(const Dataset *loaded, View view, CopyNeeds needs, Dataset *seen, Error *error) {
    *seen = dataset_borrow(loaded);
    return !view_changes(view) || take_view((Viewing){.view = view, .needs = needs}, seen, error);
}

bool dataset_view_as(const FrontEnd *front_end, Dataset *data, Error *error) {
    if (!view_changes(front_end->view))
        return true;
    size_t channels = (size_t)front_end->input.channels;
    float *mean = take_view((Viewing){.view = front_end->view, .fitted = front_end}, data, error)
                      ? dataset_derive(data, 2 * channels * sizeof *mean, error)
                      : NULL;
    if (!mean)
        return false;
    data->mean = memcpy(mean, front_end->mean, channels * sizeof *mean);
    data->scale = memcpy(mean + channels, front_end->scale, channels * sizeof *mean);
    return true;
}

/* The choices that make a candidate's view. */
#include "encoding/space.h"

static View with_option(const Space *space, View view, const Choice *choice, size_t option) {
    Error ignored;
    view_set(&view, space->facts, choice->key, json_array_get(choice->values, option), &ignored);
    return view;
}

/* The option that leaves the view as it is, or the count of options. */
static size_t option_of_view(const Space *space, const Choice *choice, View view) {
    size_t option = 0;
    while (option < json_array_size(choice->values) && !view_equal(with_option(space, view, choice, option), view))
        option++;
    return option;
}

bool space_add_views(Space *space, InputFacts facts, const json_t *settings, Error *error) {
    space->facts = facts;
    space->input = facts.shape;
    if (!view_of_settings(settings, space->choice_lists, facts, &space->view, error))
        return false;
    for (Choice *choice = space->choices; choice < space->choices + (space->genes - space->layers); choice++) {
        size_t count = json_array_size(choice->values);
        choice->is_of_view = text_find(view_keys, choice->key) >= 0;
        for (size_t i = 0; choice->is_of_view && i < count; i++)
            if (!view_set((View[]){space->view}, facts, choice->key, json_array_get(choice->values, i), error))
                return fail_at(error, "space.choices");
        if (choice->is_of_view && choice_find(choice, settings) == count &&
            option_of_view(space, choice, (View){0}) < count)
            choice->usual = option_of_view(space, choice, (View){0});
    }
    return true;
}

static void set_view(const Space *space, View view, Architecture *architecture) {
    architecture->view = view;
    architecture->input = view_changes(view) ? view_input(view, space->facts) : space->input;
}

void space_decode_view(const Space *space, const double *genes, Architecture *architecture) {
    View view = space->view;
    for (int at = space->layers; at < space->genes; at++)
        if (space->choices[at - space->layers].is_of_view)
            view = with_option(space, view, &space->choices[at - space->layers], space_option(space, at, genes[at]));
    set_view(space, view, architecture);
}

void space_apply_choices(const Space *space, const json_t *choices, Architecture *architecture) {
    double genes[MOST_LAYERS];
    space_encode_choices(space, choices, genes);
    space_decode_view(space, genes, architecture);
}

static json_t *choices_with_view(const Space *space, const Architecture *architecture, json_t *wanted) {
    json_t *choices = json_object();
    for (const Choice *choice = space->choices; choice < space->choices + (space->genes - space->layers); choice++)
        if (choice->is_of_view)
            json_object_set(choices, choice->key,
                            json_array_get(choice->values, option_of_view(space, choice, architecture->view)));
    json_object_update(choices, wanted);
    return choices;
}

bool space_adopt(const Space *space, json_t *wanted, Architecture *architecture, Error *error) {
    View own = architecture->view, view = view_changes(own) ? own : space->view;
    json_auto_t *choices = choices_with_view(space, architecture, wanted);
    for (const Choice *choice = space->choices; choice < space->choices + (space->genes - space->layers); choice++) {
        size_t option = choice_find(choice, choices);
        bool is_listed = option < json_array_size(choice->values);
        if (choice->is_of_view && !is_listed && view_changes(own))
            return fail(error, ERROR_INPUT, "view: its %s is not among those in space.choices", choice->key);
        if (choice->is_of_view)
            view = with_option(space, view, choice, is_listed ? option : choice->usual);
    }
    InputFacts facts = space->facts;
    facts.shape = space->input;
    return architecture_take_view(architecture, view, facts, space->classes, space->gives_map, error);
}

void space_encode_view(const Space *space, const Architecture *architecture, json_t *wanted, double *genes) {
    json_auto_t *choices = choices_with_view(space, architecture, wanted);
    space_encode_choices(space, choices, genes);
}

json_t *space_describe(const Space *space, const Architecture *architecture, const double *genes, json_t *wanted) {
    double of_choices[MOST_LAYERS];
    if (!genes)
        space_encode_view(space, architecture, wanted, of_choices);
    json_t *fields = candidate_to_json(architecture, space->limits, genes, (size_t)space->genes);
    json_object_set_new(fields, "choices", space_choices(space, genes ? genes : of_choices));
    return fields;
}

#include "data/input_forms.h"

InputForm input_form_of(const FrontEnd *front_end) {
    InputForm form = {.floats = front_end->type == VALUES_FLOAT,
                      .doubles = front_end_needs_doubles(front_end),
                      .transform = front_end->view.transform,
                      .features = front_end->shape};
    switch (front_end->kind) {
    case FRONT_END_VALUES:
    case FRONT_END_TABLE:
        break;
    case FRONT_END_LOGS:
        form.streamed = true;
        form.hop = front_end->hop;
        break;
    case FRONT_END_SOUND:
        return (InputForm){.streamed = true,
                           .frame = front_end->sound.frame,
                           .step = front_end->sound.step,
                           .hop = front_end->sound.hop};
    }
    return form;
}

bool input_form_of_data(const Dataset *data, InputForm *form, Error *error) {
    FrontEnd front_end;
    bool ok = front_end_of_data(data, &front_end, error);
    if (ok)
        *form = input_form_of(&front_end);
    front_end_free(&front_end);
    return ok;
}

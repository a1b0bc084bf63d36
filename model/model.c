#include "model/model.h"

#include "data/input_forms.h"

InputForm model_form(const Model *model) {
    InputForm form = input_form_of(&model->front_end);
    form.gives_values = head_gives_values(model->task.task.head);
    form.rounds_outputs = model_rounds_outputs(model);
    return form;
}

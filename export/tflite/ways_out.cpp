/* The output layer, and how its tensor becomes the answer. */
#include "export/tflite/translation.hpp"

extern "C" {
#include "export/centre_filters.h"
}

namespace tflite_writer {
namespace {

/* New values may lie this share of the calibrated range outside it. Taking 0 in as well may cost half a bit. */
constexpr double VALUE_MARGIN = 0.1, MOST_WIDENING_TO_ZERO = 1.5;

Value give_probabilities(Translation &t, const ChipStep &planned, const QuantizedStep &step) {
    const Model *model = t.quantized->model;
    Shape shape = flat_shape(model->graph->classes);
    Value logits = reshaped(t, translate(t, planned, step), shape),
          out = add_value(t, shape, GRID_0_TO_1, "probabilities");
    json_auto_t *names = task_names_to_json(&model->task.task);
    add_metadata(t, "class_names", names);
    return apply(t, Code::SOFTMAX, {logits.number}, out, tflite::CreateSoftmaxOptions(t.builder, /*beta=*/1));
}

/* One grid for all outputs, in their own units. It has to hold 0, so values far from that are given less an offset. */
ValueForm form_of_values(const Task *task, Grid calibrated, double margin_share) {
    double least = INFINITY, most = -least;
    const double margin = margin_share * 255;
    for (int i = 0; i < task_outputs(task); i++) {
        least = fmin(least, task_value(task, i, (INT8_MIN - calibrated.zero - margin) * calibrated.scale));
        most = fmax(most, task_value(task, i, (INT8_MAX - calibrated.zero + margin) * calibrated.scale));
    }
    bool near_zero = fmax(most, 0) - fmin(least, 0) <= MOST_WIDENING_TO_ZERO * (most - least);
    double offset = near_zero ? 0 : task->scales->origin;
    least = fmin(least - offset, 0);
    double scale = (fmax(most - offset, 0) - least) / 255;
    return {{scale, int32_t(lround(INT8_MIN - least / scale))}, offset, false};
}

Value add_floats(Translation &t, const vector<int32_t> &sizes, const char *name, const vector<float> &values = {}) {
    uint32_t buffer = values.empty() ? 0 : add_buffer(t, values.data(), values.size() * sizeof(float));
    t.tensors.push_back(tflite::CreateTensorDirect(t.builder, &sizes, tflite::TensorType::FLOAT32, buffer, name));
    return {int32_t(t.tensors.size() - 1), {}, {}};
}

/* Values in several units cannot share a grid, so they stay standardized in int8 and get their scales in floats. */
Value give_values(Translation &t, const ChipStep &planned, QuantizedStep step) {
    const Task *task = &t.quantized->model->task.task;
    const int count = task_outputs(task);
    step.out.scale *= 1 + 2 * VALUE_MARGIN;
    t.value_form = {step.out, 0, true};
    vector<float> units, origins;
    for (const TargetScale *scale = task->scales; scale < task->scales + count; scale++) {
        units.push_back(float(scale->unit));
        origins.push_back(float(scale->origin));
    }
    json_auto_t *names = task_names_to_json(task);
    add_metadata(t, "class_names", names);
    Value x = reshaped(t, translate(t, planned, step), flat_shape(count));
    x = apply(t, Code::DEQUANTIZE, {x.number}, add_floats(t, {1, count}, "standardized"));
    x = apply(t, Code::MUL, {x.number, add_floats(t, {1, count}, "units", units).number},
              add_floats(t, {1, count}, "scaled"));
    return apply(t, Code::ADD, {x.number, add_floats(t, {1, count}, "origins", origins).number},
                 add_floats(t, {1, count}, "value"));
}

bool share_a_scale(const Task *task) {
    return std::all_of(task->scales, task->scales + task_outputs(task), [task](TargetScale scale) {
        return scale.origin == task->scales->origin && scale.unit == task->scales->unit;
    });
}

/* The output layer works in the label's unit. A grid that the model came with gets no margin. */
Value give_value(Translation &t, const ChipStep &planned, QuantizedStep step) {
    const Model *model = t.quantized->model;
    t.value_form = form_of_values(&model->task.task, step.out, model_rounds_outputs(model) ? 0 : VALUE_MARGIN);
    const double offset = t.value_form.offset;
    vector<Affine> lines(step.lines, step.lines + planned.out.channels);
    const TargetScale *target = model->task.task.scales;
    for (Affine &line : lines) {
        line.gain *= target->unit;
        line.offset = fmin(fmax(line.offset + (target->origin - offset) / line.gain, -LARGEST_SUM), LARGEST_SUM);
        target++;
    }
    step.lines = lines.data();
    step.out = t.value_form.grid;
    json_auto_t *number = json_real(offset);
    add_metadata(t, "output_offset", number);
    Value value = translate(t, planned, step);
    return reshape(t, value, add_value(t, flat_shape(planned.out.channels), value.grid, "value"));
}

/* As heads/distances.h, in floats. Far components would take all steps of int8, so an output stops where it alone is
 * nine times the threshold. */
Value give_score(Translation &t, ChipStep planned, QuantizedStep step) {
    const Alarm alarm = t.quantized->model->task.task.alarm;
    planned.out.channels = alarm.components * alarm.axes;
    step.out = {3 * sqrt(alarm.threshold) / INT8_MAX, 0};
    const Shape shape = {1, alarm.components, alarm.axes, false};
    Value x = reshaped(t, translate(t, planned, step), shape);
    x = apply(t, Code::DEQUANTIZE, {x.number}, add_floats(t, sizes_of(shape), "offsets"));
    x = apply(t, Code::MUL, {x.number, x.number}, add_floats(t, sizes_of(shape), "squares"));
    x = apply(t, Code::SUM, {x.number, add_integers(t, {3})}, add_floats(t, {1, 1, alarm.components}, "distances"),
              tflite::CreateReducerOptions(t.builder));
    return apply(t, Code::REDUCE_MIN, {x.number, add_integers(t, {2})}, add_floats(t, {1, 1}, "score"),
                 tflite::CreateReducerOptions(t.builder));
}

/* Logits past the threshold and ways both lie within 8, and whole steps keep their differences exact. */
constexpr Grid GRID_OF_MAPS = {1.0 / 16, 0};

/* The same 3x3 window on each channel: 1 at one tap, and -1 at another. The biases alternate. */
Value subtract_taps(Translation &t, Value x, int plus, int minus, double even_bias, double odd_bias) {
    vector<int8_t> weights(size_t(x.shape.channels) * WINDOW_TAPS);
    vector<Affine> lines;
    for (int c = 0; c < x.shape.channels; c++) {
        weights[c * WINDOW_TAPS + plus] = 1;
        weights[c * WINDOW_TAPS + minus] = -1;
        lines.push_back({x.grid.scale, (c % 2 ? odd_bias : even_bias) / x.grid.scale});
    }
    const Window window = window_padded_same(window_of(3, 3, 1, 1), x.shape);
    return convolve(t, {true, false, window, weights.data(), lines.data()}, x, add_value(t, x.shape, GRID_OF_MAPS));
}

/* Above 0 where the neighbour does not beat the cell. */
Value margin_against(Translation &t, Value logits, Value ways, Neighbour other) {
    const double tie = other.loses_ties ? GRID_OF_MAPS.scale : 0;
    const int classes = logits.shape.channels;
    Value lead = subtract_taps(t, logits, OWN_TAP, other.tap, tie, tie),
          apart = subtract_taps(t, ways, other.tap, OWN_TAP, other.place[0], other.place[1]),
          squares = apply(t, Code::MUL, {apart.number, apart.number}, add_value(t, ways.shape, {1.0 / 64, INT8_MIN}));
    vector<int8_t> pairs(size_t(classes) * 2 * classes);
    for (int c = 0; c < 2 * classes; c++)
        pairs[c / 2 * 2 * classes + c] = 1;
    const vector<Affine> lines(classes, {squares.grid.scale, -(double)CENTRES_APART / squares.grid.scale});
    Value excess = convolve(t, {false, false, window_of(1, 1, 1, 1), pairs.data(), lines.data()}, squares,
                            add_value(t, logits.shape, GRID_OF_MAPS));
    return apply(t, Code::MAXIMUM, {lead.number, excess.number}, add_value(t, logits.shape, GRID_OF_MAPS));
}

/* Some channels of the output layer, with a number added. */
Value part_of_map(Translation &t, const ChipStep &planned, const QuantizedStep &step, int first, double added,
                  Value out) {
    vector<Affine> lines(step.lines + first, step.lines + first + out.shape.channels);
    for (Affine &line : lines)
        line.offset = fmin(fmax(line.offset + added / line.gain, -LARGEST_SUM), LARGEST_SUM);
    const int8_t *weights = step.weights + size_t(first) * planned.op->in.channels;
    return convolve(t, {false, false, planned.op->window, weights, lines.data()}, t.outputs[planned.input], out);
}

/* As export/centre_filters.h, all in int8. Half a step makes rounding keep all that passes the threshold. */
vector<int32_t> give_centres(Translation &t, const ChipStep &planned, const QuantizedStep &step) {
    const Task *task = &t.quantized->model->task.task;
    const int classes = task_answers(task);
    const Shape map = {planned.out.height, planned.out.width, classes, false},
                pairs = {map.height, map.width, 2 * classes, false};
    Value past = part_of_map(t, planned, step, 0, GRID_OF_MAPS.scale / 2 - map_threshold(task),
                             add_value(t, map, GRID_OF_MAPS)),
          ways = part_of_map(t, planned, step, classes, 0, add_value(t, pairs, GRID_OF_MAPS, "offsets")), margin = past;
    for (int i = 0; i < NEIGHBOURS; i++)
        margin = apply(t, Code::MINIMUM, {margin.number, margin_against(t, past, ways, neighbour_at(i)).number},
                       add_value(t, map, GRID_OF_MAPS));
    const vector<Affine> steep(classes, {1 / GRID_OF_MAPS.scale, 0});
    Value gate = scale_and_shift(t, steep.data(), false, margin, add_value(t, map, {1.0 / 255, INT8_MIN})),
          logits = part_of_map(t, planned, step, 0, 0, add_value(t, map, GRID_OF_MAPS)),
          chances = apply(t, Code::LOGISTIC, {logits.number}, add_value(t, map, GRID_0_TO_1));
    json_auto_t *names = task_names_to_json(task);
    add_metadata(t, "class_names", names);
    return {apply(t, Code::MUL, {gate.number, chances.number}, add_value(t, map, GRID_0_TO_1, "scores")).number,
            ways.number};
}

} // namespace

vector<int32_t> translate_head(Translation &t, const ChipStep &planned, const QuantizedStep &step) {
    switch (model_head(t.quantized->model)->way_out) {
    case WAY_OUT_SOFTMAX:
        return {give_probabilities(t, planned, step).number};
    case WAY_OUT_SCALE:
        return {(share_a_scale(&t.quantized->model->task.task) ? give_value : give_values)(t, planned, step).number};
    case WAY_OUT_DISTANCE:
        return {give_score(t, planned, step).number};
    case WAY_OUT_CENTRES:
        return give_centres(t, planned, step);
    }
    __builtin_unreachable();
}

} // namespace tflite_writer

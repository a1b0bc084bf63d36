/* The front end of an input that is given as the features themselves. */
#include "export/c_front_end.h"
#include "export/c_transform.h"

#include <float.h>
#include <math.h>

static void describe_values(CFile *file, const FrontEnd *front_end) {
    c_code(file, "#define MODEL_INPUT_SIZE %lld\n", (long long)shape_size(front_end->shape));
    json_auto_t *names = front_end_feature_names(front_end);
    if (!names)
        return;
    c_code(file, "\n/* The features in order. A category is 1 where it applies and else 0; a gap gets the number in "
                 "brackets. */\n");
    c_add_names(file, "MODEL_FEATURE_NAMES", names);
}

static void declare_values(CFile *file, const FrontEnd *front_end) {
    Shape shape = front_end->shape;
    c_code(file,
           "\n/* The input is height x width x channels values in the data's own scale, row by row, with channels "
           "last.");
    if (shape.height > 1 && examples_are_pictures(shape, front_end->type))
        c_code(
            file,
            "\n * Turn a picture upright, convert it to %s, and resize the whole of it to a height of %d and a width\n"
            " * of %d, without cropping, with an antialiasing bilinear filter such as Pillow's BILINEAR.",
            shape.channels == 1 ? "grey (0.299 R + 0.587 G + 0.114 B)" : "RGB", shape.height, shape.width);
    c_code(file, " */\nint model_$predict(const %s, $output);\n",
           front_end->type == VALUES_BYTE ? "uint8_t *pixels" : "float *values");
    if (front_end_needs_doubles(front_end))
        c_code(file, "\n/* Call this one: a float cannot hold the differences that matter in this model's input. */\n"
                     "int model_$predict_double(const double *values, $output);\n");
}

static void add_scalings(CFile *file, const Int8Model *int8, bool doubles) {
    const FrontEnd *front_end = &int8->model->front_end;
    if (doubles)
        c_code(file, "\n#include <float.h>\n#if DBL_MANT_DIG < 53\n#error \"This model's input needs a double of 64 "
                     "bits\"\n#endif\n");
    c_add_runtime(&file->out, "floats");
    c_code(file, "\n#define INPUT_ZERO (%d)\n\nstatic const struct {\n    %s origin, inverse;\n} input_units[] = {\n",
           int8->chip.input.zero, doubles ? "double" : "float");
    for (const Scaling *one = front_end->scalings; one < front_end->scalings + front_end->shape.channels; one++)
        if (doubles)
            c_code(file, "    {%.17e, %.17e},\n", one->origin, 1 / one->unit);
        else
            c_code(file, "    {%s, %s},\n", c_float((float)one->origin).text, c_float((float)(1 / one->unit)).text);
    c_code(file, "};\n\nstatic const InputChannel input_channels[] = {\n");
    for (const InputChannel *one = int8->channels; one < int8->channels + front_end->input.channels; one++)
        c_code(file, "    {%s, %s, %d, %d, %d},\n", c_float(one->offset).text, c_float(one->gain).text, one->least,
               one->most, one->compressed);
    c_code(file, "};\n");
}

/* Once for floats, and again for doubles if the model needs them. */
static void add_for_each_type(CFile *file, const FrontEnd *front_end, const char *template) {
    for (int doubles = 0; doubles <= front_end_needs_doubles(front_end); doubles++) {
        file->type = doubles ? "double" : "float";
        file->suffix = doubles ? "_double" : "";
        c_template(file, template);
    }
}

static void define_values(CFile *file, const Int8Model *int8) {
    const FrontEnd *front_end = &int8->model->front_end;
    if (front_end->type == VALUES_BYTE) {
        c_template(file, "bytes");
        return;
    }
    Transform transform = front_end->view.transform;
    if (transform_changes(transform))
        c_template(file, "transformed");
    add_scalings(file, int8, front_end_needs_doubles(front_end));
    if (!transform_changes(transform)) {
        add_for_each_type(file, front_end, "numbers");
        return;
    }
    c_transform_define(file, front_end);
    add_for_each_type(file, front_end, "transformed_number");
    add_for_each_type(file, front_end, transform.bins ? "transformed_ramps" : "transformed_predict");
}

static void add_test_values(CFile *file, const FrontEnd *front_end, double *features) {
    bool bytes = front_end->type == VALUES_BYTE;
    c_code(file, "\nstatic const %s model_test_input[MODEL_INPUT_SIZE] = {", bytes ? "uint8_t" : "float");
    for (int64_t i = 0; i < shape_size(front_end->shape); i++) {
        features[i] =
            bytes ? floor(fmin(fmax(features[i], 0), 255)) : (float)fmin(fmax(features[i], -FLT_MAX), FLT_MAX);
        buffer_printf(&file->out, "%s%s,", i % (bytes ? 24 : 6) ? "" : "\n    ",
                      (bytes ? label_number(features[i]) : c_float((float)features[i])).text);
    }
    c_code(file, "\n};\n");
}

static void describe_logs(CFile *file, const FrontEnd *front_end) {
    c_code(file, "#define MODEL_INPUT_SIZE %lld\n", (long long)shape_size(front_end->shape));
    c_code(file, "/* The input is a window of a log. In training each window began a hop after the last. */\n");
    c_code(file, "#define MODEL_WINDOW_ROWS %d\n#define MODEL_HOP_ROWS %lld\n", front_end->shape.width,
           (long long)front_end->hop);
    c_code(file, "\n/* The values of a row, in order. */\n");
    json_auto_t *names = front_end_feature_names(front_end);
    c_add_names(file, "MODEL_FEATURE_NAMES", names);
}

static void declare_logs(CFile *file, const FrontEnd *front_end) {
    c_template(file, "logs_declarations");
    if (front_end_needs_doubles(front_end))
        c_code(file, "\n/* Call these: a float cannot hold the differences that matter in this model's input. */\n"
                     "int model_$predict_double(const double *values, $output);\n"
                     "void model_feed_double(const double *values, int32_t rows);\n");
}

static void define_logs(CFile *file, const Int8Model *int8) {
    define_values(file, int8);
    bool transforms = transform_changes(int8->model->front_end.view.transform);
    c_template(file, transforms ? "transformed_logs" : "logs");
    add_for_each_type(file, &int8->model->front_end, transforms ? "transformed_feed" : "logs_feed");
}

const CFrontEnd c_logs = {
    .describe = describe_logs, .declare = declare_logs, .define = define_logs, .add_test_input = add_test_values};
const CFrontEnd c_values = {
    .describe = describe_values, .declare = declare_values, .define = define_values, .add_test_input = add_test_values};

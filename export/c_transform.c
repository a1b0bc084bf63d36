#include "export/c_transform.h"

#include "model/int8/transformed.h"

static void add_features(CFile *file, const FrontEnd *front_end) {
    c_add_runtime(&file->out, "feature");
    c_code(file, "\nstatic const Feature input_features[] = {\n");
    for (int c = 0; c < front_end->shape.channels; c++) {
        Feature one = feature_of(front_end, c);
        c_code(file, "    {%s, %s, %s, %s, %d, %d},\n", c_float(one.least).text, c_float(one.most).text,
               c_float(one.mean).text, c_float(one.scale).text, one.compressed, one.is_binned);
    }
    c_code(file, "};\n");
}

static void add_ramps(CFile *file, const Transformer *transformer) {
    int bins = transformer->kind.bins;
    c_add_runtime(&file->out, "ramps");
    c_code(file, "\n#define INPUT_BINS %d\n", bins);
    c_add_floats(file, "input_knots", transformer->knots,
                 (int64_t)transform_numbers(transformer->kind, transformer->features, transformer->input) * (bins + 1));
}

static void add_rows(CFile *file, const Transformer *transformer) {
    Transform kind = transformer->kind;
    int64_t room = (int64_t)transformer_room(transformer);
    c_add_runtime(&file->out, "centre");
    if (kind.spectrum) {
        c_add_runtime(&file->out, "spectrum");
        c_add_floats(file, "spectrum_taper", transformer->taper, transformer->features.width);
        c_add_floats(file, "spectrum_cosines", transformer->cosines, room / 4 + 1);
    }
    c_code(file, "\n#define CHANNEL_ROOM %lld\n#define FIRST_INPUT_ROW %d\n#define INPUT_ROWS %d\n", (long long)room,
           kind.spectrum && kind.centre, transformer->input.width);
    c_template(file, "transformed_rows");
}

void c_transform_define(CFile *file, const FrontEnd *front_end) {
    add_features(file, front_end);
    (front_end->transformer.kind.bins ? add_ramps : add_rows)(file, &front_end->transformer);
}

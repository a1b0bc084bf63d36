#include "tests/chip/kernel_cases.h"

#include "base/random.h"
#include "tests/support/check.h"

static int between(Random *random, int least, int most) {
    return least + (int)random_below(random, (uint64_t)(most - least) + 1);
}

/* Half of them are multiples of four, as in real networks. */
static int some_channels(Random *random) {
    return random_below(random, 2) ? between(random, 1, 11) : 4 * between(random, 1, 4);
}

static void add_window(Buffer *text, Random *random, int largest) {
    int numbers[4];
    for (int i = 0; i < 4; i++)
        numbers[i] = between(random, 1, i < 2 ? largest : 2);
    buffer_printf(text, "'kernel_h':%d,'kernel_w':%d,'stride_h':%d,'stride_w':%d}", numbers[0], numbers[1], numbers[2],
                  numbers[3]);
}

static void add_conv(Buffer *text, Random *random, int largest) {
    buffer_printf(text, "{'type':'conv','filters':%d,", some_channels(random));
    buffer_printf(text, "'padding':'%s',", random_below(random, 3) ? "same" : "valid");
    buffer_printf(text, "'activation':'%s',", random_below(random, 3) ? "relu" : "tanh");
    add_window(text, random, largest);
}

typedef enum {
    CONV,
    LARGE_CONV,
    CONV_AND_POOL,
    RESIDUAL,
    SEPARABLE,
    INVERTED,
    POOL,
    NORM_AND_DENSE,
    GLOBAL_POOL,
    DEPTHWISE_3X3,
    CHAIN,
    SEQUENCE,
    FAMILIES
} Family;

static void add_layers(Buffer *text, Random *random, Family family) {
    const char *pool = random_below(random, 2) ? "max_pool" : "avg_pool";
    int height = between(random, 1, 3), width = between(random, 1, 3), channels = some_channels(random);
    switch (family) {
    case CONV:
        add_conv(text, random, 5);
        break;
    case LARGE_CONV:
    case CONV_AND_POOL:
        add_conv(text, random, family == LARGE_CONV ? 7 : 3);
        if (family == CONV_AND_POOL || height == 1)
            buffer_printf(text, ",{'type':'%s','kernel_h':%d,'stride_h':%d,'kernel_w':%d,'stride_w':%d}", pool, height,
                          height, width, width);
        break;
    case RESIDUAL:
        buffer_printf(text, "{'type':'residual','filters':%d,'stride_h':%d,'stride_w':%d},", channels, height, width);
        buffer_printf(text, "{'type':'residual','filters':%d,'activation':'%s'}", channels,
                      width > 1 ? "hard_swish" : "relu");
        break;
    case SEPARABLE:
        buffer_printf(text, "{'type':'separable','filters':%d,", channels);
        add_window(text, random, 5);
        break;
    case INVERTED:
        buffer_printf(text, "{'type':'inverted','filters':%d,'expansion':%d,'repeats':2,'activation':'%s',", channels,
                      height, width > 1 ? "hard_swish" : "relu");
        add_window(text, random, 3);
        break;
    case POOL:
        buffer_printf(text, "{'type':'%s',", pool);
        add_window(text, random, 4);
        break;
    case NORM_AND_DENSE:
        buffer_printf(text, "{'type':'batch_norm'},{'type':'dense','units':%d,'activation':'sigmoid'}", channels);
        break;
    case DEPTHWISE_3X3:
        buffer_printf(text, "{'type':'inverted','filters':%d,'kernel':3,'expansion':%d,'repeats':%d,'activation':'%s'}",
                      channels, height, between(random, 1, 2), width > 1 ? "hard_swish" : "relu");
        break;
    case CHAIN: /* wide, so that it is worth grouping */
        buffer_printf(text, "{'type':'conv','filters':%d,'kernel_h':%d,'padding':'same'}", 8 + channels, height);
        if (width == 1)
            buffer_printf(text, ",{'type':'%s','kernel_h':%d,'stride_h':%d}", pool, height, height);
        else if (width == 2)
            buffer_printf(text, ",{'type':'inverted','filters':%d,'expansion':1}", 8 + channels);
        break;
    case SEQUENCE:
        add_conv(text, random, 3);
        break;
    case GLOBAL_POOL:
    case FAMILIES:
        buffer_printf(text, "{'type':'global_avg_pool'},{'type':'dense','units':%d}", 2 * channels + height);
        break;
    }
}

/* These have two more layers of the first families. */
static void add_network(Buffer *text, Random *random, Family family) {
    static const Family parts[] = {CONV, CONV_AND_POOL, RESIDUAL, SEPARABLE, SEPARABLE, INVERTED, POOL};
    add_layers(text, random, family);
    for (int i = 0; (family == CHAIN || family == SEQUENCE) && i < 2; i++) {
        buffer_add_text(text, ",");
        add_layers(text, random, parts[random_below(random, COUNT_OF(parts))]);
    }
}

static Shape draw_input(Random *random, Family family) {
    int side = family == LARGE_CONV ? 7 : family == DEPTHWISE_3X3 ? 14 : 11;
    Shape shape = {.height = family != SEQUENCE && random_below(random, 4) ? between(random, 2, side) : 1};
    shape.width = family == SEQUENCE ? between(random, 30, 90) : between(random, 1, side);
    shape.channels = family == CHAIN ? between(random, 1, 3) : some_channels(random) + (family == LARGE_CONV ? 24 : 0);
    shape.height += family == CHAIN ? 8 : 0;
    return shape;
}

static Graph *draw_graph(Buffer *text, Random *random, Family family) {
    for (;; buffer_free(text)) {
        Shape in = draw_input(random, family);
        buffer_printf(text, "{'input':[%d,%d,%d],'classes':%d,'layers':[", in.height, in.width, in.channels,
                      between(random, 2, 9));
        add_network(text, random, family);
        buffer_add_text(text, "]}");
        json_auto_t *document = json_of(buffer_text(text));
        Architecture architecture;
        Error error;
        assert_ok(architecture_from_json(document, &architecture, &error));
        Graph *graph = architecture_lower(&architecture, &error);
        if (graph)
            return graph;
    }
}

/* Near `value`, with at most this many bits after the point. */
static double binary_near(Random *random, double value, int bits) {
    return ldexp(ceil(ldexp(value * (0.5 + random_uniform(random)), bits)), -bits);
}

static void draw_numbers(Random *random, const ChipStep *planned, QuantizedStep *step) {
    const Op *op = planned->op;
    int64_t count = op ? op->weights.count : 0;
    step->out.scale = ldexp(step->in.scale, between(random, -1, 1));
    step->out.zero = planned->relu ? -128 : between(random, -60, 60);
    if (planned->kernel == KERNEL_MAX_POOL || planned->kernel == KERNEL_FLOATS)
        step->out = step->in;
    if (op && op->kind == OP_AVG_POOL) {
        double area = op->window.kernel_h * op->window.kernel_w;
        step->out.scale = step->in.scale / area / binary_near(random, 1.5 / area, 12);
    }
    step->rounds_as_tflite = planned->kernel == KERNEL_ADD && step->in.zero % 2;
    step->weights = zeroed((size_t)count + LOOKUP_BYTES, 1);
    step->lines = zeroed((size_t)planned->out.channels, sizeof *step->lines);
    for (int64_t i = 0; i < count + LOOKUP_BYTES; i++)
        step->weights[i] = (int8_t)between(random, -127, 127);
    for (int c = 0; c < planned->out.channels; c++) {
        Affine *line = &step->lines[c];
        if (op && op_type(op)->family == FAMILY_PRODUCT) {
            line->gain = step->out.scale * binary_near(random, 0.01 / sqrt((double)count / op->out.channels), 24);
            line->offset = between(random, -3000, 3000);
        } else {
            line->gain = step->out.scale / step->in.scale * binary_near(random, c % 3 ? 1 : -1, 10);
            line->offset = step->out.scale * binary_near(random, 20, 10);
        }
    }
}

static KernelCase *create(int number, Family family, InputForm form) {
    Random random = random_start((uint64_t)number, "kernel case");
    KernelCase *made = zeroed(1, sizeof *made);
    Graph *graph = made->model.graph = draw_graph(&made->text, &random, family);
    Quantized *quantized = &made->quantized;
    quantized->model = &made->model;
    chip_plan(graph->input, form, graph->ops, graph->op_count, true, &quantized->plan);
    for (int i = 0; i < quantized->plan.step_count; i++) {
        const ChipStep *planned = &quantized->plan.steps[i];
        QuantizedStep *step = &quantized->steps[i];
        step->in = i ? quantized->steps[planned->input].out : (Grid){.scale = 1, .zero = between(&random, -40, 40)};
        step->other = i ? quantized->steps[planned->other].out : step->in;
        draw_numbers(&random, planned, step);
    }
    made->input = zeroed((size_t)shape_size(graph->input), 1);
    for (int64_t i = 0; i < shape_size(graph->input); i++)
        made->input[i] = (int8_t)between(&random, -128, 127);
    Error error;
    assert_ok(chip_pack(&made->chip, quantized, LAYOUT_PLAIN, &error));
    return made;
}

KernelCase *kernel_case_create(int number) {
    return create(number, (Family)(number % FAMILIES), (InputForm){.floats = number / FAMILIES % 4 != 0});
}

/* A hop of half pixels stands for one that is no whole number of a spectrogram's steps. */
KernelCase *kernel_case_of_stream(int number) {
    return create(number, SEQUENCE, (InputForm){.floats = number % 2, .step = 2, .hop = 2 + number / 2 % 12});
}

void kernel_case_free(KernelCase *made) {
    chip_free(&made->chip);
    quantized_free(&made->quantized);
    buffer_free(&made->text);
    free(made->model.graph);
    free(made->input);
    free(made);
}

int8_t *kernel_case_run(const KernelCase *made, float *scores) {
    int8_t *arena = zeroed((size_t)made->chip.plan.arena_bytes, 1);
    memset(arena, 0x7f, (size_t)made->chip.plan.arena_bytes);
    memcpy(arena + made->chip.input_offset, made->input, (size_t)shape_size(made->model.graph->input));
    chip_run_layers(&made->chip, arena, scores);
    return arena;
}

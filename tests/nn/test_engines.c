/* Every engine of the CPU back end against the direct one, also on shapes that the rule would not give it. */
#include "base/random.h"
#include "encoding/lowering.h"
#include "nn/cpu/convolution.h"
#include "nn/cpu/memory.h"
#include "tests/support/check.h"

#include <omp.h>

enum { TILES = 3, CASES = 40 };

typedef struct {
    const char *name;
    Pass *(*create)(const PassRequest *request, Error *error);
    bool bf16;
    double tolerance;
} Variant;

static const Variant variants[] = {{"grouped", space_to_depth_pass_create, false, 1e-5},
                                   {"grouped bf16", space_to_depth_pass_create, true, 2e-2},
                                   {"Winograd", winograd_pass_create, false, 1e-4},
                                   {"paired", bf16_pass_create, true, 2e-2},
                                   {"Winograd on a line", winograd_line_pass_create, false, 3e-5},
                                   {"oneDNN", onednn_pass_create, false, 1e-5},
                                   {"oneDNN bf16", onednn_pass_create, true, 2e-2}};

static Isa isa;

static int pick(Random *random, int least, int most) {
    return least + (int)random_below(random, (uint64_t)most - (uint64_t)least + 1);
}

static Convolution convolution_on(Shape in, int filters, Window window, const char *padding) {
    Graph *graph = graph_of(path_format("{'input': [%d, %d, %d], 'classes': 2, 'layers': [{'type': 'conv', 'filters': "
                                        "%d, 'kernel_h': %d, 'kernel_w': %d, 'stride': %d, 'padding': '%s'}]}",
                                        in.height, in.width, in.channels, filters, window.kernel_h, window.kernel_w,
                                        window.stride_h, padding)
                                .text);
    Convolution convolution = convolution_of(graph->ops);
    free(graph);
    return convolution;
}

static Convolution draw_convolution(const Variant *variant, Random *random) {
    if (variant->create == winograd_line_pass_create) {
        int kernel = pick(random, 2, 15), stride = pick(random, 1, 3), width = pick(random, kernel, 120);
        int inputs = pick(random, 1, 50), outputs = pick(random, 1, 50);
        return convolution_on((Shape){1, width, inputs, false}, outputs, window_of(1, kernel, stride, stride),
                              pick(random, 0, 1) ? "same" : "valid");
    }
    bool narrow = variant->create == space_to_depth_pass_create, square = variant->create == winograd_pass_create;
    int most_channels = narrow ? 5 : 50, kernel_h = square ? 3 : pick(random, 1, 4),
        kernel_w = square ? 3 : pick(random, 1, 5), stride = square ? 1 : pick(random, 1, 3);
    int height = pick(random, kernel_h, 13), width = narrow ? 6 * pick(random, 2, 5) : pick(random, kernel_w, 13);
    int inputs = pick(random, 1, most_channels), outputs = pick(random, 1, most_channels);
    return convolution_on((Shape){height, width, inputs, false}, outputs, window_of(kernel_h, kernel_w, stride, stride),
                          pick(random, 0, 1) ? "same" : "valid");
}

/* Values where `stride` has room for `used`, and zeros after them. */
static float *noise(Random *random, size_t count, size_t used, size_t stride) {
    float *values = floats_create(count);
    require(values, "out of memory");
    for (size_t i = 0; i < count; i++)
        values[i] = i % stride < used ? (float)(2 * random_uniform(random) - 1) : 0;
    return values;
}

/* Returns false if the engine declines the shape. */
static bool check_pass(const Variant *variant, PassRequest request, Random *random) {
    Error error;
    const Convolution *c = &request.convolution;
    size_t x = (size_t)(shape_size(c->in) * request.images), y = (size_t)(shape_size(c->out) * request.images),
           weights = (size_t)convolution_weight_floats(c);
    bool summed = request.kind == PASS_WEIGHTS;
    size_t a_step = request.kind == PASS_DATA ? y : x, c_step = summed ? 0 : x + y - a_step,
           results = summed ? weights : TILES * c_step;
    request.scratch =
        floats_create(winograd_scratch_floats(c) + winograd_line_scratch_floats(c) + bf16_scratch_floats(&request));
    Pass *passes[] = {direct_pass_create(&request, &error), variant->create(&request, &error)};
    assert_ok(passes[0] && (passes[1] || !error.kind));
    float *a = noise(random, TILES * a_step, 1, 1),
          *b = summed ? noise(random, TILES * y, 1, 1)
                      : noise(random, weights, (size_t)c->out.channels, (size_t)c->stride);
    /* Both start as rubbish, which has to go, and are followed by a guard, which has to stay. */
    float *out[2];
    for (int i = 0; i < 2; i++) {
        out[i] = noise(random, results + 1, summed ? (size_t)c->out.channels : 1, summed ? (size_t)c->stride : 1);
        out[i][results] = 77;
        for (size_t tile = 0; passes[i] && tile < TILES; tile++)
            assert_true(passes[i]->run(passes[i], &(PassCall){tile == 0, tile + 1 == TILES, a + tile * a_step,
                                                              summed ? b + tile * y : b, out[i] + tile * c_step}));
    }
    double scale = 0;
    for (size_t i = 0; i < results; i++)
        scale = fmax(scale, fabsf(out[0][i]));
    for (size_t i = 0; passes[1] && i <= results; i++)
        require(fabsf(out[1][i] - out[0][i]) <= variant->tolerance * scale,
                "pass %d, %s to %s: value %zu is %g, not %g", request.kind, label_shape(c->in).text,
                label_shape(c->out).text, i, out[1][i], out[0][i]);
    for (int i = 0; i < 2; i++) {
        if (passes[i])
            passes[i]->destroy(passes[i]);
        free(out[i]);
    }
    free(a);
    free(b);
    free(request.scratch);
    return passes[1] != NULL;
}

static void engine_matches_direct(void **state) {
    const Variant *variant = *state;
    if (variant->bf16 && !isa.bf16)
        skip();
    Random random = random_start(1, variant->name);
    int checked = 0;
    for (int i = 0; i < CASES * PASS_KINDS; i++) {
        PassRequest request = {draw_convolution(variant, &random),
                               (PassKind)(i % PASS_KINDS),
                               2 * pick(&random, 1, 2),
                               1024,
                               isa,
                               variant->bf16,
                               NULL};
        if (variant->create != space_to_depth_pass_create || space_to_depth_pays(&request))
            checked += check_pass(variant, request, &random);
    }
    assert_true(checked >= (isa.level == ISA_PLAIN ? CASES / 8 : CASES / 2));
}

/* The rule gives pictures of this size to oneDNN, which must not get the weights' gradient of few channels. */
static void strided_pointwise_of_a_large_picture_is_right(void **state) {
    (void)state;
    static const int channels[] = {1, 3, 7, 8, 15, 16, 17};
    const Variant rule = {"the rule", pass_create, false, 1e-3};
    Random random = random_start(1, rule.name);
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        Convolution convolution =
            convolution_on((Shape){1030, 1030, channels[i], false}, 8, window_of(1, 1, 2, 2), "same");
        assert_true(check_pass(&rule, (PassRequest){convolution, PASS_WEIGHTS, 1, TILES, isa, false, NULL}, &random));
    }
}

int main(void) {
    if (!isa_choose(&isa, &(Error){0}))
        return 1;
    onednn_start(isa.level);
    omp_set_num_threads(1);
    struct CMUnitTest tests[COUNT_OF(variants) + 1] = {
        [COUNT_OF(variants)] = cmocka_unit_test(strided_pointwise_of_a_large_picture_is_right)};
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        tests[i] = (struct CMUnitTest){
            .name = variants[i].name, .test_func = engine_matches_direct, .initial_state = (void *)&variants[i]};
    return cmocka_run_group_tests_name(isa.kernels->name, tests, NULL, NULL);
}

#include "run/auto_space.h"

#include <math.h>
#include <string.h>

/* The designs are written for pictures of about this side, and sequences of about this length. */
enum { BASE_SIDE = 32, BASE_LENGTH = 128, BASE_LAYERS = 8 };

static const int fine_widths[] = {2,  3,  4,  6,   8,   10,  12,  16,  20,  24,  32,  40,  48,  56,
                                  64, 80, 96, 112, 128, 160, 192, 256, 320, 384, 512, 768, 1024};

int auto_space_halvings(Shape input) {
    double excess =
        is_sequence(input) ? (double)input.width / BASE_LENGTH : sqrt((double)input.height * input.width) / BASE_SIDE;
    return input.flat ? 0 : (int)fmin(fmax(floor(log2(excess) + 0.4), 0), 6);
}

int auto_space_layers(Shape input) {
    return input.flat ? 6 : BASE_LAYERS + auto_space_halvings(input);
}

double auto_space_parameters(Limits limits) {
    double most = fmin(limits.parameters < 0 ? INFINITY : (double)limits.parameters,
                       limits.flash_bytes < 0 ? INFINITY : (double)limits.flash_bytes);
    return isfinite(most) ? most : BASE_PARAMETERS;
}

double auto_space_width_scale(Limits limits) {
    return fmin(fmax(sqrt(auto_space_parameters(limits) / BASE_PARAMETERS), 1), 8);
}

/* Vector kernels like multiples of 16. Tight limits need no smaller scale, only the small end of the list. */
static int scaled_width(int width, Limits limits) {
    double scale = auto_space_width_scale(limits);
    return scale <= 1 || width < 32 ? width : (int)(width * scale / 16) * 16;
}

static json_t *widths(int most, Limits limits) {
    static const int all[] = {4, 8, 16, 24, 32, 48, 64, 80, 96, 128, 160, 256};
    bool tight =
        auto_space_parameters(limits) < BASE_PARAMETERS / 3 || limits.ram_bytes >= 0 || limits.latency_seconds >= 0;
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(all) && all[i] <= most; i++)
        if (tight || (all[i] != 4 && all[i] != 24))
            json_array_append_new(list, json_integer(scaled_width(all[i], limits)));
    return list;
}

/* They end where a layer between two such widths would pass the limit. */
static json_t *all_fine_widths(Limits limits) {
    json_t *list = json_array();
    double most = fmax(0.75 * sqrt(auto_space_parameters(limits)), fine_widths[2]);
    for (size_t i = 0; i < COUNT_OF(fine_widths) && fine_widths[i] <= most; i++)
        json_array_append_new(list, json_integer(fine_widths[i]));
    return list;
}

/* The order of the keys decides what a gene means. A sequence's windows have one axis. */
static json_t *entry_of(const char *type, Shape input, json_t *filters, json_t *kernel, json_t *stride) {
    json_t *layer = json_pack("{ss so*}", "type", type, "filters", filters);
    if (strcmp(type, "conv") == 0)
        json_object_update_new(layer,
                               json_pack("{ss ss sb}", "padding", "same", "activation", "relu", "batch_norm", true));
    json_object_set_new(layer, is_sequence(input) ? "stride_w" : "stride", stride);
    if (kernel)
        json_object_set_new(layer, is_sequence(input) ? "kernel_w" : "kernel", kernel);
    return layer;
}

static json_t *swished(json_t *layer) {
    json_object_set_new(layer, "activation", json_string("hard_swish"));
    return layer;
}

static json_t *strides(void) {
    return json_pack("[ii]", 2, 1);
}

static json_t *depthwise_kernels(Shape input) {
    return is_sequence(input) ? json_pack("[iii]", 3, 5, 9) : json_pack("[ii]", 3, 5);
}

static void add_swished_types(json_t *types, Shape input, Limits limits) {
    json_t *kernels = is_sequence(input) ? json_pack("[iiii]", 1, 3, 5, 9) : json_pack("[ii]", 1, 3),
           *inverted = entry_of("inverted", input, all_fine_widths(limits), depthwise_kernels(input), strides());
    json_object_update_new(inverted,
                           json_pack("{s[iiii] s[iiiiii]}", "expansion", 1, 2, 3, 4, "repeats", 1, 2, 3, 4, 5, 6));
    json_array_append_new(types, swished(entry_of("conv", input, all_fine_widths(limits), kernels, strides())));
    json_array_append_new(types, swished(inverted));
    if (!is_sequence(input))
        json_array_append_new(types, swished(entry_of("residual", input, all_fine_widths(limits), NULL, strides())));
}

static json_t *flat_types(Limits limits, bool for_our_trainer) {
    json_t *types = json_pack("[{ss} {ss so ss} {ss} {ss s[fff]}]", "type", "disabled", "type", "dense", "units",
                              widths(256, limits), "activation", "relu", "type", "batch_norm", "type", "dropout",
                              "rate", 0.1, 0.25, 0.5);
    if (for_our_trainer)
        json_array_append_new(types, json_pack("{ss so s[ss]}", "type", "dense", "units", widths(256, limits),
                                               "activation", "tanh", "hard_swish"));
    return types;
}

/* Add at the end only, so that stored genes keep their meaning. */
json_t *auto_space_types(Shape input, Limits limits, bool for_our_trainer) {
    if (input.flat)
        return flat_types(limits, for_our_trainer);
    json_t *types =
        json_pack("[{ss} o o o {ss}]", "type", "disabled",
                  entry_of("conv", input, widths(128, limits),
                           is_sequence(input) ? json_pack("[iii]", 3, 5, 9) : json_integer(3), strides()),
                  entry_of("separable", input, widths(160, limits), depthwise_kernels(input), strides()),
                  entry_of("max_pool", input, NULL, json_integer(2), json_integer(2)), "type", "global_avg_pool");
    /* A residual layer is always 3x3, which would waste two thirds of its weights on a sequence. */
    if (!is_sequence(input))
        json_array_insert_new(types, 2, entry_of("residual", input, widths(80, limits), NULL, strides()));
    if (for_our_trainer)
        add_swished_types(types, input, limits);
    return types;
}

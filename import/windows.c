/* Convolutions, pools and pads, with one or two axes, and with the channels first or last. */
#include "import/translation.h"

#include <math.h>
#include <string.h>

/* Of a kernel, a stride, a dilation or a pad. */
enum { MOST_EXTENT = 1 << 14 };
/* A max pool's input is lifted by at most this, which costs a float few of its digits. */
#define MOST_LIFT 256

/* A window as the file has it. With one axis, that is the second. */
typedef struct {
    int axes; /* 1 or 2 */
    bool channels_last;
    bool swapped; /* the file's rows are our columns */
    int64_t channels, sizes[2], kernels[2], strides[2], dilations[2], before[2], after[2];
} Sliding;

static int axis_of_place(const Sliding *s, int along) {
    return along + s->axes - s->channels_last;
}

static int64_t reach_of(const Sliding *s, int along) {
    return (s->kernels[along] - 1) * s->dilations[along] + 1;
}

static bool read_pair(Call *call, const Sliding *s, const char *key, int64_t pair[2]) {
    Integers list = {s->axes, {pair[2 - s->axes], pair[1]}};
    if (!call_integers(call, key, -1, &list))
        return false;
    for (int i = 0; i < s->axes; i++) {
        pair[2 - s->axes + i] = list.items[i];
        if (list.count != s->axes || list.items[i] < 1 || list.items[i] > MOST_EXTENT)
            return refuse(call, "its %s have to be %d numbers from 1 to %d", key, s->axes, MOST_EXTENT);
    }
    return true;
}

static bool read_pads(Call *call, Sliding *s) {
    const char *rule = json_get_text(call->node->attributes, "auto_pad");
    Integers pads = {.count = 2 * s->axes};
    if (!call_integers(call, "pads", -1, &pads))
        return false;
    for (int i = 0, along = 2 - s->axes; i < s->axes; i++, along++) {
        int64_t stride = s->strides[along], *before = &s->before[along], *after = &s->after[along],
                missing = (s->sizes[along] - 1) / stride * stride + reach_of(s, along) - s->sizes[along];
        *before = pads.items[i];
        *after = pads.items[s->axes + i];
        if (strncmp(rule, "SAME", strlen("SAME")) == 0 && missing > 0) {
            *before = (missing + (strcmp(rule, "SAME_LOWER") == 0)) / 2;
            *after = missing - *before;
        }
        if (pads.count != 2 * s->axes || *before < 0 || *after < 0 || *before + *after > MOST_EXTENT ||
            reach_of(s, along) > MOST_EXTENT)
            return refuse(call, "its pads or its window are not within 0 to %d", MOST_EXTENT);
    }
    return true;
}

/* `kernels` is that of the weights, or NULL. */
static bool read_sliding(Call *call, const int64_t *kernels, Sliding *s) {
    Axes axes = call->out.given.axes;
    *s = (Sliding){.axes = axes.rank - 2,
                   .channels_last = json_is_true(json_object_get(call->node->attributes, "channels_last")),
                   .sizes = {1, 1},
                   .kernels = {kernels ? kernels[0] : 1, kernels ? kernels[1] : 1},
                   .strides = {1, 1},
                   .dilations = {1, 1}};
    if (s->axes < 1 || s->axes > 2 || axes.sizes[0] != 1)
        return refuse(call, "we have it for one or two axes of one example, and its input is %s",
                      label_axes(axes).text);
    s->channels = axes.sizes[s->channels_last ? axes.rank - 1 : 1];
    for (int along = 2 - s->axes; along < 2; along++)
        s->sizes[along] = axes.sizes[axis_of_place(s, along)];
    return (kernels || read_pair(call, s, "kernel_shape", s->kernels)) && read_pair(call, s, "strides", s->strides) &&
           read_pair(call, s, "dilations", s->dilations) && read_pads(call, s);
}

/* If they are not our rows, columns and channels, the input may have to be taken in another way. */
static bool find_dimensions(Call *call, Sliding *s) {
    Translation *translation = call->translation;
    unsigned spans[MOST_RANK];
    if (operand_spans(call, &call->out, spans)) {
        unsigned rows = s->axes == 2 ? spans[axis_of_place(s, 0)] : 0, columns = spans[axis_of_place(s, 1)];
        s->swapped = rows == 1u << WIDTH || columns == 1u << HEIGHT;
        if (!(rows & ~(1u << (s->swapped ? WIDTH : HEIGHT))) && !(columns & ~(1u << (s->swapped ? HEIGHT : WIDTH))) &&
            s->channels == call_writer(call, &call->out)->out.channels)
            return true;
    }
    if (!translation->wanted.shape.channels && !call->out.is_transposed &&
        axes_count(call->out.given.axes) == shape_size(translation->draft.ops->out))
        translation->wanted =
            (InputOrder){{(int)s->sizes[0], (int)s->sizes[1], (int)s->channels, false}, !s->channels_last};
    return refuse(call, "its input %s is reshaped across rows, columns or channels",
                  label_axes(call->out.given.axes).text);
}

static Window window_of_ours(const Sliding *s) {
    int down = s->swapped, across = !s->swapped;
    return (Window){(int)reach_of(s, down), (int)reach_of(s, across), (int)s->strides[down], (int)s->strides[across],
                    (int)s->before[down],   (int)s->before[across],   (int)s->after[down],   (int)s->after[across]};
}

static void show_output(Call *call, const Sliding *s) {
    Shape shape = call_writer(call, &call->out)->out;
    Dimension rows = s->swapped ? WIDTH : HEIGHT, columns = s->swapped ? HEIGHT : WIDTH;
    Axes *axes = &call->out.given.axes;
    for (int along = 2 - s->axes; along < 2; along++)
        axes->sizes[axis_of_place(s, along)] = along == s->swapped ? shape.height : shape.width;
    axes->sizes[s->channels_last ? axes->rank - 1 : 1] = shape.channels;
    call->out.order = s->channels_last ? (Order){{rows, columns, CHANNELS}} : (Order){{CHANNELS, rows, columns}};
}

/* A depthwise op with a single weight of 1, whose window is just long enough to reach the pads. */
static bool add_pads(Call *call, Window pads) {
    int down = pads.pad_top + pads.pad_bottom, across = pads.pad_left + pads.pad_right;
    int64_t taps = ((int64_t)down + 1) * (across + 1), channels = call_writer(call, &call->out)->out.channels;
    DraftOp op = {.spec = {.kind = OP_DEPTHWISE,
                           .window = {down + 1, across + 1, 1, 1, down, across, down, across},
                           .padding = PADDING_GIVEN},
                  .weights = call_floats(call, taps * channels),
                  .only_moves = true,
                  .pads = pads};
    for (int64_t c = 0; op.weights && c < channels; c++)
        op.weights[c * taps + (int64_t)pads.pad_bottom * (across + 1) + pads.pad_right] = 1;
    return op.weights && call_add(call, op);
}

static bool holds_its_pads(Window w) {
    return w.pad_top < w.kernel_h && w.pad_bottom < w.kernel_h && w.pad_left < w.kernel_w && w.pad_right < w.kernel_w;
}

static Window without_pads(Window w) {
    return window_of(w.kernel_h, w.kernel_w, w.stride_h, w.stride_w);
}

/* It takes the pads before it along, and leaves those that are too wide for it to an op of their own. */
static bool add_convolution(Call *call, DraftOp op) {
    const DraftOp *before = call_writer(call, &call->out);
    Window *w = &op.spec.window, both = *w;
    both.pad_top += before->pads.pad_top;
    both.pad_left += before->pads.pad_left;
    both.pad_bottom += before->pads.pad_bottom;
    both.pad_right += before->pads.pad_right;
    if (window_is_padded(before->pads) && holds_its_pads(both)) {
        *w = both;
        call->out.tensor = before->input;
    } else if (!holds_its_pads(*w)) {
        if (!add_pads(call, *w))
            return false;
        *w = without_pads(*w);
    }
    op.spec.padding = window_is_padded(*w) ? PADDING_GIVEN : PADDING_VALID;
    return call_add(call, op);
}

/* As [out][rows][columns][in of a group]. */
static bool read_kernel(Call *call, ForeignTensor *kernel) {
    *kernel = call->in[1]->given;
    Axes *axes = &kernel->axes;
    if (!call_needs_constant(call, 1))
        return false;
    if (axes->rank != call->out.given.axes.rank || axes->rank < 3 + (call->variant != CONV_OF_ONNX) || axes->rank > 4 ||
        !axes_count(*axes))
        return refuse(call, "we have it for one or two axes, and its weights are %s", label_axes(*axes).text);
    if (axes->rank == 3)
        *axes = (Axes){4, {axes->sizes[0], axes->sizes[1], 1, axes->sizes[2]}};
    return call->variant == CONV_OF_TFLITE ||
           constant_transpose(call, kernel,
                              call->variant == CONV_OF_ONNX ? (int64_t[]){0, 2, 3, 1} : (int64_t[]){3, 1, 2, 0});
}

/* Zeros fill the gaps of a dilation, and stand for the channels of the other groups. */
static float *spread_kernel(Call *call, const Sliding *s, ForeignTensor kernel, const OpSpec *spec) {
    int64_t depth = kernel.axes.sizes[3], filters = spec->channels, in_a_group = filters / (s->channels / depth),
            inputs = spec->kind == OP_DEPTHWISE ? 1 : s->channels, row = spec->window.kernel_w * inputs,
            size = size_product(spec->window.kernel_h, row);
    float *weights = call_floats(call, size_product(size, filters));
    const float *next = kernel.numbers;
    for (int64_t filter = 0; weights && filter < filters; filter++)
        for (int64_t tap = 0; tap < s->kernels[0] * s->kernels[1]; tap++, next += depth) {
            int64_t at[] = {tap / s->kernels[1] * s->dilations[0], tap % s->kernels[1] * s->dilations[1]};
            memcpy(weights + filter * size + at[s->swapped] * row + at[!s->swapped] * inputs +
                       filter / in_a_group * depth % inputs,
                   next, (size_t)depth * sizeof *next);
        }
    return weights;
}

/* Of a single place. Unless that is our only one too, it stands for a flattened tensor. */
static bool is_dense(const Call *call, const Sliding *s, ForeignTensor kernel) {
    Shape shape = call_writer(call, &call->out)->out;
    return s->sizes[0] * s->sizes[1] == 1 && (shape.flat || shape.channels != s->channels) &&
           axes_count(kernel.axes) == kernel.axes.sizes[0] * s->channels && kernel.axes.sizes[3] == s->channels &&
           !window_is_padded(window_of_ours(s));
}

bool node_conv(Call *call) {
    ForeignTensor kernel;
    Sliding s;
    if (!read_kernel(call, &kernel) || !read_sliding(call, kernel.axes.sizes + 1, &s))
        return false;
    int64_t filters = kernel.axes.sizes[0], depth = kernel.axes.sizes[3], groups = s.channels / depth;
    if (s.channels % depth || filters % groups ||
        call_number(call, "group", call->variant == CONV_OF_ONNX ? 1 : (double)groups) != (double)groups)
        return refuse(call, "its weights %s do not suit its input %s", label_axes(call->in[1]->given.axes).text,
                      label_axes(call->out.given.axes).text);
    bool ok;
    if (is_dense(call, &s, kernel)) {
        ok = call_dense(call, kernel, call->in[2]);
    } else {
        if (!find_dimensions(call, &s))
            return false;
        bool is_depthwise = depth == 1 && filters == s.channels;
        DraftOp op = {.spec = {.kind = is_depthwise ? OP_DEPTHWISE : OP_CONV,
                               .channels = (int)filters,
                               .window = window_of_ours(&s)}};
        Window plain = window_of(1, 1, 1, 1);
        ok = (op.weights = spread_kernel(call, &s, kernel, &op.spec)) &&
             call_read_rows(call, &kernel, call->in[2], filters, &op);
        if (ok && is_depthwise && memcmp(&op.spec.window, &plain, sizeof plain) == 0) {
            op.spec.kind = OP_NORM;
            ok = (op.bias || (op.bias = call_floats(call, filters))) && call_add(call, op);
        } else {
            ok = ok && add_convolution(call, op);
        }
    }
    if (ok)
        show_output(call, &s);
    return ok;
}

static bool only_relus_read(const Call *call) {
    static const char *const relus[] = {"Relu", "RELU", "RELU6", NULL};
    const Foreign *foreign = call->translation->foreign;
    bool only = call->node->outputs[0] != foreign->output;
    for (const Node *node = call->node + 1; node < foreign->nodes + foreign->node_count; node++)
        for (int i = 0; i < node->input_count; i++)
            only &= node->inputs[i] != call->node->outputs[0] || text_find(relus, node->type) >= 0;
    return only || text_find(relus, json_get_text(call->node->attributes, "activation")) >= 0;
}

/* Our pools have no pads. Zeros do for a max pool where no value is less, or where a ReLU follows. */
static bool add_padded_max_pool(Call *call, Window w) {
    double lift = -fminf(call_writer(call, &call->out)->range.least, 0);
    lift = lift > 0 && only_relus_read(call) ? 0 : lift;
    if (lift > MOST_LIFT)
        return refuse(call, "we can pad it only next to an activation, such as a ReLU");
    return call_affine(call, 1, lift) && add_pads(call, w) &&
           call_add(call, (DraftOp){.spec = {.kind = OP_MAX_POOL, .window = without_pads(w)}}) &&
           call_affine(call, 1, -lift);
}

/* Keeps only the pads that a window reaches. True if the last one hangs over them, as `ceil_mode` allows. */
static bool trim_pads(Sliding *s, bool rounds_up) {
    bool hangs_over = false;
    for (int along = 0; along < 2; along++) {
        int64_t stride = s->strides[along], end = s->sizes[along] + s->before[along],
                room = end + s->after[along] - s->kernels[along],
                last = (room + (rounds_up ? stride - 1 : 0)) / stride * stride;
        last -= rounds_up && last >= end ? stride : 0;
        int64_t needed = last + s->kernels[along] - end;
        hangs_over |= needed > s->after[along];
        s->after[along] = room < 0 && !rounds_up ? s->after[along] : needed > 0 ? needed : 0;
    }
    return hangs_over;
}

bool node_pool(Call *call) {
    Sliding s;
    if (!read_sliding(call, NULL, &s) || !find_dimensions(call, &s))
        return false;
    if (s.dilations[0] * s.dilations[1] > 1 || !holds_its_pads(window_of_ours(&s)))
        return refuse(call, "we lack dilated pools, and pads that are as wide as the window");
    bool hangs_over = trim_pads(&s, call_number(call, "ceil_mode", 0) != 0), ok;
    Window w = window_of_ours(&s);
    DraftOp pool = {.spec = {.kind = (OpKind)call->variant, .window = without_pads(w)}};
    if (!window_is_padded(w))
        ok = (int64_t)w.kernel_h * w.kernel_w * s.sizes[0] * s.sizes[1] == 1 || call_add(call, pool);
    else if (pool.spec.kind == OP_MAX_POOL)
        ok = add_padded_max_pool(call, w);
    else if (hangs_over || call_number(call, "count_include_pad", 0) == 0)
        ok = refuse(call, "we lack a mean that leaves its pads out");
    else
        ok = add_pads(call, w) && call_add(call, pool);
    if (ok)
        show_output(call, &s);
    return ok;
}

/* Over the axes that have these bits. */
static bool reduce(Call *call, unsigned bits, bool keeps_axes) {
    Axes before = call->out.given.axes, axes = {0};
    Shape shape = call_writer(call, &call->out)->out;
    unsigned spans[MOST_RANK], reduced = 0;
    if (!operand_spans(call, &call->out, spans))
        return false;
    for (int i = 0; i < before.rank; i++) {
        reduced |= bits >> i & 1 ? spans[i] : 0;
        if (keeps_axes || !(bits >> i & 1))
            axes.sizes[axes.rank++] = bits >> i & 1 ? 1 : before.sizes[i];
    }
    if (reduced >> CHANNELS & 1)
        return refuse(call, "we have it only over rows and columns, not over channels");
    Window w = window_of(reduced >> HEIGHT & 1 ? shape.height : 1, reduced >> WIDTH & 1 ? shape.width : 1, 1, 1);
    call->out.given.axes = axes;
    return !reduced ||
           (call_add(call, (DraftOp){.spec = {.kind = call->variant == REDUCE_MAX ? OP_MAX_POOL : OP_AVG_POOL,
                                              .window = w}}) &&
            call_affine(call, call->variant == REDUCE_SUM ? (double)w.kernel_h * w.kernel_w : 1, 0));
}

bool node_global_pool(Call *call) {
    return reduce(call, ~3u, true);
}

bool node_reduce(Call *call) {
    bool of_onnx = json_object_get(call->node->attributes, "opset");
    Integers list = {0};
    unsigned bits = 0;
    if (!call_integers(call, "axes", 1, &list))
        return false;
    for (int i = 0, axis; i < list.count; i++) {
        if (!call_axis(call, list.items[i], call->out.given.axes.rank, &axis))
            return false;
        bits |= 1u << axis;
    }
    bool takes_all = of_onnx && !list.count && call_number(call, "noop_with_empty_axes", 0) == 0;
    return reduce(call, takes_all ? ~0u : bits, call_number(call, "keepdims", of_onnx) != 0);
}

bool node_pad(Call *call) {
    const char *mode = json_get_text(call->node->attributes, "mode");
    Axes *axes = &call->out.given.axes;
    Integers list = {0};
    double value = call_number(call, "value", 0);
    unsigned spans[MOST_RANK];
    if (!call_integers(call, "pads", 1, &list) || !call_scalar(call, 2, &value) ||
        !operand_spans(call, &call->out, spans))
        return false;
    if ((*mode && strcmp(mode, "constant") != 0) || value != 0 || list.count != 2 * axes->rank ||
        call->in[3]->kind != OPERAND_ABSENT)
        return refuse(call, "we pad only with zeros, and need two pads for each axis");
    Window pads = {0};
    for (ptrdiff_t i = 0; i < axes->rank; i++) {
        bool in_pairs = call->variant == PAD_IN_PAIRS, is_down = spans[i] == 1u << HEIGHT;
        int64_t before = list.items[in_pairs ? 2 * i : i], after = list.items[in_pairs ? 2 * i + 1 : axes->rank + i];
        if (!before && !after)
            continue;
        if (before < 0 || after < 0 || before + after > MOST_EXTENT || (!is_down && spans[i] != 1u << WIDTH))
            return refuse(call, "we pad only rows and columns, by 0 to %d", MOST_EXTENT);
        *(is_down ? &pads.pad_top : &pads.pad_left) = (int)before;
        *(is_down ? &pads.pad_bottom : &pads.pad_right) = (int)after;
        axes->sizes[i] += before + after;
    }
    return !window_is_padded(pads) || add_pads(call, pads);
}

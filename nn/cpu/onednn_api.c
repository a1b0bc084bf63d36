#include "nn/cpu/onednn_api.h"

#include <stdio.h>

typedef struct {
    dnnl_memory_desc_t x, weights, y;
    dnnl_dims_t strides, before, after;
} Arguments;

#if DNNL_VERSION_MAJOR >= 3
#define layout_by_tag dnnl_memory_desc_create_with_tag
#define layout_by_strides dnnl_memory_desc_create_with_strides
#define LAYOUT(desc) (desc)
#define layout_destroy(desc) dnnl_memory_desc_destroy(desc)

static dnnl_status_t describe(PassKind kind, const Arguments *a, dnnl_engine_t engine, const_dnnl_primitive_desc_t hint,
                              const_dnnl_primitive_attr_t attributes, dnnl_primitive_desc_t *out) {
    const dnnl_dims_t dense = {0};
    if (kind == PASS_FORWARD)
        return dnnl_convolution_forward_primitive_desc_create(out, engine, dnnl_forward_training,
                                                              dnnl_convolution_direct, a->x, a->weights, NULL, a->y,
                                                              a->strides, dense, a->before, a->after, attributes);
    if (kind == PASS_DATA)
        return dnnl_convolution_backward_data_primitive_desc_create(out, engine, dnnl_convolution_direct, a->x,
                                                                    a->weights, a->y, a->strides, dense, a->before,
                                                                    a->after, hint, attributes);
    return dnnl_convolution_backward_weights_primitive_desc_create(out, engine, dnnl_convolution_direct, a->x,
                                                                   a->weights, NULL, a->y, a->strides, dense, a->before,
                                                                   a->after, hint, attributes);
}
#else
#define layout_by_tag dnnl_memory_desc_init_by_tag
#define layout_by_strides dnnl_memory_desc_init_by_strides
#define LAYOUT(desc) (&(desc))
#define layout_destroy(desc) (void)(desc)

static dnnl_status_t describe(PassKind kind, const Arguments *a, dnnl_engine_t engine, const_dnnl_primitive_desc_t hint,
                              const_dnnl_primitive_attr_t attributes, dnnl_primitive_desc_t *out) {
    dnnl_convolution_desc_t op;
    dnnl_status_t status;
    if (kind == PASS_FORWARD)
        status = dnnl_convolution_forward_desc_init(&op, dnnl_forward_training, dnnl_convolution_direct, &a->x,
                                                    &a->weights, NULL, &a->y, a->strides, a->before, a->after);
    else if (kind == PASS_DATA)
        status = dnnl_convolution_backward_data_desc_init(&op, dnnl_convolution_direct, &a->x, &a->weights, &a->y,
                                                          a->strides, a->before, a->after);
    else
        status = dnnl_convolution_backward_weights_desc_init(&op, dnnl_convolution_direct, &a->x, &a->weights, NULL,
                                                             &a->y, a->strides, a->before, a->after);
    return status ? status : dnnl_primitive_desc_create(out, &op, attributes, engine, hint);
}
#endif

static dnnl_status_t image_layout(dnnl_memory_desc_t *layout, int images, Shape shape, dnnl_data_type_t type) {
    dnnl_dims_t sizes = {images, shape.channels, shape.height, shape.width};
    return layout_by_tag(layout, 4, sizes, type, dnnl_nhwc);
}

static dnnl_status_t describe_pass(const PassRequest *request, PassKind kind, dnnl_engine_t engine,
                                   const_dnnl_primitive_desc_t hint, dnnl_primitive_desc_t *out) {
    const Convolution *c = &request->convolution;
    Window w = c->window;
    dnnl_data_type_t factor = request->bf16 ? dnnl_bf16 : dnnl_f32;
    Arguments a = {
        .strides = {w.stride_h, w.stride_w}, .before = {w.pad_top, w.pad_left}, .after = {w.pad_bottom, w.pad_right}};
    dnnl_dims_t sizes = {c->out.channels, c->depth, w.kernel_h, w.kernel_w};
    dnnl_primitive_attr_t attributes = NULL;
    dnnl_status_t status = dnnl_primitive_attr_create(&attributes);
    status = status ? status : dnnl_primitive_attr_set_scratchpad_mode(attributes, dnnl_scratchpad_mode_user);
    status = status ? status : image_layout(&a.x, request->images, c->in, kind == PASS_DATA ? dnnl_f32 : factor);
    status = status ? status : image_layout(&a.y, request->images, c->out, kind == PASS_FORWARD ? dnnl_f32 : factor);
    status = status
                 ? status
                 : layout_by_tag(&a.weights, 4, sizes, kind == PASS_WEIGHTS ? dnnl_f32 : factor, dnnl_format_tag_any);
    status = status ? status : describe(kind, &a, engine, hint, attributes, out);
    layout_destroy(a.x);
    layout_destroy(a.y);
    layout_destroy(a.weights);
    dnnl_primitive_attr_destroy(attributes);
    return status;
}

dnnl_status_t onednn_describe(const PassRequest *request, dnnl_engine_t engine, dnnl_primitive_desc_t *description) {
    dnnl_primitive_desc_t forward = NULL;
    dnnl_status_t status =
        request->kind == PASS_FORWARD ? dnnl_success : describe_pass(request, PASS_FORWARD, engine, NULL, &forward);
    status = status ? status : describe_pass(request, request->kind, engine, forward, description);
    dnnl_primitive_desc_destroy(forward);
    return status;
}

dnnl_status_t onednn_our_weights(const Convolution *c, dnnl_engine_t engine, dnnl_memory_t *memory) {
    dnnl_dim_t tap = (dnnl_dim_t)c->depth * c->stride;
    dnnl_dims_t sizes = {c->out.channels, c->depth, c->window.kernel_h, c->window.kernel_w};
    dnnl_dims_t strides = {1, c->stride, tap * c->window.kernel_w, tap};
    dnnl_memory_desc_t layout = {0};
    dnnl_status_t status = layout_by_strides(&layout, 4, sizes, dnnl_f32, strides);
    status = status ? status : dnnl_memory_create(memory, LAYOUT(layout), engine, DNNL_MEMORY_NONE);
    layout_destroy(layout);
    return status;
}

Label onednn_start(IsaLevel level) {
    /* Only the first call in a process counts; NAS_ISA does not change within one. */
    if (level < ISA_AVX512)
        dnnl_set_max_cpu_isa(level == ISA_AVX2 ? dnnl_cpu_isa_avx2 : dnnl_cpu_isa_sse41);
    /* Every trial has new shapes, so cached primitives only make a worker grow. */
    dnnl_set_primitive_cache_capacity(0);
    Label version;
    snprintf(version.text, sizeof version.text, "%d.%d.%d", dnnl_version()->major, dnnl_version()->minor,
             dnnl_version()->patch);
    return version;
}

#include "nn/cpu/patches.h"

#include <math.h>
#include <stdlib.h>

/* A position on an axis of the tensor that is written, and the taps that reach it. */
typedef struct {
    int position;
    int source; /* where the first tap reads; later ones read further on, or further back for PASS_DATA */
    int first_tap, taps;
} Reach;

typedef struct {
    Reach *reaches; /* sorted, so that those with the same taps are neighbours */
    int count, source_count, tap_step, source_step;
    size_t groups, group_taps;
} Axis;

typedef struct {
    const Reach *first, *end;
} Group;

static Reach reach_of(bool backward, int position, int sources, int kernel, int stride, int pad) {
    int64_t first, last, source;
    if (backward) {
        /* Tap phase + n * stride reads output nearest - n. */
        int64_t nearest = ((int64_t)position + pad) / stride, phase = ((int64_t)position + pad) % stride;
        int64_t skipped = nearest < sources ? 0 : nearest - sources + 1;
        first = phase + skipped * stride;
        last = phase + nearest * stride < kernel ? phase + nearest * stride : kernel - 1;
        source = nearest - skipped;
    } else {
        int64_t start = (int64_t)position * stride - pad;
        first = start < 0 ? -start : 0;
        last = start + kernel <= sources ? kernel - 1 : sources - 1 - start;
        source = start + first;
    }
    if (first > last)
        return (Reach){.position = position};
    return (Reach){position, (int)source, (int)first, (int)((last - first) / (backward ? stride : 1) + 1)};
}

static int compare_taps(const Reach *a, const Reach *b) {
    return a->first_tap != b->first_tap ? a->first_tap - b->first_tap : a->taps - b->taps;
}

static int compare_reaches(const void *a, const void *b) {
    int order = compare_taps(a, b);
    return order ? order : ((const Reach *)a)->position - ((const Reach *)b)->position;
}

static Group group_at(const Axis *axis, const Reach *first) {
    const Reach *end = first;
    while (end < axis->reaches + axis->count && compare_taps(first, end) == 0)
        end++;
    return (Group){first, end};
}

#define EACH_GROUP(group, axis)                                                      \
    for (Group group = group_at(axis, (axis)->reaches); (group).first < (group).end; \
         (group) = group_at(axis, (group).end))

static bool axis_build(Axis *axis, bool backward, int in, int out, int kernel, int stride, int pad) {
    *axis = (Axis){.count = backward ? in : out,
                   .source_count = backward ? out : in,
                   .tap_step = backward ? stride : 1,
                   .source_step = backward ? -1 : 1};
    axis->reaches = calloc((size_t)axis->count, sizeof(Reach));
    if (!axis->reaches)
        return false;
    for (int i = 0; i < axis->count; i++)
        axis->reaches[i] = reach_of(backward, i, axis->source_count, kernel, stride, pad);
    qsort(axis->reaches, (size_t)axis->count, sizeof(Reach), compare_reaches);
    EACH_GROUP(group, axis) {
        axis->groups++;
        axis->group_taps += (size_t)group.first->taps;
    }
    return true;
}

typedef struct {
    Axis y, x;
    int images, kernel_w, source_channels, target_channels, depth, weight_stride;
    Link *next;
} Builder;

static void list_pixels(Builder *b, Group rows, Group columns) {
    for (int image = 0; image < b->images; image++)
        for (const Reach *y = rows.first; y < rows.end; y++)
            for (const Reach *x = columns.first; x < columns.end; x++)
                *b->next++ = (Link){
                    ((image * b->y.source_count + y->source) * b->x.source_count + x->source) * b->source_channels,
                    ((image * b->y.count + y->position) * b->x.count + x->position) * b->target_channels};
}

static void list_taps(Builder *b, const Reach *y, const Reach *x) {
    for (int i = 0; i < y->taps; i++)
        for (int j = 0; j < x->taps; j++) {
            int source = (i * b->x.source_count + j) * b->x.source_step * b->source_channels;
            int tap = (y->first_tap + i * b->y.tap_step) * b->kernel_w + x->first_tap + j * b->x.tap_step;
            for (int channel = 0; channel < b->depth; channel++)
                *b->next++ = (Link){source + channel, (tap * b->depth + channel) * b->weight_stride};
        }
}

static bool list_patches(Builder *b, PassKind kind, Patches *patches) {
    size_t pixels = (size_t)b->images * (size_t)b->y.count * (size_t)b->x.count;
    patches->patches = calloc(b->y.groups * b->x.groups + 1, sizeof(Patch));
    patches->links = b->next = calloc(pixels + b->y.group_taps * b->x.group_taps * (size_t)b->depth, sizeof(Link));
    if (!patches->patches || !patches->links)
        return false;
    EACH_GROUP(rows, &b->y) {
        EACH_GROUP(columns, &b->x) {
            const Link *pixel_links = b->next;
            list_pixels(b, rows, columns);
            const Link *tap_links = b->next;
            list_taps(b, rows.first, columns.first);
            int pixel_count = (int)(tap_links - pixel_links), tap_count = (int)(b->next - tap_links);
            patches->patches[patches->count++] = kind == PASS_WEIGHTS
                                                     ? (Patch){tap_links, pixel_links, tap_count, pixel_count}
                                                     : (Patch){pixel_links, tap_links, pixel_count, tap_count};
        }
    }
    return true;
}

bool patches_build(const PassRequest *request, int weight_stride, Patches *patches) {
    const Convolution *c = &request->convolution;
    Window w = c->window;
    bool backward = request->kind == PASS_DATA;
    Builder b = {.images = request->images,
                 .kernel_w = w.kernel_w,
                 .weight_stride = weight_stride,
                 .source_channels = backward ? c->out.channels : c->in.channels,
                 .target_channels = backward ? c->in.channels : c->out.channels};
    b.depth = b.source_channels;
    *patches = (Patches){0};
    bool ok = axis_build(&b.y, backward, c->in.height, c->out.height, w.kernel_h, w.stride_h, w.pad_top) &&
              axis_build(&b.x, backward, c->in.width, c->out.width, w.kernel_w, w.stride_w, w.pad_left) &&
              list_patches(&b, request->kind, patches);
    free(b.y.reaches);
    free(b.x.reaches);
    return ok;
}

void patches_free(Patches *patches) {
    free(patches->patches);
    free(patches->links);
}

static double axis_groups(PassKind kind, int in, int out, int kernel, int stride, double padding) {
    return kind == PASS_DATA ? fmin(in, 2.0 * kernel - fmin(stride, kernel) - padding + 1)
                             : fmin(out, 1 + ceil(padding / stride));
}

double patches_count(const Convolution *c, PassKind kind) {
    Window w = c->window;
    return axis_groups(kind, c->in.height, c->out.height, w.kernel_h, w.stride_h, w.pad_top + w.pad_bottom) *
           axis_groups(kind, c->in.width, c->out.width, w.kernel_w, w.stride_w, w.pad_left + w.pad_right);
}

double patches_bytes(const Convolution *c, int images) {
    double taps = fmin(c->window.kernel_h, c->in.height) * fmin(c->window.kernel_w, c->in.width);
    double depth = fmax(c->in.channels, c->out.channels);
    return ((double)images * c->in.height * c->in.width + patches_count(c, PASS_DATA) * taps * depth) * sizeof(Link);
}

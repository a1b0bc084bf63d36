/* The loss of a map of centres (heads/centres.h), as a description that both back ends and the reference carry out.
 *
 * A cell asks which place of the original picture it shows, so its targets move with every augmentation. Its heat for
 * a class is 1 if it holds the centre of a box, and falls to 0 within a part of that box's size. The logit learns the
 * heat by cross-entropy. Where there is heat, the cell also learns the way to the nearest centre. A cell that shows
 * nothing of the picture learns nothing, since what it sees is mirrored or cut out. */
#pragma once

#include "heads/boxes.h"
#include "nn/distortion.h"

/* Heat reaches so far beyond the cell of a centre: a share of the box, but at least a share of a cell. */
#define HEAT_BOX_SHARE 0.35f
#define HEAT_CELL_SHARE 0.6f
/* Of the way's loss against that of the logit. */
#define WAY_WEIGHT 1.0f

/* One of the two pictures that an example may be mixed of. */
typedef struct {
    const BoxList *boxes;
    Distortion distortion;
    float share;
} Shown;

typedef struct {
    Shape input, map;
    Shown pictures[2];
} Scene;

/* `targets` are those of all rows, with `size` floats each, and `rows` are the batch's. */
ON_ANY_DEVICE void scene_fill(Scene *scene, JitterRange how, const Step *step, int place, int batch,
                              const uint32_t *rows, const float *targets, size_t size) {
    Mixing mixing = mixing_at(how, step, place, batch);
    for (int i = 0; i < 2; i++, place = mixing.place) {
        scene->pictures[i].boxes = (const BoxList *)(targets + rows[place] * size);
        scene->pictures[i].distortion = distortion_at(how, step, place, rows[place], scene->input);
        scene->pictures[i].share = i ? mixing.share : 1 - mixing.share;
    }
}

ON_ANY_DEVICE float larger_of(float a, float b) {
    return a > b ? a : b;
}

/* The square of how far outside a cell a centre lies along one axis, where 1 is the heat's reach. All in pixels. */
ON_ANY_DEVICE float heat_distance(float distance, float box, float cell) {
    float beyond = larger_of(fabsf(distance) - cell / 2, 0) / larger_of(HEAT_BOX_SHARE * box, HEAT_CELL_SHARE * cell);
    return beyond * beyond;
}

ON_ANY_DEVICE int first_box_below(const BoxList *list, float y) {
    int low = 0;
    for (int high = (int)list->count; low < high;) {
        int middle = (low + high) / 2;
        low = BOXES_OF(list)[middle].y < y ? middle + 1 : low;
        high = BOXES_OF(list)[middle].y < y ? high : middle;
    }
    return low;
}

/* Adds what one picture puts into the cell whose middle is pixel (y, x). False if that shows nothing of it. */
ON_ANY_DEVICE bool add_heat(const Scene *scene, const Shown *shown, float y, float x, float *targets) {
    const Distortion *d = &shown->distortion;
    float width = (float)scene->input.width, height = (float)scene->input.height;
    float along = distortion_along(d, y, x, scene->input.width) + 0.5f, down = distortion_down(d, y, x) + 0.5f;
    if (along < 0 || along > width || down < 0 || down > height ||
        (y >= (float)d->top && y < (float)d->bottom && x >= (float)d->left && x < (float)d->right))
        return false;
    float determinant = d->along[0] * d->down[1] - d->along[1] * d->down[0], zoom = sqrtf(fabsf(determinant));
    float cell_w = width / (float)scene->map.width, cell_h = height / (float)scene->map.height;
    float reach = zoom * cell_h * (0.5f + HEAT_CELL_SHARE) + HEAT_BOX_SHARE * shown->boxes->tallest * height;
    const Box *box = BOXES_OF(shown->boxes), *end = box + (int)shown->boxes->count;
    for (box += first_box_below(shown->boxes, (down - reach) / height); box < end && box->y * height < down + reach;
         box++) {
        float dx = box->x * width - along, dy = box->y * height - down;
        float near = 1 - heat_distance(dx, box->width * width, zoom * cell_w) -
                     heat_distance(dy, box->height * height, zoom * cell_h);
        if (near <= 0)
            continue;
        float *heat = targets + (int)box->kind,
              *way = targets + scene->map.channels / 3 + (ptrdiff_t)2 * (int)box->kind;
        float right = (d->down[1] * dx - d->along[1] * dy) / (determinant * cell_w),
              below = (d->along[0] * dy - d->down[0] * dx) / (determinant * cell_h);
        if (fabsf(x + 0.5f + right * cell_w - width / 2) > width / 2 ||
            fabsf(y + 0.5f + below * cell_h - height / 2) > height / 2)
            continue; /* the centre has been moved out of sight */
        if (*heat == 0 || right * right + below * below < way[0] * way[0] + way[1] * way[1]) {
            way[0] = right;
            way[1] = below;
        }
        *heat = larger_of(*heat, shown->share * near * near);
    }
    return true;
}

/* Writes a cell's targets, laid out as its outputs are. False if it has nothing to learn. */
ON_ANY_DEVICE bool cell_targets(const Scene *scene, int row, int column, float *targets) {
    float y = ((float)row + 0.5f) * (float)scene->input.height / (float)scene->map.height - 0.5f,
          x = ((float)column + 0.5f) * (float)scene->input.width / (float)scene->map.width - 0.5f;
    for (int i = 0; i < scene->map.channels; i++)
        targets[i] = 0;
    return add_heat(scene, scene->pictures, y, x, targets) &&
           (scene->pictures[1].share == 0 || add_heat(scene, scene->pictures + 1, y, x, targets));
}

/* Gives a cell's loss, and writes its gradient times `factor`. A way's loss is sqrt(error^2 + 1/4) - 1/2, in cells. */
ON_ANY_DEVICE float cell_loss(const Scene *scene, int cell, const float *outputs, float factor, float *gradient) {
    int classes = scene->map.channels / 3;
    bool learns = cell_targets(scene, cell / scene->map.width, cell % scene->map.width, gradient);
    float loss = 0;
    for (int i = 0; !learns && i < scene->map.channels; i++)
        gradient[i] = 0;
    for (int kind = 0; learns && kind < classes; kind++) {
        float heat = gradient[kind], logit = outputs[kind], tail = expf(-fabsf(logit));
        loss += larger_of(logit, 0) - heat * logit + logf(1 + tail);
        gradient[kind] = factor * ((logit > 0 ? 1 : tail) / (1 + tail) - heat);
        for (int i = classes + 2 * kind; heat > 0 && i < classes + 2 * kind + 2; i++) {
            float off = outputs[i] - gradient[i], root = sqrtf(off * off + 0.25f);
            loss += WAY_WEIGHT * heat * (root - 0.5f);
            gradient[i] = factor * WAY_WEIGHT * heat * off / root;
        }
    }
    return loss;
}

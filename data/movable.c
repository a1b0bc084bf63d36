/* Where the class is the place of something, a moved example lands among those of another class. */
#include "data/traits.h"

#include <math.h>
#include <stdlib.h>

enum {
    COMPARED = 600,
    MOVED = 300,
    MOVED_OF_A_CLASS = 20,
    LEAST_OF_A_CLASS = 8,
    LENGTHS = 4,
    MOST_POINTS = 512,
    LANES = 8
};
/* A moved example passes for a real one if its nearest neighbour is at most so much further than that was before. */
#define NEAR_ENOUGH 1.2
/* Only a class that its neighbours tell this well can be lost, which it is with so many of its examples. */
#define LEAST_RIGHT_SHARE 0.85
#define LEAST_LOST_SHARE 0.6

typedef struct {
    const Dataset *data;
    Split compared;
    size_t stride;
    float (*points)[MOST_POINTS]; /* of each compared example */
} Neighbourhood;

static int reflected(int at, int size) {
    at = abs(at);
    return at < size ? at : 2 * size - 2 - at > 0 ? 2 * size - 2 - at : 0;
}

static void take_points(const Neighbourhood *all, uint32_t row, int down, int right, float *points) {
    const Dataset *data = all->data;
    Shape shape = data->shape;
    size_t size = (size_t)shape_size(shape), channels = (size_t)shape.channels, width = (size_t)shape.width;
    for (size_t i = 0; i < MOST_POINTS; i++) {
        size_t at = i * all->stride + hash_mix(0, i) % all->stride, channel = at % channels,
               x = (size_t)reflected((int)(at / channels % width) + right, shape.width),
               y = (size_t)reflected((int)(at / channels / width) + down, shape.height);
        points[i] = at < size ? dataset_value(data, dataset_start(data, row) + (y * width + x) * channels + channel) *
                                    data->scale[channel]
                              : 0;
    }
}

typedef struct {
    float distance;
    int32_t label;
} Neighbour;

static Neighbour nearest_to(const Neighbourhood *all, const float *points, size_t own) {
    Neighbour nearest = {.distance = INFINITY};
    for (size_t other = 0; other < all->compared.count; other++) {
        float sums[LANES] = {0}, distance = 0;
        for (size_t i = 0; i < MOST_POINTS; i += LANES)
            for (size_t lane = 0; lane < LANES; lane++)
                sums[lane] += (points[i + lane] - all->points[other][i + lane]) *
                              (points[i + lane] - all->points[other][i + lane]);
        for (size_t lane = 0; lane < LANES; lane++)
            distance += sums[lane];
        if (other != own && distance < nearest.distance)
            nearest = (Neighbour){.distance = distance, .label = all->data->strata[all->compared.rows[other]]};
    }
    return nearest;
}

/* Along one axis at a time, since the other may be fixed in all real examples. */
static bool lands_on_another_class(const Neighbourhood *all, size_t index, int shift, float distance) {
    uint32_t row = all->compared.rows[index];
    int lengths = shift < LENGTHS ? shift : LENGTHS;
    for (int down = 0; down < (all->data->shape.height > 1 ? 2 : 1); down++)
        for (int length = -lengths; length <= lengths; length += length == -1 ? 2 : 1) {
            float moved[MOST_POINTS];
            int move = length * shift / lengths;
            take_points(all, row, down ? move : 0, down ? 0 : move, moved);
            Neighbour nearest = nearest_to(all, moved, index);
            if (nearest.label != all->data->strata[row] && nearest.distance <= NEAR_ENOUGH * distance)
                return true;
        }
    return false;
}

static bool is_lost(const Neighbourhood *all, const Neighbour *unmoved, size_t count, int label, int shift) {
    double tried = 0, right = 0, moved = 0, kept = 0;
    for (size_t i = 0; i < count; i++) {
        bool own = all->data->strata[all->compared.rows[i]] == label;
        tried += own;
        right += own && unmoved[i].label == label;
    }
    double wanted = fmin(right, MOVED_OF_A_CLASS), most_kept = (1 - LEAST_LOST_SHARE) * wanted;
    if (right < LEAST_OF_A_CLASS || right < LEAST_RIGHT_SHARE * tried)
        return false;
    for (size_t i = 0; i < count && moved < wanted && kept <= most_kept; i++)
        if (all->data->strata[all->compared.rows[i]] == label && unmoved[i].label == label) {
            moved++;
            kept += !lands_on_another_class(all, i, shift, unmoved[i].distance);
        }
    return kept <= most_kept;
}

bool traits_movable(const Dataset *data, int shift) {
    Neighbourhood all = {.data = data,
                         .compared = data->splits[SPLIT_TRAIN],
                         .stride = ((size_t)shape_size(data->shape) + MOST_POINTS - 1) / MOST_POINTS};
    all.compared.count = all.compared.count < COMPARED ? all.compared.count : COMPARED;
    all.points = calloc(all.compared.count + 1, sizeof *all.points);
    bool movable = all.points != NULL;
    for (size_t i = 0; movable && i < all.compared.count; i++)
        take_points(&all, all.compared.rows[i], 0, 0, all.points[i]);
    Neighbour unmoved[MOVED];
    size_t count = all.compared.count < MOVED ? all.compared.count : MOVED;
    for (size_t i = 0; movable && i < count; i++)
        unmoved[i] = nearest_to(&all, all.points[i], i);
    for (int label = 0; movable && label < data->stratum_count; label++)
        movable = !is_lost(&all, unmoved, count, label, shift);
    free(all.points);
    return movable;
}

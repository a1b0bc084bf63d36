#include "data/traits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* At 3 to 1, balancing cost the table `adult` 4.5 points of accuracy. */
enum { RARE_CLASS_RATIO = 10, MANY_CLASSES = 5 };
enum { GRID = 12, CELLS = GRID * GRID, MOST_COMPARED = 1500 };

Evenness traits_evenness(const Dataset *data) {
    size_t *counts = calloc((size_t)data->stratum_count, sizeof *counts), least = SIZE_MAX, most = 0;
    Split train = data->splits[SPLIT_TRAIN];
    for (size_t i = 0; counts && i < train.count; i++)
        counts[data->strata[train.rows[i]]]++;
    for (int i = 0; counts && i < data->stratum_count; i++) {
        least = counts[i] && counts[i] < least ? counts[i] : least;
        most = counts[i] > most ? counts[i] : most;
    }
    free(counts);
    if (!head_of(data->task.head)->balance || !most || most <= RARE_CLASS_RATIO * least)
        return CLASSES_EVEN;
    return data->stratum_count >= MANY_CLASSES && 3 * most <= 2 * train.count ? CLASSES_TAIL_OFF : CLASSES_UNEVEN;
}

typedef struct {
    float cells[CELLS], changed[CELLS];
    int32_t label;
    bool right[2], changed_is_nearer; /* `right`: the nearest original, and the nearest changed one, have its class */
} Thumbnail;

static float grey_at(const Dataset *data, uint32_t row, int y, int x) {
    Shape shape = data->shape;
    size_t at =
        (((size_t)row * (size_t)shape.height + (size_t)y) * (size_t)shape.width + (size_t)x) * (size_t)shape.channels;
    float sum = 0;
    for (int c = 0; c < shape.channels; c++)
        sum += dataset_value(data, at + (size_t)c) * data->scale[c];
    return sum;
}

/* Each has its own pass, since the cells need not lie symmetrically. */
static void shrink(const Dataset *data, uint32_t row, Thumbnail *thumbnail) {
    Shape shape = data->shape;
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++) {
            int64_t cell = (int64_t)y * GRID / shape.height * GRID + (int64_t)x * GRID / shape.width;
            thumbnail->cells[cell] += grey_at(data, row, y, x);
            thumbnail->changed[cell] += grey_at(data, row, y, shape.width - 1 - x);
        }
    thumbnail->label = data->strata[row];
}

/* Where a changed object's cell (x, y), counted from the middle, lies in the original. */
typedef struct {
    double along[2], down[2];
} Change;

/* Of the disc around the box, so that its shape shows. Each cell takes the pixel at its middle. */
static void sample_box(const Dataset *data, uint32_t row, Box box, Change change, float *cells) {
    Shape shape = data->shape;
    double step = fmaxf(box.width * (float)shape.width, box.height * (float)shape.height) / GRID;
    for (int i = 0; i < CELLS; i++) {
        div_t cell = div(i, GRID);
        double x = step * (cell.rem - (GRID - 1) / 2.0), y = step * (cell.quot - (GRID - 1) / 2.0);
        if (hypot(x, y) > step * GRID / 2)
            continue;
        double down = (double)box.y * shape.height + change.down[0] * x + change.down[1] * y,
               along = (double)box.x * shape.width + change.along[0] * x + change.along[1] * y;
        cells[i] =
            grey_at(data, row, (int)fmin(fmax(down, 0), shape.height - 1), (int)fmin(fmax(along, 0), shape.width - 1));
    }
}

static const BoxList *boxes_in(const Dataset *data, uint32_t row) {
    return (const BoxList *)(data->targets + row * task_target_size(&data->task));
}

/* Of the training pictures, or of their objects. Returns how many. */
static size_t make_thumbnails(const Dataset *data, Change change, Thumbnail *thumbnails) {
    Split train = data->splits[SPLIT_TRAIN];
    size_t count = 0;
    for (const uint32_t *row = train.rows; row < train.rows + train.count && count < MOST_COMPARED; row++)
        if (head_gives_map(data->task.head)) {
            for (int i = 0; i < (int)boxes_in(data, *row)->count && count < MOST_COMPARED; i++, count++) {
                Box box = BOXES_OF(boxes_in(data, *row))[i];
                sample_box(data, *row, box, (Change){{1, 0}, {0, 1}}, thumbnails[count].cells);
                sample_box(data, *row, box, change, thumbnails[count].changed);
                thumbnails[count].label = (int32_t)box.kind;
            }
        } else {
            shrink(data, *row, &thumbnails[count++]);
        }
    return count;
}

static float squared_distance(const float *a, const float *b) {
    float sums[8] = {0}, sum = 0;
    for (int i = 0; i < CELLS; i += 8)
        for (int lane = 0; lane < 8; lane++)
            sums[lane] += (a[i + lane] - b[i + lane]) * (a[i + lane] - b[i + lane]);
    for (int lane = 0; lane < 8; lane++)
        sum += sums[lane];
    return sum;
}

/* Finds each one's nearest neighbour among the others, and among their changed images. NULL without memory. */
static Thumbnail *compare(const Dataset *data, Change change, size_t *count) {
    Thumbnail *thumbnails = calloc(MOST_COMPARED, sizeof *thumbnails);
    *count = thumbnails ? make_thumbnails(data, change, thumbnails) : 0;
    for (size_t i = 0; i < *count; i++) {
        float least[2] = {INFINITY, INFINITY};
        for (size_t j = 0; j < *count; j++)
            for (int side = 0; side < 2 && j != i; side++) {
                float distance =
                    squared_distance(thumbnails[i].cells, side ? thumbnails[j].changed : thumbnails[j].cells);
                if (distance < least[side]) {
                    least[side] = distance;
                    thumbnails[i].right[side] = thumbnails[i].label == thumbnails[j].label;
                }
            }
        thumbnails[i].changed_is_nearer = least[1] <= least[0];
    }
    return thumbnails;
}

/* Where mirror images are as likely as the originals, an example's nearest neighbour is one of them half the time, and
 * has its class as often. */
bool traits_mirrorable(const Dataset *data) {
    size_t count;
    Thumbnail *thumbnails = compare(data, (Change){{-1, 0}, {0, 1}}, &count);
    double nearer = 0, lost = 0, differing = 0;
    for (size_t i = 0; i < count; i++) {
        nearer += thumbnails[i].changed_is_nearer;
        lost += thumbnails[i].right[0] - thumbnails[i].right[1];
        differing += thumbnails[i].right[0] != thumbnails[i].right[1];
    }
    free(thumbnails);
    return nearer > 0.35 * (double)count && lost <= 0.02 * (double)count + 2 * sqrt(differing);
}

/* A class that the turn makes look like another loses half of its right neighbours or more. */
static bool survives_turn(const Dataset *data, double angle, double least_nearer) {
    size_t count;
    Thumbnail *thumbnails = compare(data, (Change){{cos(angle), -sin(angle)}, {sin(angle), cos(angle)}}, &count);
    double nearer = 0, right[MOST_OBJECT_CLASSES][2] = {{0}};
    for (size_t i = 0; i < count; i++) {
        nearer += thumbnails[i].changed_is_nearer;
        for (int side = 0; side < 2; side++)
            right[thumbnails[i].label][side] += thumbnails[i].right[side];
    }
    free(thumbnails);
    bool survives = count && nearer >= least_nearer * (double)count;
    for (int kind = 0; kind < task_answers(&data->task); kind++)
        survives &= 3 * right[kind][1] >= 2 * right[kind][0];
    return survives;
}

/* A quarter turn keeps the grid of pixels, so turned objects may be nearest, though light from one side makes that
 * rarer. It takes three eighths to tell a + from an x. */
bool traits_turnable(const Dataset *data) {
    return survives_turn(data, M_PI / 2, 0.2) && survives_turn(data, 3 * M_PI / 4, 0);
}

double traits_object_pixels(const Dataset *data) {
    Split train = data->splits[SPLIT_TRAIN];
    double sums[MOST_OBJECT_CLASSES] = {0}, counts[MOST_OBJECT_CLASSES] = {0}, least = 0;
    if (!head_gives_map(data->task.head))
        return 0;
    for (const uint32_t *row = train.rows; row < train.rows + train.count; row++)
        for (int i = 0; i < (int)boxes_in(data, *row)->count; i++) {
            Box box = BOXES_OF(boxes_in(data, *row))[i];
            sums[(int)box.kind] += log((double)box.width * box.height) / 2;
            counts[(int)box.kind]++;
        }
    for (int kind = 0; kind < task_answers(&data->task); kind++)
        least = counts[kind] ? fmin(least, sums[kind] / counts[kind]) : least;
    return exp(least) * sqrt((double)data->shape.height * data->shape.width);
}

#include "data/boxes/box_targets.h"

#include "data/tables/spellings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Corners are rounded to so many parts of a pixel, so that each format's digits give the same box. */
enum { PARTS_OF_A_PIXEL = 16 };
/* With a larger share of bad ones, the files do not mean what we take them for. */
#define MOST_BAD_SHARE 0.1
enum { HARMLESS_BAD_BOXES = 5 };
/* A stated size with the picture's proportions, within this share, is of the picture before it was scaled. */
#define SAME_PROPORTIONS 0.03

/* Some tools draw on a picture as EXIF turns it, and others on its pixels as they are stored. */
typedef enum { FRAME_UNKNOWN, FRAME_UPRIGHT, FRAME_STORED, FRAME_COUNT } Frame;

static GivenBox *boxes_of(const Annotation *annotation, size_t *count) {
    *count = annotation->boxes.size / sizeof(GivenBox);
    return (GivenBox *)annotation->boxes.bytes;
}

static bool states_size(const Annotation *annotation) {
    return annotation->width >= 1 && annotation->height >= 1 && isfinite(annotation->width + annotation->height);
}

static bool has_proportions(const Annotation *annotation, double width, double height) {
    return states_size(annotation) &&
           fabs(log(annotation->width * height / (annotation->height * width))) < SAME_PROPORTIONS;
}

/* Only a quarter turn of an oblong picture shows: by the size that is stated, or by boxes that fit one way alone. */
static Frame frame_of(const Annotations *all, const Annotation *annotation, const Picture *picture) {
    double width = picture->shape.width, height = picture->shape.height;
    if (!turn_of(picture->orientation).swapped || all->format->in_shares)
        return FRAME_UNKNOWN;
    bool upright = has_proportions(annotation, width, height), stored = has_proportions(annotation, height, width);
    if (upright == stored) {
        size_t count;
        upright = stored = true;
        for (const GivenBox *box = boxes_of(annotation, &count); count--; box++) {
            upright &= box->right <= width + 1 && box->bottom <= height + 1;
            stored &= box->right <= height + 1 && box->bottom <= width + 1;
        }
    }
    return upright == stored ? FRAME_UNKNOWN : upright ? FRAME_UPRIGHT : FRAME_STORED;
}

/* For the pictures that do not show theirs: that of most others. */
static Frame usual_frame(const Annotations *all, const Picture *pictures) {
    const LabelledFiles *files = all->labelling.files;
    size_t votes[FRAME_COUNT] = {0};
    for (const LabelledFile *item = files->items; item < files->items + files->count; item++) {
        const Annotation *annotation = annotation_of(all, item);
        const Picture *picture = &pictures[annotation - all->by_file];
        votes[frame_of(all, annotation, picture)] += picture->orientation > 1 && annotation->boxes.size;
    }
    bool stored = votes[FRAME_STORED] > votes[FRAME_UPRIGHT];
    if (votes[FRAME_UNKNOWN] || votes[FRAME_STORED])
        notify(all->labelling.notifier, "data: EXIF turns %s pictures with boxes, which %s",
               label_count((int64_t)(votes[FRAME_UNKNOWN] + votes[FRAME_UPRIGHT] + votes[FRAME_STORED])).text,
               stored ? "were drawn on the stored pixels and are turned along"
                      : "are taken to be drawn on the upright pictures");
    return stored ? FRAME_STORED : FRAME_UPRIGHT;
}

/* Brings two edges from a picture of the `given` length to shares of one that has so many pixels. */
static void place_edges(double *low, double *high, double given, double pixels, bool mirrored) {
    double parts = pixels * PARTS_OF_A_PIXEL, first = fmin(fmax(round(*low / given * parts), 0), parts),
           last = fmin(fmax(round(*high / given * parts), 0), parts);
    *low = (mirrored ? parts - last : first) / parts;
    *high = (mirrored ? parts - first : last) / parts;
}

/* Leaves shares of the upright picture, cut to it. Returns whether the stated size, if any, is of use. */
static bool place_boxes(Annotations *all, Annotation *annotation, const Picture *picture, Frame frame) {
    Turn turn = turn_of(frame == FRAME_STORED ? picture->orientation : 1);
    double width = turn.swapped ? picture->shape.height : picture->shape.width,
           height = turn.swapped ? picture->shape.width : picture->shape.height;
    bool is_scaled = has_proportions(annotation, width, height), in_shares = all->format->in_shares;
    size_t count, kept = 0;
    GivenBox *boxes = boxes_of(annotation, &count);
    for (size_t i = 0; i < count; i++) {
        GivenBox box = boxes[i];
        bool is_huge = in_shares && fmax(box.right - box.left, box.bottom - box.top) > 2;
        place_edges(&box.left, &box.right,
                    in_shares   ? 1
                    : is_scaled ? annotation->width
                                : width,
                    width, turn.from_right);
        place_edges(&box.top, &box.bottom,
                    in_shares   ? 1
                    : is_scaled ? annotation->height
                                : height,
                    height, turn.from_below);
        if (is_huge || box.right <= box.left || box.bottom <= box.top)
            annotations_refuse(all, annotation, box.number,
                               in_shares ? "it lies outside the picture, whose sides run from 0 to 1"
                                         : "it lies outside the picture");
        else
            boxes[kept++] =
                turn.swapped ? (GivenBox){box.top, box.left, box.bottom, box.right, box.class, box.number} : box;
    }
    annotation->boxes.size = kept * sizeof *boxes;
    return is_scaled || !states_size(annotation) || !count;
}

/* Adds up each class's boxes. */
static bool place_all(Annotations *all, const Picture *pictures, json_t *counts, Task *task, Error *error) {
    const LabelledFiles *files = all->labelling.files;
    Frame usual = usual_frame(all, pictures);
    size_t misstated = 0, count;
    const char *first = NULL;
    for (const LabelledFile *item = files->items; item < files->items + files->count; item++) {
        Annotation *annotation = annotation_of(all, item);
        const Picture *picture = &pictures[annotation - all->by_file];
        Frame frame = frame_of(all, annotation, picture);
        if (!place_boxes(all, annotation, picture, frame == FRAME_UNKNOWN ? usual : frame) && !misstated++)
            first = item->file->name;
        const GivenBox *box = boxes_of(annotation, &count);
        task->most_objects = (int)fmax(task->most_objects, (double)count);
        for (; count--; box++)
            json_object_set_new(counts, box->class, json_integer(json_get_integer(counts, box->class) + 1));
    }
    if (misstated)
        notify_warning(all->labelling.notifier, WARNING_READING,
                       "%s pictures have other proportions than their labels state, such as %s; their boxes are taken "
                       "in their own pixels",
                       label_count((int64_t)misstated).text, first);
    if (all->bad_boxes == all->boxes
            ? all->boxes
            : (double)all->bad_boxes > fmax(MOST_BAD_SHARE * (double)all->boxes, HARMLESS_BAD_BOXES))
        return fail(error, ERROR_INPUT, "%s of the %s boxes are bad, such as %s",
                    label_count((int64_t)all->bad_boxes).text, label_count((int64_t)all->boxes).text,
                    all->first_bad.text);
    return true;
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Replaces each class's count by its number. Data that a model is tried on has that model's classes. */
static bool number_classes(const DataOptions *options, json_t *counts, Collection *collection, Error *error) {
    const Task *model = options->adapts ? NULL : options->task;
    const char *names[MOST_OBJECT_CLASSES], *name;
    int count = 0;
    json_t *value;
    json_object_foreach (counts, name, value)
        names[count++] = name;
    qsort((void *)names, (size_t)count, sizeof *names, compare_texts);
    count = model ? task_answers(model) : count;
    buffer_drop(&collection->names, collection->names.size);
    for (int kind = 0; kind < count; kind++) {
        name = model ? task_name(model, kind) : names[kind];
        buffer_add(&collection->names, name, strlen(name) + 1);
        json_object_set_new(counts, name, json_real(kind));
    }
    json_object_foreach (counts, name, value)
        if (!json_is_real(value))
            return fail(error, ERROR_INPUT, "its classes differ, as \"%.60s\" is none of the model's", name);
    collection->examples.task.shape.channels = count;
    collection->examples.task.names = collection->names.bytes;
    return count || fail(error, ERROR_INPUT, "no picture has a box");
}

static int compare_boxes(const void *left, const void *right) {
    const Box *a = left, *b = right;
    return a->y != b->y ? (a->y > b->y) - (a->y < b->y) : memcmp(left, right, sizeof *a);
}

static void write_targets(const Annotation *annotation, const json_t *numbers, BoxList *list) {
    size_t count;
    const GivenBox *given = boxes_of(annotation, &count);
    Box *boxes = (Box *)BOXES_OF(list);
    for (size_t i = 0; i < count; i++, given++) {
        boxes[i] = (Box){.kind = (float)json_get_number(numbers, given->class),
                         .x = (float)((given->left + given->right) / 2),
                         .y = (float)((given->top + given->bottom) / 2),
                         .width = (float)(given->right - given->left),
                         .height = (float)(given->bottom - given->top)};
        list->tallest = fmaxf(list->tallest, boxes[i].height);
    }
    list->count = (float)count;
    qsort(boxes, count, sizeof *boxes, compare_boxes);
}

bool box_targets_collect(Annotations *all, const Picture *pictures, Collection *collection, Error *error) {
    const LabelledFiles *files = all->labelling.files;
    Task *task = &collection->examples.task;
    json_auto_t *classes = json_object();
    *task = task_of(HEAD_OBJECTS, 1);
    if (!place_all(all, pictures, classes, task, error))
        return false;
    if (json_object_size(classes) <= MOST_COMPARED_SPELLINGS)
        spellings_warn(classes, all->boxes, "the boxes' classes", all->labelling.notifier);
    if (!number_classes(all->labelling.options, classes, collection, error))
        return fail_at(error, "%s", all->labelling.source->path.text);
    size_t bytes = task_target_size(task) * sizeof(float);
    if (files->count * bytes > most_data_bytes())
        return fail(error, ERROR_INPUT,
                    "room for %d boxes in each of %zu pictures passes the limit of a third of the memory",
                    task->most_objects, files->count);
    char *targets = buffer_reserve(&collection->targets, files->count * bytes);
    if (!targets)
        return fail_memory(error);
    memset(targets, 0, files->count * bytes);
    for (size_t i = 0; i < files->count; i++)
        write_targets(annotation_of(all, &files->items[i]), classes, (BoxList *)(targets + i * bytes));
    buffer_commit(&collection->targets, files->count * bytes);
    return true;
}

/* Reads pictures with boxes around their objects. */
#include "data/boxes/box_targets.h"
#include "data/labelled/folders.h"
#include "data/pictures/picture_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The pictures get the size at which the smallest class is so many pixels across, within these areas. */
enum { WANTED_OBJECT_PIXELS = 10, LEAST_OBJECT_PIXELS = 3, LEAST_AREA = 96 * 96, MOST_AREA = 256 * 256 };
/* A side is a multiple of this, so that strides divide it and a map's cells lie evenly. */
enum { SIDE_STEP = 16 };
/* The caller has a picture and the model a copy. Its tensors need about as much again, and more if that is grey. */
enum { TENSOR_BYTES_PER_PIXEL = 4 };

static const BoxFormat *const formats[] = {&coco_format, &studio_format, &voc_format, &yolo_format};

static const BoxFormat *find_format(Source *source) {
    bool has_pictures = false;
    for (size_t i = 0; i < source->count && !has_pictures; i++)
        has_pictures = picture_kind.matches(source, &source->files[i]);
    for (size_t i = 0; has_pictures && i < COUNT_OF(formats); i++)
        if (formats[i]->recognizes(source))
            return formats[i];
    return NULL;
}

/* Reading a file changes only what the source has at hand. */
static bool recognizes(const Source *source) {
    return find_format((Source *)source);
}

/* As VOC's ImageSets/Main and Darknet have them. */
static bool read_split_lists(Annotations *all, Error *error) {
    static const struct {
        const char *name;
        SplitKind split;
    } lists[] = {{"train.txt", SPLIT_TRAIN},
                 {"val.txt", SPLIT_VALIDATION},
                 {"valid.txt", SPLIT_VALIDATION},
                 {"test.txt", SPLIT_TEST}};
    const Source *source = all->labelling.source;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const SourceFile *file = source->files; file < source->files + source->count; file++)
            if (strcasecmp(name_base(file->name), lists[i].name) == 0 &&
                (!strstr(file->name, "ImageSets/") || strstr(file->name, "ImageSets/Main/")) &&
                !annotations_split_by_list(all, file, lists[i].split, error))
                return false;
    return true;
}

static Path folder_of(const LabelledFile *item) {
    return path_format("%.*s", (int)(name_base(item->file->name) - item->file->name), item->file->name);
}

/* Most tools save nothing for a picture without objects. But a whole folder without labels has not been labelled. */
static bool keep_labelled(Annotations *all, Error *error) {
    static const char *const empty_words[] = {"background", "backgrounds", "negative", "negatives", "empty", NULL};
    LabelledFiles *files = all->labelling.files;
    json_auto_t *folders = json_object();
    for (const LabelledFile *item = files->items; item < files->items + files->count; item++)
        if (annotation_of(all, item)->file)
            json_object_set_new_nocheck(folders, folder_of(item).text, json_true());
    size_t empty = 0;
    const char *first = NULL;
    for (LabelledFile *item = files->items; item < files->items + files->count; item++) {
        bool is_labelled = annotation_of(all, item)->file,
             is_empty =
                 !is_labelled && (text_count_words(folder_of(item).text, empty_words) ||
                                  (!all->format->lists_all_pictures && json_object_get(folders, folder_of(item).text)));
        if (is_empty && !empty++)
            first = item->file->name;
        if ((is_labelled || is_empty) && !(item->label = strdup("picture")))
            return fail_memory(error);
    }
    if (empty)
        notify_warning(all->labelling.notifier, 5 * empty > files->count ? WARNING_READING : WARNING_NONE,
                       "%s%s pictures have no labels of their own, and are taken to show no objects, such as %s",
                       5 * empty > files->count ? "" : "data: ", label_count((int64_t)empty).text, first);
    labelling_remove_unlabelled(&all->labelling, "have not been labelled");
    return files->count || fail(error, ERROR_INPUT, "%s: the labels name none of the pictures, such as %s",
                                all->labelling.source->path.text, all->first_stray.text);
}

static int compare_files(const void *left, const void *right) {
    const LabelledFile *a = left, *b = right;
    return a->split != b->split ? (int)a->split - (int)b->split : (a->file > b->file) - (a->file < b->file);
}

/* The folders decide for pictures that the labels give no split. Where none is left to train on, none is held out. */
static bool settle_splits(LabelledFiles *files, Error *error) {
    LabelledFiles by_folders = {.items = calloc(files->count, sizeof *files->items), .count = files->count};
    if (!by_folders.items)
        return fail_memory(error);
    memcpy(by_folders.items, files->items, files->count * sizeof *files->items);
    folders_assign_splits(&by_folders);
    bool trains = false;
    for (size_t i = 0; i < files->count; i++) {
        SplitKind *split = &files->items[i].split;
        *split = *split != SPLIT_COUNT ? *split : by_folders.items[i].split % SPLIT_COUNT;
        trains |= *split == SPLIT_TRAIN;
    }
    free(by_folders.items);
    for (size_t i = 0; !trains && i < files->count; i++)
        files->items[i].split = SPLIT_TRAIN;
    qsort(files->items, files->count, sizeof *files->items, compare_files);
    return true;
}

/* The usual side of the smallest class in the training pictures, as a share of theirs. */
static double smallest_side(const Annotations *all, double usual_area) {
    const LabelledFiles *files = all->labelling.files;
    json_auto_t *sums = json_object(), *counts = json_object();
    for (const LabelledFile *item = files->items; item < files->items + files->count && item->split == SPLIT_TRAIN;
         item++) {
        const Annotation *annotation = annotation_of(all, item);
        double stated = annotation->width * annotation->height, area = all->format->in_shares ? 1
                                                                       : stated >= 1          ? stated
                                                                                              : usual_area;
        const GivenBox *box = (const GivenBox *)annotation->boxes.bytes;
        for (size_t count = annotation->boxes.size / sizeof *box; count--; box++) {
            double share = fmin(fmax((box->right - box->left) * (box->bottom - box->top) / area, 1e-12), 1);
            json_object_set_new(sums, box->class, json_real(json_get_number(sums, box->class) + log(share) / 2));
            json_object_set_new(counts, box->class, json_real(json_get_number(counts, box->class) + 1));
        }
    }
    double least = 1;
    const char *class;
    json_t *sum;
    json_object_foreach (sums, class, sum)
        least = fmin(least, exp(json_number_value(sum) / json_get_number(counts, class)));
    return least;
}

static int stepped(double side) {
    return SIDE_STEP *
           (int)fmin(fmax(round(side / SIDE_STEP), 1), (double)MOST_AREA / SIDE_STEP / SIDE_STEP / SIDE_STEP);
}

static bool choose_size(const Annotations *all, Shape *shape, Error *error) {
    const DataOptions *options = all->labelling.options;
    PictureSample sample;
    if (!pictures_sample(&all->labelling, &sample, error))
        return false;
    int channels = options->channels ? options->channels : sample.grey ? 1 : 3;
    double side = smallest_side(all, sample.area),
           most = options->most_ram_bytes > 0 ? options->most_ram_bytes / (2 * channels + TENSOR_BYTES_PER_PIXEL)
                                              : INFINITY,
           area = fmin(fmin(fmax(pow(WANTED_OBJECT_PIXELS / side, 2), LEAST_AREA), MOST_AREA), fmin(sample.area, most));
    do {
        shape->height = stepped(sqrt(area * sample.ratio));
        shape->width = stepped(sqrt(area / sample.ratio));
        area *= 0.95;
    } while (shape->height * shape->width > fmax(most, SIDE_STEP * SIDE_STEP));
    if (side * sqrt(shape->height * shape->width) < LEAST_OBJECT_PIXELS)
        notify_warning(options->notifier, WARNING_LABELS,
                       "at %dx%d the smallest class is only %.1f pixels across; cut the pictures into tiles, or raise "
                       "data.size and the limits",
                       shape->height, shape->width, side * sqrt(shape->height * shape->width));
    return true;
}

static bool read_labels(Annotations *all, Error *error) {
    const Labelling *labelling = &all->labelling;
    notify(labelling->notifier, "data: the pictures have boxes in %s, so objects are to be found (data.task)",
           all->format->name);
    if (!labelled_gather(labelling, error) || !lookup_create(labelling, &all->lookup, error) ||
        !all->format->read(all, error) || !read_split_lists(all, error))
        return false;
    if (all->strays)
        notify_warning(labelling->notifier, WARNING_LEFT_OUT,
                       "%s labels are for no picture here and are left out, such as %s",
                       label_count((int64_t)all->strays).text, all->first_stray.text);
    if (all->repeats)
        notify_warning(labelling->notifier, WARNING_READING,
                       "%s pictures are labelled twice, and the first counts, such as %s",
                       label_count((int64_t)all->repeats).text, all->first_repeat.text);
    return keep_labelled(all, error) && settle_splits(labelling->files, error);
}

static bool read_boxes(Source *source, const DataOptions *options, Collection *collection, Error *error) {
    LabelledFiles files = {0};
    Annotations all = {.format = find_format(source),
                       .labelling = {.source = source,
                                     .kind = &picture_kind,
                                     .options = options,
                                     .notifier = options->notifier,
                                     .files = &files}};
    if (!all.format)
        return fail(
            error, ERROR_INPUT,
            "%s: found no pictures with boxes. Expected Pascal VOC's .xml files, YOLO's .txt files, COCO's .json, or "
            "Edge Impulse's bounding_boxes.labels",
            source->path.text);
    all.by_file = calloc(source->count, sizeof *all.by_file);
    all.texts = json_object();
    Picture *pictures = calloc(source->count, sizeof *pictures);
    Shape *shape = &collection->examples.shape;
    *shape = (Shape){
        .height = options->height, .width = options->width, .channels = options->channels ? options->channels : 3};
    collection->is_sized = true;
    bool ok = (all.by_file && all.texts && pictures ? read_labels(&all, error) : fail_memory(error)) &&
              ((options->height && !options->may_enlarge) || choose_size(&all, shape, error)) &&
              pictures_decode(&all.labelling, collection, pictures, error) && labelled_group(&all.labelling, error) &&
              labelled_collect(&files, collection, error) && box_targets_collect(&all, pictures, collection, error);
    for (size_t i = 0; all.by_file && i < source->count; i++)
        buffer_free(&all.by_file[i].boxes);
    free(all.by_file);
    free(pictures);
    json_decref(all.texts);
    lookup_free(&all.lookup);
    labelled_free(&files);
    return ok;
}

const Reader box_reader = {.name = "pictures", .recognizes = recognizes, .read = read_boxes};

/* The two formats that list many pictures in one JSON file: COCO, and Edge Impulse's. */
#include "data/boxes/annotations.h"
#include "data/labelled/studio.h"
#include "data/sources/documents.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* More JSON files than these are notes on single pictures. */
enum { MOST_TRIED = 50 };

typedef bool Matcher(Source *source, const SourceFile *file);
typedef bool DocumentReader(Annotations *all, const SourceFile *file, json_t *document, Error *error);

static bool read_documents(Annotations *all, Matcher *matches, DocumentReader *read, Error *error) {
    Source *source = all->labelling.source;
    bool ok = true;
    for (const SourceFile *file = source->files; ok && file < source->files + source->count; file++) {
        if (!matches(source, file))
            continue;
        Buffer text = {0};
        ok = annotations_read_text(source, file, MOST_BOX_LIST_BYTES, &text, error);
        json_auto_t *document = ok ? json_from_content(&text, MOST_BOX_LIST_BYTES, error) : NULL;
        buffer_free(&text);
        ok = ok &&
             ((document && read(all, file, document, error)) || fail_at(error, "%s", source_place(source, file).text));
    }
    return ok;
}

/* Some tools write their numbers as texts. */
static double number_of(const json_t *value) {
    return json_is_number(value)   ? json_number_value(value)
           : json_is_string(value) ? text_as_number(json_string_value(value))
                                   : NAN;
}

static Path text_of(const json_t *value) {
    return path_format("%s", json_is_string(value)   ? json_string_value(value)
                             : json_is_number(value) ? label_number(json_number_value(value)).text
                                                     : "");
}

static GivenBox box_of(const json_t *x, const json_t *y, const json_t *width, const json_t *height) {
    return (GivenBox){.left = number_of(x),
                      .top = number_of(y),
                      .right = number_of(x) + number_of(width),
                      .bottom = number_of(y) + number_of(height)};
}

/* Gives the picture the split, unless it has one. `*annotation` is NULL if there is nothing to add to. */
static bool claim(Annotations *all, const SourceFile *file, const char *name, SplitKind split, Annotation **annotation,
                  Error *error) {
    LabelledFile *picture;
    if (!annotations_find(all, file, name, &picture, error))
        return false;
    if (picture && picture->split == SPLIT_COUNT)
        picture->split = split;
    *annotation = annotations_claim(all, file, name, picture);
    return true;
}

static bool is_json(const SourceFile *file) {
    return name_has_extension(file->name, (const char *const[]){".json", NULL});
}

static bool is_coco(Source *source, const SourceFile *file) {
    return is_json(file) &&
           annotations_mention(source, file,
                               (const char *const[]){"\"images\"", "\"annotations\"", "\"categories\"", NULL});
}

static bool recognizes_coco(Source *source) {
    const SourceFile *file = source->files;
    for (size_t tried = 0; file < source->files + source->count && tried < MOST_TRIED; file++)
        if (is_json(file) && ++tried &&
            annotations_mention(source, file, (const char *const[]){"\"bbox\"", "\"image_id\"", NULL}))
            return true;
    return false;
}

/* `places` gets each image's in `by_file`, or null, under its id. */
static bool read_images(Annotations *all, const SourceFile *file, const json_t *images, json_t *places, Error *error) {
    size_t index;
    const json_t *image;
    json_array_foreach (images, index, image) {
        Annotation *annotation;
        Path id = text_of(json_object_get(image, "id"));
        if (!*json_get_text(image, "file_name") || !*id.text || json_object_get(places, id.text))
            return fail(error, ERROR_INPUT, "image %zu needs a \"file_name\", and an \"id\" of its own", index + 1);
        if (!claim(all, file, json_get_text(image, "file_name"), split_in_path(file->name), &annotation, error))
            return false;
        json_object_set_new(places, id.text, annotation ? json_integer(annotation - all->by_file) : json_null());
        if (annotation) {
            annotation->width = number_of(json_object_get(image, "width"));
            annotation->height = number_of(json_object_get(image, "height"));
        }
    }
    return true;
}

/* A crowd is a region with many objects, whose middle is none of them. */
static bool read_coco_document(Annotations *all, const SourceFile *file, json_t *document, Error *error) {
    json_auto_t *places = json_object(), *classes = json_object();
    size_t index, crowds = 0;
    json_t *entry;
    json_array_foreach (json_object_get(document, "categories"), index, entry)
        json_object_set_new(classes, text_of(json_object_get(entry, "id")).text,
                            json_from_text(text_of(json_object_get(entry, "name")).text));
    if (!read_images(all, file, json_object_get(document, "images"), places, error))
        return false;
    json_array_foreach (json_object_get(document, "annotations"), index, entry) {
        const json_t *place = json_object_get(places, text_of(json_object_get(entry, "image_id")).text),
                     *numbers = json_object_get(entry, "bbox"), *crowd = json_object_get(entry, "iscrowd");
        GivenBox box = box_of(json_array_get(numbers, 0), json_array_get(numbers, 1), json_array_get(numbers, 2),
                              json_array_get(numbers, 3));
        box.class = json_get_text(classes, text_of(json_object_get(entry, "category_id")).text);
        box.number = index + 1;
        if (!place)
            annotations_claim(all, file,
                              path_format("image_id %s", text_of(json_object_get(entry, "image_id")).text).text, NULL);
        else if (json_is_true(crowd) || number_of(crowd) > 0)
            crowds++;
        else if (json_is_integer(place) && !annotations_add(all, &all->by_file[json_integer_value(place)], box, error))
            return false;
    }
    if (crowds)
        notify_warning(all->labelling.notifier, WARNING_LEFT_OUT,
                       "%s: %s boxes hold a crowd (iscrowd), and are left out", file->name,
                       label_count((int64_t)crowds).text);
    return true;
}

static bool read_coco(Annotations *all, Error *error) {
    return read_documents(all, is_coco, read_coco_document, error);
}

const BoxFormat coco_format = {
    .name = "COCO", .unit = "annotation", .lists_all_pictures = true, .recognizes = recognizes_coco, .read = read_coco};

static bool is_box_list(Source *source, const SourceFile *file) {
    (void)source;
    return strcmp(name_base(file->name), "bounding_boxes.labels") == 0;
}

static bool is_info_with_boxes(Source *source, const SourceFile *file) {
    return studio_is_list(file) &&
           annotations_mention(source, file, (const char *const[]){"\"boundingBoxes\"", "\"width\"", NULL});
}

static bool recognizes_studio(Source *source) {
    for (const SourceFile *file = source->files; file < source->files + source->count; file++)
        if (is_info_with_boxes(source, file) ||
            (is_box_list(source, file) && annotations_mention(source, file, (const char *const[]){"\"label\"", NULL})))
            return true;
    return false;
}

static bool add_studio_boxes(Annotations *all, const SourceFile *file, const char *name, SplitKind split,
                             const json_t *boxes, Error *error) {
    Annotation *annotation;
    bool ok = claim(all, file, name, split, &annotation, error);
    for (size_t i = 0; ok && annotation && i < json_array_size(boxes); i++) {
        const json_t *entry = json_array_get(boxes, i);
        Path class = text_of(json_object_get(entry, "label"));
        GivenBox box = box_of(json_object_get(entry, "x"), json_object_get(entry, "y"), json_object_get(entry, "width"),
                              json_object_get(entry, "height"));
        box.class = class.text;
        box.number = i + 1;
        ok = annotations_add(all, annotation, box, error);
    }
    return ok;
}

static bool read_box_list(Annotations *all, const SourceFile *file, json_t *document, Error *error) {
    json_t *pictures = json_object_get(document, "boundingBoxes"), *boxes;
    const char *name;
    json_object_foreach (pictures, name, boxes)
        if (!(json_is_array(boxes) ? add_studio_boxes(all, file, name, SPLIT_COUNT, boxes, error)
                                   : fail(error, ERROR_INPUT, "\"%.200s\": expected a list of boxes", name)))
            return false;
    return json_is_object(pictures) || fail(error, ERROR_INPUT, "it has no object \"boundingBoxes\"");
}

static bool read_info(Annotations *all, const SourceFile *file, json_t *document, Error *error) {
    size_t index;
    const json_t *entry;
    json_array_foreach (json_object_get(document, "files"), index, entry) {
        const char *category = json_get_text(entry, "category");
        if (!add_studio_boxes(all, file, json_get_text(entry, "path"), split_in_name(category, strlen(category)),
                              json_object_get(entry, "boundingBoxes"), error))
            return false;
    }
    return true;
}

/* An export has the same boxes in both files, and in the second once more for each split. */
static bool read_studio(Annotations *all, Error *error) {
    bool ok = read_documents(all, is_box_list, read_box_list, error);
    size_t repeats = all->repeats;
    ok = ok && read_documents(all, is_info_with_boxes, read_info, error);
    all->repeats = repeats;
    return ok;
}

const BoxFormat studio_format = {
    .name = "Edge Impulse's labels", .unit = "box", .recognizes = recognizes_studio, .read = read_studio};

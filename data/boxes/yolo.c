/* YOLO: a text file for each picture. A line has a class's number, and a centre and a size as shares, or an outline. */
#include "data/boxes/yolo_names.h"
#include "data/pictures/picture_files.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* The first files may be those of pictures without objects. */
enum { MOST_TRIED = 2000, LEAST_OUTLINE_NUMBERS = 7 };

static bool is_text(const SourceFile *file) {
    return name_has_extension(file->name, (const char *const[]){".txt", NULL}) &&
           strcasecmp(name_base(file->name), "classes.txt") != 0;
}

/* Sets all but the class. Returns how many words the line has. */
static size_t read_line(char *line, bool has_poses, double *class, GivenBox *box) {
    double first[5] = {NAN, NAN, NAN, NAN, NAN}, least[2] = {INFINITY, INFINITY}, most[2] = {-INFINITY, -INFINITY},
           sum = 0;
    size_t count = 0;
    for (char *rest, *word = strtok_r(line, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest), count++) {
        double number = text_as_number(word);
        if (count < COUNT_OF(first))
            first[count] = number;
        sum += number;
        least[count % 2] = count ? fmin(least[count % 2], number) : INFINITY;
        most[count % 2] = count ? fmax(most[count % 2], number) : -INFINITY;
    }
    *class = *first;
    if (count >= LEAST_OUTLINE_NUMBERS && !has_poses)
        *box = (GivenBox){
            .left = count % 2 && isfinite(sum) ? least[1] : NAN, .top = least[0], .right = most[1], .bottom = most[0]};
    else
        *box = (GivenBox){.left = first[1] - first[3] / 2,
                          .top = first[2] - first[4] / 2,
                          .right = first[1] + first[3] / 2,
                          .bottom = first[2] + first[4] / 2};
    return count;
}

static bool starts_with_a_box(Source *source, const SourceFile *file) {
    Buffer text = {0};
    double class = NAN;
    GivenBox box = {0};
    if (annotations_read_text(source, file, MOST_BOX_FILE_BYTES, &text, &(Error){0}))
        for (char *rest = text.bytes, *line; (line = text_next_line(&rest)) && !read_line(line, true, &class, &box);)
            continue;
    buffer_free(&text);
    return class >= 0 && class == floor(class) && isfinite(box.right + box.bottom);
}

static bool has_namesake(const Source *source, const SourceFile *file) {
    Path stem = name_stem(file->name);
    size_t length = strlen(stem.text);
    for (const SourceFile *other = source->files; other < source->files + source->count; other++)
        if (strncasecmp(name_base(other->name), stem.text, length) == 0 && name_base(other->name)[length] == '.' &&
            picture_kind.matches(source, other))
            return true;
    return false;
}

static bool recognizes(Source *source) {
    const SourceFile *file = source->files;
    for (size_t tried = 0; file < source->files + source->count && tried < MOST_TRIED; file++)
        if (is_text(file) && ++tried && starts_with_a_box(source, file) && has_namesake(source, file))
            return true;
    return false;
}

static bool add_lines(Annotations *all, Annotation *annotation, YoloNames names, char *text, Error *error) {
    size_t number = 0;
    for (char *line; (line = text_next_line(&text)) && ++number;) {
        double class;
        GivenBox box;
        if (!read_line(line, names.has_poses, &class, &box))
            continue;
        Label digits = label_number(class);
        box.number = number;
        box.class = names.names                           ? json_string_value(json_object_get(names.names, digits.text))
                    : class >= 0 && class == floor(class) ? digits.text
                                                          : NULL;
        if (!annotations_add(all, annotation, box, error))
            return false;
    }
    return true;
}

static bool read_file(Annotations *all, const SourceFile *file, YoloNames names, Error *error) {
    Source *source = all->labelling.source;
    LabelledFile *picture;
    if (!annotations_find_namesake(all, file, &picture, error))
        return false;
    Annotation *annotation = picture || starts_with_a_box(source, file)
                                 ? annotations_claim(all, file, name_stem(file->name).text, picture)
                                 : NULL;
    Buffer text = {0};
    bool ok = !annotation || (annotations_read_text(source, file, MOST_BOX_FILE_BYTES, &text, error) &&
                              (add_lines(all, annotation, names, text.bytes, error) ||
                               fail_at(error, "%s", source_place(source, file).text)));
    buffer_free(&text);
    return ok;
}

static bool read_all(Annotations *all, Error *error) {
    const Source *source = all->labelling.source;
    YoloNames names = {0};
    bool ok = yolo_read_names(all, &names, error);
    if (ok && !names.names)
        notify(all->labelling.notifier,
               "data: no data.yaml or classes.txt names the classes, so they keep their numbers");
    for (const SourceFile *file = source->files; ok && file < source->files + source->count; file++)
        ok = !is_text(file) || read_file(all, file, names, error);
    json_decref(names.names);
    return ok;
}

const BoxFormat yolo_format = {
    .name = "YOLO", .unit = "line", .in_shares = true, .recognizes = recognizes, .read = read_all};

#include "data/boxes/annotations.h"

#include "base/unicode.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { MOST_NAMED = 20 };

bool annotations_read_text(Source *source, const SourceFile *file, size_t most_bytes, Buffer *text, Error *error) {
    if (!source_read(source, file, text, error))
        return false;
    buffer_add_text(text, "");
    bool ok = text->size <= most_bytes
                  ? unicode_decode(text, error) && unicode_check_unmixed(text, error)
                  : fail(error, ERROR_INPUT, "it is larger than the limit of %s", label_bytes((double)most_bytes).text);
    ok = ok && ((unicode_from_windows(text) && strlen(buffer_text(text)) == text->size) ||
                fail(error, ERROR_INPUT, "it is no text"));
    return (ok && (!text->failed || fail_memory(error))) || fail_at(error, "%s", source_place(source, file).text);
}

bool annotations_mention(Source *source, const SourceFile *file, const char *const *words) {
    Buffer text = {0};
    bool ok = source_read(source, file, &text, &(Error){0}) && unicode_decode(&text, &(Error){0});
    for (; ok && *words; words++)
        ok = memmem(buffer_text(&text), text.size, *words, strlen(*words)) != NULL;
    buffer_free(&text);
    return ok;
}

static const char *last_part(const char *path) {
    const char *name = name_base(path);
    return strrchr(name, '\\') ? strrchr(name, '\\') + 1 : name;
}

/* A path may be that of the labeller's machine, so the name alone comes next. */
bool annotations_find(const Annotations *all, const SourceFile *file, const char *path, LabelledFile **picture,
                      Error *error) {
    LookupHints hints = {.split = split_in_path(file->name), .table = file->name};
    return (lookup_find(&all->lookup, path, hints, picture, error) &&
            (*picture || lookup_find(&all->lookup, last_part(path), hints, picture, error))) ||
           fail_at(error, "%s", source_place(all->labelling.source, file).text);
}

/* Where the picture would lie, without its extension. */
static Path namesake_path(const char *name) {
    static const char *const twins[][2] = {{"labels/", "images/"}, {"annotations/", "JPEGImages/"}};
    Path stem = name_stem(name), folder = path_format("%.*s", (int)(name_base(name) - name), name);
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        const char *at = strcasestr(folder.text, twins[i][0]);
        if (at)
            return path_format("%.*s%s%s%s", (int)(at - folder.text), folder.text, twins[i][1],
                               at + strlen(twins[i][0]), stem.text);
    }
    return path_format("%s%s", folder.text, stem.text);
}

/* Each split may number its pictures anew, so one of another split is another picture. */
bool annotations_find_namesake(const Annotations *all, const SourceFile *file, LabelledFile **picture, Error *error) {
    if (!annotations_find(all, file, namesake_path(file->name).text, picture, error))
        return false;
    SplitKind own = split_in_path(path_format("%.*s", (int)(name_base(file->name) - file->name), file->name).text);
    const char *name = *picture ? (*picture)->file->name : "";
    SplitKind other = split_in_path(path_format("%.*s", (int)(name_base(name) - name), name).text);
    *picture = own != SPLIT_COUNT && other != SPLIT_COUNT && own != other ? NULL : *picture;
    return true;
}

Annotation *annotations_claim(Annotations *all, const SourceFile *file, const char *name, LabelledFile *picture) {
    Annotation *annotation = picture ? annotation_of(all, picture) : NULL;
    if (!annotation && !all->strays++)
        all->first_stray = path_format("\"%.200s\" in %s", name, file->name);
    if (annotation && annotation->file && !all->repeats++)
        all->first_repeat = path_format("%s, by %s and %s", picture->file->name, annotation->file->name, file->name);
    if (!annotation || annotation->file)
        return NULL;
    annotation->file = file;
    return annotation;
}

void annotations_refuse(Annotations *all, const Annotation *annotation, size_t number, const char *cause) {
    const Source *source = all->labelling.source;
    Path line = path_format("%s: %s %zu, for %s: %s", source_place(source, annotation->file).text, all->format->unit,
                            number, name_base(source->files[annotation - all->by_file].name), cause);
    if (!all->bad_boxes)
        all->first_bad = line;
    if (all->bad_boxes++ < MOST_NAMED)
        notify_warning(all->labelling.notifier, WARNING_LEFT_OUT, "a bad box is left out: %s", line.text);
}

/* NULL without memory. */
static const char *keep_class(Annotations *all, const char *class) {
    Buffer clean = {0};
    text_add_printable(&clean, class, strlen(class));
    const char *name = clean.size ? text_trim(clean.bytes) : "";
    if (!json_object_get(all->texts, name) && !clean.failed)
        json_object_set_new(all->texts, name, json_string(name));
    name = json_string_value(json_object_get(all->texts, name));
    buffer_free(&clean);
    return name;
}

bool annotations_add(Annotations *all, Annotation *annotation, GivenBox box, Error *error) {
    const char *cause =
        !isfinite(box.left + box.top + box.right + box.bottom)   ? "a coordinate is missing, or is no number"
        : box.right <= box.left || box.bottom <= box.top         ? "its width or its height is not above 0"
        : !box.class || !box.class[strspn(box.class, " \t\r\n")] ? "it has no class, or one without a name"
                                                                 : NULL;
    all->boxes++;
    if (cause) {
        annotations_refuse(all, annotation, box.number, cause);
        return true;
    }
    if (annotation->boxes.size / sizeof box == MOST_OBJECTS)
        return fail(error, ERROR_INPUT, "%s %zu: a picture may have up to %s boxes", all->format->unit, box.number,
                    label_count(MOST_OBJECTS).text);
    box.class = keep_class(all, box.class);
    buffer_add(&annotation->boxes, &box, sizeof box);
    if (json_object_size(all->texts) > MOST_OBJECT_CLASSES)
        return fail(error, ERROR_INPUT, "%s %zu: there may be up to %s classes of objects", all->format->unit,
                    box.number, label_count(MOST_OBJECT_CLASSES).text);
    return (box.class && !annotation->boxes.failed) || fail_memory(error);
}

bool annotations_split_by_list(Annotations *all, const SourceFile *list, SplitKind split, Error *error) {
    /* VOC's masks have the names of its pictures. */
    const char *folder = strstr(list->name, "ImageSets/") ? "JPEGImages/" : "";
    Buffer text = {0};
    bool ok = annotations_read_text(all->labelling.source, list, MOST_BOX_LIST_BYTES, &text, error);
    for (char *rest = text.bytes, *line; ok && (line = text_next_line(&rest));) {
        LabelledFile *picture = NULL;
        ok = !*(line = text_trim(line)) ||
             annotations_find(all, list, path_format("%s%s", folder, line).text, &picture, error);
        if (ok && picture && picture->split == SPLIT_COUNT)
            picture->split = split;
    }
    buffer_free(&text);
    return ok;
}

char *text_trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

char *text_next_line(char **rest) {
    char *line = *rest;
    if (!line || !*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return line;
}

double text_as_number(const char *text) {
    char *end;
    double number = text_to_number(text, &end);
    return end > text && !*end ? number : NAN;
}

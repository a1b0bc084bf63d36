/* Pascal VOC: an XML file for each picture. */
#include "data/boxes/annotations.h"

#include <math.h>
#include <string.h>

/* Other tools leave XML files too, so more than one is tried. */
enum { MOST_TRIED = 20 };

static bool is_voc(Source *source, const SourceFile *file) {
    return annotations_mention(source, file, (const char *const[]){"<annotation", NULL}) &&
           !annotations_mention(source, file, (const char *const[]){"<annotations", NULL});
}

static bool is_xml(const SourceFile *file) {
    return name_has_extension(file->name, (const char *const[]){".xml", NULL});
}

static bool recognizes(Source *source) {
    for (size_t i = 0, tried = 0; i < source->count && tried < MOST_TRIED; i++)
        if (is_xml(&source->files[i]) && ++tried && is_voc(source, &source->files[i]))
            return true;
    return false;
}

#ifdef NAS_HAS_LIBEXPAT
#include <expat.h>

enum { MOST_DEPTH = 32 };

typedef struct {
    XML_Parser parser;
    const char *fault;
    int depth;
    Buffer path, text; /* of the open elements, as /annotation/size; and in the latest */
    Buffer picture;    /* its name */
    double width, height;
    GivenBox box;
    Buffer boxes, classes; /* the second has a text for each */
    Buffer class;
} Parsing;

static void stop(Parsing *parsing, const char *fault) {
    parsing->fault = fault;
    XML_StopParser(parsing->parser, XML_FALSE);
}

static void open_element(void *context, const char *name, const char **attributes) {
    (void)attributes;
    Parsing *parsing = context;
    if (++parsing->depth > MOST_DEPTH)
        stop(parsing, "its elements lie more than 32 deep");
    buffer_printf(&parsing->path, "/%s", name);
    buffer_drop(&parsing->text, parsing->text.size);
    if (strcmp(buffer_text(&parsing->path), "/annotation/object") == 0) {
        parsing->box = (GivenBox){NAN, NAN, NAN, NAN, .number = XML_GetCurrentLineNumber(parsing->parser)};
        buffer_drop(&parsing->class, parsing->class.size);
    }
}

static void add_text(void *context, const char *text, int size) {
    buffer_add(&((Parsing *)context)->text, text, (size_t)size);
}

/* The parts of an object, such as a person's head, lie deeper and are passed over. */
static void close_element(void *context, const char *name) {
    Parsing *parsing = context;
    const struct {
        const char *path;
        double *number;
    } numbers[] = {{"/annotation/size/width", &parsing->width},
                   {"/annotation/size/height", &parsing->height},
                   {"/annotation/object/bndbox/xmin", &parsing->box.left},
                   {"/annotation/object/bndbox/ymin", &parsing->box.top},
                   {"/annotation/object/bndbox/xmax", &parsing->box.right},
                   {"/annotation/object/bndbox/ymax", &parsing->box.bottom}};
    const char *path = buffer_text(&parsing->path), *text = parsing->text.size ? text_trim(parsing->text.bytes) : "";
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (strcmp(path, numbers[i].path) == 0)
            *numbers[i].number = text_as_number(text);
    if (strcmp(path, "/annotation/filename") == 0)
        buffer_add_text(&parsing->picture, text);
    if (strcmp(path, "/annotation/object/name") == 0 && !parsing->class.size)
        buffer_add_text(&parsing->class, text);
    if (strcmp(path, "/annotation/object") == 0) {
        buffer_add(&parsing->boxes, &parsing->box, sizeof parsing->box);
        buffer_add(&parsing->classes, buffer_text(&parsing->class), parsing->class.size + 1);
    }
    parsing->depth--;
    if (!parsing->path.failed)
        parsing->path.bytes[parsing->path.size -= strlen(name) + 1] = '\0';
    buffer_drop(&parsing->text, parsing->text.size);
}

static void refuse_skipped(void *context, const char *name, int is_parameter) {
    (void)name, (void)is_parameter;
    stop(context, "it has an XML entity, and those are never expanded");
}

static void refuse_entity(void *context, const char *name, int is_parameter, const char *value, int size,
                          const char *base, const char *system, const char *public, const char *notation) {
    (void)value, (void)size, (void)base, (void)system, (void)public, (void)notation;
    refuse_skipped(context, name, is_parameter);
}

/* The text is UTF-8 by now, whatever it declares. */
static bool parse(const Buffer *text, Parsing *parsing, Error *error) {
    XML_Parser parser = parsing->parser = XML_ParserCreate("UTF-8");
    if (!parser)
        return fail_memory(error);
    XML_SetUserData(parser, parsing);
    XML_SetElementHandler(parser, open_element, close_element);
    XML_SetCharacterDataHandler(parser, add_text);
    XML_SetEntityDeclHandler(parser, refuse_entity);
    XML_SetSkippedEntityHandler(parser, refuse_skipped);
    bool ok = XML_Parse(parser, buffer_text(text), (int)text->size, XML_TRUE) == XML_STATUS_OK ||
              fail(error, ERROR_INPUT, "line %lu: %s", (unsigned long)XML_GetCurrentLineNumber(parser),
                   parsing->fault ? parsing->fault : XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    return ok && (!(parsing->path.failed || parsing->text.failed || parsing->boxes.failed || parsing->classes.failed ||
                    parsing->class.failed) ||
                  fail_memory(error));
}

static bool add_boxes(Annotations *all, Annotation *annotation, const Parsing *parsing, Error *error) {
    annotation->width = parsing->width;
    annotation->height = parsing->height;
    const char *class = parsing->classes.bytes;
    for (size_t i = 0; i < parsing->boxes.size / sizeof(GivenBox); i++, class += strlen(class) + 1) {
        GivenBox box = ((const GivenBox *)parsing->boxes.bytes)[i];
        box.class = class;
        if (!annotations_add(all, annotation, box, error))
            return false;
    }
    return true;
}

static bool read_file(Annotations *all, const SourceFile *file, bool of_namesake, Error *error) {
    Source *source = all->labelling.source;
    LabelledFile *picture;
    if (!annotations_find_namesake(all, file, &picture, error))
        return false;
    if (of_namesake ? !picture : picture || !is_voc(source, file))
        return true;
    Buffer text = {0};
    Parsing parsing = {0};
    Path place = source_place(source, file);
    bool ok = annotations_read_text(source, file, MOST_BOX_FILE_BYTES, &text, error) &&
              (parse(&text, &parsing, error) || fail_at(error, "%s", place.text)) &&
              (picture || annotations_find(all, file, buffer_text(&parsing.picture), &picture, error));
    Annotation *annotation = ok ? annotations_claim(all, file, buffer_text(&parsing.picture), picture) : NULL;
    ok = ok && (!annotation || add_boxes(all, annotation, &parsing, error) || fail_at(error, "%s", place.text));
    Buffer *buffers[] = {&text,          &parsing.path,    &parsing.text, &parsing.picture,
                         &parsing.boxes, &parsing.classes, &parsing.class};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    return ok;
}
#else
static bool read_file(Annotations *all, const SourceFile *file, bool of_namesake, Error *error) {
    (void)of_namesake;
    return fail(error, ERROR_INPUT, "%s: boxes in Pascal VOC, and this build was made without expat",
                source_place(all->labelling.source, file).text);
}
#endif

/* Files get renamed with their pictures, so the names within them come second. */
static bool read_all(Annotations *all, Error *error) {
    const Source *source = all->labelling.source;
    for (int round = 0; round < 2; round++)
        for (const SourceFile *file = source->files; file < source->files + source->count; file++)
            if (is_xml(file) && !read_file(all, file, !round, error))
                return false;
    return true;
}

const BoxFormat voc_format = {.name = "Pascal VOC", .unit = "line", .recognizes = recognizes, .read = read_all};

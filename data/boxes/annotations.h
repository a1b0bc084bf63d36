/* The boxes that labelling tools have saved for a source's pictures, and what the readers of their formats share. */
#pragma once

#include "data/labelled/lookup.h"

/* As its file has it. */
typedef struct {
    double left, top, right, bottom; /* NaN for what is no number */
    const char *class;
    size_t number; /* by which its file counts it: see BoxFormat */
} GivenBox;

/* Of one picture. */
typedef struct {
    const SourceFile *file; /* that labels it, or NULL */
    Buffer boxes;           /* GivenBox */
    double width, height;   /* that this file states, or 0 */
} Annotation;

typedef struct Annotations Annotations;

typedef struct {
    const char *name;
    const char *unit;        /* of a box's number: "line" */
    bool in_shares;          /* of the picture, and not in pixels */
    bool lists_all_pictures; /* so one that it does not name has not been labelled */
    bool (*recognizes)(Source *source);
    bool (*read)(Annotations *all, Error *error);
} BoxFormat;

extern const BoxFormat coco_format, studio_format, voc_format, yolo_format;

struct Annotations {
    const BoxFormat *format;
    Labelling labelling; /* of all pictures. A format sets the splits that it knows */
    Lookup lookup;
    Annotation *by_file; /* at the place of a picture's file in the source */
    json_t *texts;       /* which the boxes borrow */
    size_t boxes, bad_boxes, strays, repeats;
    Path first_bad, first_stray, first_repeat;
};

enum { MOST_BOX_FILE_BYTES = 16 << 20, MOST_BOX_LIST_BYTES = 256 << 20 };

/* Fills an empty buffer with the file's text in UTF-8. The error names the file. */
bool annotations_read_text(Source *source, const SourceFile *file, size_t most_bytes, Buffer *text, Error *error);
/* Whether it can be read, and has all these words, of which the last is NULL. */
bool annotations_mention(Source *source, const SourceFile *file, const char *const *words);

static inline Annotation *annotation_of(const Annotations *all, const LabelledFile *picture) {
    return &all->by_file[picture->file - all->labelling.source->files];
}

/* The picture that a file means by a path or a name; NULL if there is none. It fails if two fit. */
bool annotations_find(const Annotations *all, const SourceFile *file, const char *path, LabelledFile **picture,
                      Error *error);
/* The same for a file that is named after its picture. */
bool annotations_find_namesake(const Annotations *all, const SourceFile *file, LabelledFile **picture, Error *error);
/* Where this file's boxes for the picture go. NULL, which is noted, if the picture of this name is NULL or has its
 * boxes already. */
Annotation *annotations_claim(Annotations *all, const SourceFile *file, const char *name, LabelledFile *picture);
/* Copies the class. Fails past the limit for a picture. */
bool annotations_add(Annotations *all, Annotation *annotation, GivenBox box, Error *error);
/* Names a box that is left out. */
void annotations_refuse(Annotations *all, const Annotation *annotation, size_t number, const char *cause);
/* Gives this split to the pictures that have none, among those that a file names on its lines. */
bool annotations_split_by_list(Annotations *all, const SourceFile *list, SplitKind split, Error *error);

/* Takes the blanks off both ends, in place. */
char *text_trim(char *text);
/* Ends the next line of a text, and moves on. NULL after the last. */
char *text_next_line(char **rest);
/* NaN unless all of the text is a number. */
double text_as_number(const char *text);

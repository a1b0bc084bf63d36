/* Data where an example is a file, such as a picture: finds the files, and the label and split of each. Those come
 * from class folders, from a table that lists the files, or from a pattern on their paths. */
#pragma once

#include "data/reader.h"
#include "data/sources/decoding.h"

typedef struct {
    const char *singular, *plural; /* for messages: "picture" */
    const char *const *extensions; /* ends with NULL */
    FileFilter *matches;
    FileFilter *belongs; /* optional: other files that its reader uses */
    bool are_tables;     /* so that a list of them has to be marked as FILE_LIST */
} FileKind;

typedef struct {
    const SourceFile *file;
    SplitKind split;
    char *label;
    uint64_t group;
    const SourceFile *list; /* the table that gives the label, on this line; or NULL */
    size_t line;
    size_t start; /* of a window within the file */
} LabelledFile;

/* Starts zeroed. */
typedef struct {
    LabelledFile *items;
    size_t count;
    bool numeric_labels, decimal_comma; /* as in a Collection */
    bool has_groups;
} LabelledFiles;

/* The reading of one source's files of one kind. */
typedef struct {
    Source *source;
    const FileKind *kind;
    const DataOptions *options;
    const Notifier *notifier;
    LabelledFiles *files;
} Labelling;

/* For a Reader. A few such files beside a table are illustrations. */
bool labelled_recognizes(const Source *source, const FileKind *kind);
/* Fills `files`, ordered by split, then label, then name. Free them whatever this returns. */
bool labelled_find(const Labelling *labelling, Error *error);
/* Decodes every file. It names and drops those that are broken, and fails if they are more than 1%. */
bool labelled_decode(const Labelling *labelling, FileDecoder *decode, void *context, Error *error);
/* Takes a file's label away. `labelled_compact` then removes all that have none. */
void labelled_drop(LabelledFile *item);
void labelled_compact(LabelledFiles *files);
/* Follows data.group, if that is a pattern. */
bool labelled_group(const Labelling *labelling, Error *error);
/* Gives the collection its labels, groups and sizes of splits, with an example for each file. */
bool labelled_collect(const LabelledFiles *files, Collection *collection, Error *error);
/* Whether the files' labels are values, by data.task or else by their looks. */
bool labelled_are_values(const Labelling *labelling);
/* Where its label stands, for messages. */
Path labelled_place(const LabelledFile *item);
void labelled_free(LabelledFiles *files);

/* For the ways of labelling. Each starts with all files of the kind, by name, without a label or a split. */

/* Fills `files` in that way. */
bool labelled_gather(const Labelling *labelling, Error *error);
/* By the pattern in data.label. */
bool labelled_by_pattern(const Labelling *labelling, Error *error);
/* How many files the folders would label; 0 if they give no classes. */
size_t labelled_count_in_class_folders(const Labelling *labelling);
/* Drops the validation or test split, with a warning that ends in `reason`. */
void labelling_leave_out(const Labelling *labelling, SplitKind split, const char *reason);
/* Removes the files without a label. `what` follows their number in the warning: "lie in no class folder". */
void labelling_remove_unlabelled(const Labelling *labelling, const char *what);

/* A split's folder is the first on a file's path that is named like one, below the folders that all files share. The
 * classes are where the paths of the training files part: below that folder, or else above it. */
#include "data/labelled/folders.h"

#include "base/hash.h"
#include "base/set.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Where a file's folders stand in its name. */
typedef struct {
    const char *split_folder; /* NULL for none */
    const char *classes;      /* from here on, one of them is its class */
} Position;

typedef struct {
    const Labelling *labelling;
    LabelledFile *items;
    Position *positions;
    size_t count, root_length;
    size_t sizes[SPLIT_COUNT + 1]; /* the last counts the files outside the splits' folders */
    json_t *classes;               /* of the training files: maps each, as it is and in small letters, to itself */
    size_t class_count;
} Tree;

/* What follows the first folder of a path; NULL if it has none. */
static const char *below(const char *path) {
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

/* Of the folders that two paths start with, up to `most` bytes. */
static size_t shared_length(const char *a, const char *b, size_t most) {
    size_t shared = 0;
    for (size_t i = 0; i < most && a[i] && a[i] == b[i]; i++)
        shared = a[i] == '/' ? i + 1 : shared;
    return shared;
}

static size_t root_length(const LabelledFiles *files) {
    return shared_length(files->items[0].file->name, files->items[files->count - 1].file->name, SIZE_MAX);
}

static const char *find_split_folder(const char *path, SplitKind *split) {
    for (*split = SPLIT_COUNT; below(path); path = below(path))
        if ((*split = split_in_name(path, strcspn(path, "/"))) != SPLIT_COUNT)
            return path;
    return NULL;
}

/* One class may be called "train" or "test tube", but hardly two that hold most of the files. */
static bool are_mostly_split(const size_t sizes[SPLIT_COUNT + 1]) {
    size_t held_out = sizes[SPLIT_VALIDATION] + sizes[SPLIT_TEST];
    return sizes[SPLIT_TRAIN] && held_out && sizes[SPLIT_TRAIN] + held_out > sizes[SPLIT_COUNT];
}

void folders_assign_splits(LabelledFiles *files) {
    size_t sizes[SPLIT_COUNT + 1] = {0}, root = files->count ? root_length(files) : 0;
    for (LabelledFile *item = files->items; item < files->items + files->count; item++) {
        find_split_folder(item->file->name + root, &item->split);
        sizes[item->split]++;
    }
    for (size_t i = 0; !are_mostly_split(sizes) && i < files->count; i++)
        files->items[i].split = SPLIT_TRAIN;
}

typedef enum { WITHOUT_SPLITS, CLASSES_BELOW_SPLITS, CLASSES_ABOVE_SPLITS } Arrangement;

static void arrange(Tree *tree, Arrangement arrangement) {
    for (size_t i = 0; i < tree->count; i++) {
        LabelledFile *item = &tree->items[i];
        const char *path = item->file->name + tree->root_length, *split_folder = find_split_folder(path, &item->split);
        bool is_below = split_folder && arrangement == CLASSES_BELOW_SPLITS;
        tree->positions[i] = (Position){.split_folder = split_folder,
                                        .classes = is_below ? split_folder + strcspn(split_folder, "/") + 1 : path};
        /* Beside a folder of test files, the rest is for training. */
        if (arrangement == WITHOUT_SPLITS || (!split_folder && !tree->sizes[SPLIT_TRAIN]))
            item->split = SPLIT_TRAIN;
        if (arrangement == CLASSES_ABOVE_SPLITS && split_folder == path)
            item->split = SPLIT_COUNT;
    }
}

/* Enters the folders that all of a split's files share, as in train/images/CLASS. */
static void enter_shared_folders(Tree *tree, SplitKind split) {
    const char *first = NULL;
    size_t shared = SIZE_MAX;
    for (size_t i = 0; i < tree->count; i++) {
        const char *path = tree->positions[i].classes;
        if (tree->items[i].split == split && below(path))
            shared = shared_length(first = first ? first : path, path, shared);
    }
    for (size_t i = 0; i < tree->count; i++)
        if (tree->items[i].split == split && below(tree->positions[i].classes))
            tree->positions[i].classes += shared;
}

typedef struct {
    char text[NAME_MAX + 1];
} FolderName;

static FolderName first_folder(const char *path) {
    FolderName name = {{0}};
    memcpy(name.text, path, strnlen(path, strcspn(path, "/") < NAME_MAX ? strcspn(path, "/") : NAME_MAX));
    return name;
}

static FolderName in_small_letters(FolderName name) {
    for (char *at = name.text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return name;
}

static bool find_training_classes(Tree *tree, Error *error) {
    enter_shared_folders(tree, SPLIT_TRAIN);
    json_object_clear(tree->classes);
    tree->class_count = 0;
    for (size_t i = 0; i < tree->count; i++) {
        if (tree->items[i].split != SPLIT_TRAIN || !below(tree->positions[i].classes))
            continue;
        FolderName name = first_folder(tree->positions[i].classes), small = in_small_letters(name);
        const char *known = json_string_value(json_object_get(tree->classes, name.text));
        if (known && strcmp(known, name.text) == 0)
            continue;
        tree->class_count++;
        json_auto_t *spelling = json_string_nocheck(name.text);
        if (json_object_set_nocheck(tree->classes, name.text, spelling) != 0 ||
            (!json_object_get(tree->classes, small.text) &&
             json_object_set_nocheck(tree->classes, small.text, spelling) != 0))
            return fail_memory(error);
    }
    return true;
}

/* The first folder of the path that is a class of the training files, as they spell it; or NULL. */
static const char *known_class(const Tree *tree, const char *path, size_t *depth) {
    for (*depth = 0; below(path); path = below(path), ++*depth) {
        FolderName name = first_folder(path);
        const json_t *found = json_object_get(tree->classes, name.text);
        if (found || (found = json_object_get(tree->classes, in_small_letters(name).text)))
            return json_string_value(found);
    }
    return NULL;
}

/* Whether a file of the split lies in a class that training has, and how deep that is. */
static bool shares_a_class(const Tree *tree, SplitKind split, size_t *depth) {
    for (size_t i = 0; i < tree->count; i++)
        if (tree->items[i].split == split && known_class(tree, tree->positions[i].classes, depth))
            return true;
    *depth = 0;
    return false;
}

static bool has_one_training_folder(const Tree *tree) {
    const char *first = NULL;
    for (size_t i = 0; i < tree->count; i++) {
        const char *folder = tree->positions[i].split_folder;
        if (tree->items[i].split != SPLIT_TRAIN)
            continue;
        first = first ? first : folder;
        if (!folder || strncmp(first, folder, strcspn(first, "/") + 1) != 0)
            return false;
    }
    return true;
}

static bool fits(const Tree *tree, Arrangement arrangement) {
    size_t depth;
    bool shared = shares_a_class(tree, SPLIT_VALIDATION, &depth) || shares_a_class(tree, SPLIT_TEST, &depth);
    switch (arrangement) {
    case CLASSES_BELOW_SPLITS:
        return shared || are_mostly_split(tree->sizes) ||
               (2 * tree->sizes[SPLIT_TRAIN] > tree->count && has_one_training_folder(tree));
    case CLASSES_ABOVE_SPLITS:
        return shared && are_mostly_split(tree->sizes);
    case WITHOUT_SPLITS:
        return !are_mostly_split(tree->sizes);
    }
    return false;
}

static bool choose_arrangement(Tree *tree, Error *error) {
    for (size_t i = 0; i < tree->count; i++) {
        SplitKind split;
        find_split_folder(tree->items[i].file->name + tree->root_length, &split);
        tree->sizes[split]++;
    }
    static const Arrangement choices[] = {CLASSES_BELOW_SPLITS, CLASSES_ABOVE_SPLITS, WITHOUT_SPLITS};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        arrange(tree, choices[i]);
        if (!find_training_classes(tree, error))
            return false;
        if (tree->class_count > 1 && fits(tree, choices[i]))
            return true;
    }
    return fail(
        error, ERROR_INPUT,
        "%s: %s, so there is a single class. Put them in a folder for each class, list them with their labels in "
        "a CSV file, or set data.label to a pattern that picks the label from a file's name",
        tree->labelling->source->path.text,
        path_format(are_mostly_split(tree->sizes) ? "the %s lie in folders of splits, but not of classes"
                                                  : "all %s lie in one folder",
                    tree->labelling->kind->plural)
            .text);
}

/* A class that training lacks lies as deep as those that it has. Returns how many files got a label, or -1. */
static int64_t label_split(Tree *tree, SplitKind split) {
    size_t usual_depth, depth;
    if (!shares_a_class(tree, split, &usual_depth))
        enter_shared_folders(tree, split);
    int64_t labelled = 0;
    for (size_t i = 0; i < tree->count; i++) {
        if (tree->items[i].split != split)
            continue;
        const char *path = tree->positions[i].classes, *known = known_class(tree, path, &depth);
        for (depth = 0; !known && depth < usual_depth && below(path); depth++)
            path = below(path);
        if (!known && !below(path))
            continue;
        if (!(tree->items[i].label = known ? strdup(known) : strndup(path, strcspn(path, "/"))))
            return -1;
        labelled++;
    }
    return labelled;
}

static void add_folders_above(HashSet *folders, const char *name) {
    for (const char *at = below(name); at; at = below(at))
        set_add(folders, hash_bytes(0, name, (size_t)(at - name)));
}

/* Of the folders beside the classes' own. */
static void warn_of_empty_classes(const Tree *tree) {
    HashSet parents = {0}, filled = {0};
    for (size_t i = 0; i < tree->count; i++) {
        const char *name = tree->items[i].file->name, *class = tree->positions[i].classes;
        if (tree->items[i].split == SPLIT_TRAIN && tree->items[i].label)
            set_add(&parents, hash_bytes(0, name, (size_t)(class - name)));
        add_folders_above(&filled, name);
    }
    const Source *source = tree->labelling->source;
    FileFilter *belongs = tree->labelling->kind->belongs;
    for (size_t i = 0; belongs && i < source->count; i++)
        if (belongs(source, &source->files[i]))
            add_folders_above(&filled, source->files[i].name);
    for (const SourceFile *file = source->files; file < source->files + source->count; file++) {
        if (*name_base(file->name) || set_has(&filled, hash_text(0, file->name)))
            continue;
        const char *slash = memrchr(file->name, '/', strlen(file->name) - 1);
        if (set_has(&parents, hash_bytes(0, file->name, slash ? (size_t)(slash + 1 - file->name) : 0)))
            notify_warning(tree->labelling->notifier, WARNING_LEFT_OUT, "the class folder %s has no %s",
                           source_place(source, file).text, tree->labelling->kind->plural);
    }
    set_free(&parents);
    set_free(&filled);
}

static bool label_splits(Tree *tree, Error *error) {
    int64_t labelled[SPLIT_COUNT];
    for (SplitKind split = 0; split < SPLIT_COUNT; split++)
        if ((labelled[split] = label_split(tree, split)) < 0)
            return fail_memory(error);
    warn_of_empty_classes(tree);
    for (SplitKind split = SPLIT_VALIDATION; split < SPLIT_COUNT; split++)
        if (!labelled[split])
            labelling_leave_out(tree->labelling, split, "they are not sorted into class folders");
    labelling_remove_unlabelled(tree->labelling, "lie in no class folder");
    return true;
}

bool folders_label(const Labelling *labelling, Error *error) {
    LabelledFiles *files = labelling->files;
    Tree tree = {.labelling = labelling,
                 .items = files->items,
                 .count = files->count,
                 .positions = calloc(files->count, sizeof(Position)),
                 .root_length = root_length(files),
                 .classes = json_object()};
    bool ok = tree.positions && tree.classes ? choose_arrangement(&tree, error) && label_splits(&tree, error)
                                             : fail_memory(error);
    free(tree.positions);
    json_decref(tree.classes);
    return ok;
}

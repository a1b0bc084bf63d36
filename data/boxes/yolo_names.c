#include "data/boxes/yolo_names.h"

#include <string.h>
#include <strings.h>

enum { MOST_YAML_BYTES = 256 << 10 };

bool yolo_is_yaml(const char *name) {
    return name_has_extension(name, (const char *const[]){".yaml", ".yml", NULL});
}

#ifdef NAS_HAS_LIBYAML
#include <yaml.h>

/* Gives those pictures the split that lie below a folder, or that a file lists. Returns whether there are any. */
static bool split_at(Annotations *all, const char *path, SplitKind split, bool *ok, Error *error) {
    const Source *source = all->labelling.source;
    const LabelledFiles *files = all->labelling.files;
    size_t length = strlen(path);
    bool found = false;
    for (LabelledFile *item = files->items; item < files->items + files->count; item++)
        if (strncmp(item->file->name, path, length) == 0 && item->file->name[length] == '/') {
            item->split = item->split == SPLIT_COUNT ? split : item->split;
            found = true;
        }
    for (const SourceFile *file = source->files; !found && file < source->files + source->count; file++)
        if ((found = strcmp(file->name, path) == 0))
            *ok = annotations_split_by_list(all, file, split, error);
    return found;
}

/* A path may be that of another machine, or start with "../" by habit. So ever shorter ends of it are tried. */
static bool apply_path(Annotations *all, const SourceFile *yaml, const char *given, SplitKind split, Error *error) {
    Path path = path_format("%s", given);
    for (char *slash; (slash = strchr(path.text, '\\'));)
        *slash = '/';
    for (char *end = path.text + strlen(path.text); end > path.text && end[-1] == '/';)
        *--end = '\0';
    bool ok = true;
    for (const char *end = path.text; end && *end; end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL)
        if (split_at(all, path_format("%.*s%s", (int)(name_base(yaml->name) - yaml->name), yaml->name, end).text, split,
                     &ok, error) ||
            split_at(all, end, split, &ok, error))
            break;
    return ok;
}

static const char *text_of(yaml_document_t *document, int index) {
    const yaml_node_t *node = yaml_document_get_node(document, index);
    return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

/* A list, or numbers with their names. */
static json_t *names_of(yaml_document_t *document, const yaml_node_t *node) {
    json_t *names = json_object();
    if (node->type == YAML_SEQUENCE_NODE)
        for (const yaml_node_item_t *item = node->data.sequence.items.start; item < node->data.sequence.items.top;
             item++)
            json_object_set_new(names, label_number((double)(item - node->data.sequence.items.start)).text,
                                json_from_text(path_format("%s", text_of(document, *item)).text));
    if (node->type == YAML_MAPPING_NODE)
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top; pair++)
            json_object_set_new(names, label_number(text_as_number(text_of(document, pair->key))).text,
                                json_from_text(path_format("%s", text_of(document, pair->value)).text));
    return names;
}

static int value_at(yaml_document_t *document, const char *key) {
    const yaml_node_t *root = yaml_document_get_root_node(document);
    if (root && root->type == YAML_MAPPING_NODE)
        for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start; pair < root->data.mapping.pairs.top; pair++)
            if (strcmp(text_of(document, pair->key), key) == 0)
                return pair->value;
    return 0;
}

/* Training comes first, so pictures that are named for two splits are not held out. */
static bool take_document(Annotations *all, const SourceFile *file, yaml_document_t *document, YoloNames *found,
                          Error *error) {
    static const char *const keys[SPLIT_COUNT] = {"train", "val", "test"};
    const yaml_node_t *names = yaml_document_get_node(document, value_at(document, "names"));
    if (!names)
        return true;
    found->names = names_of(document, names);
    found->has_poses = value_at(document, "kpt_shape");
    bool ok = json_object_size(found->names) || fail(error, ERROR_INPUT, "names: expected a list of the classes");
    for (SplitKind split = 0; ok && split < SPLIT_COUNT; split++) {
        int value = value_at(document, keys[split]);
        const yaml_node_t *node = yaml_document_get_node(document, value);
        bool is_list = node && node->type == YAML_SEQUENCE_NODE;
        for (const int *item = is_list ? node->data.sequence.items.start : &value;
             ok && item < (is_list ? node->data.sequence.items.top : &value + 1); item++)
            ok = apply_path(all, file, text_of(document, *item), split, error);
    }
    return ok;
}

static bool read_yaml(Annotations *all, const SourceFile *file, const Buffer *text, YoloNames *found, Error *error) {
    yaml_parser_t parser;
    yaml_document_t document;
    if (!yaml_parser_initialize(&parser))
        return fail_memory(error);
    yaml_parser_set_input_string(&parser, (const unsigned char *)buffer_text(text), text->size);
    bool ok = yaml_parser_load(&parser, &document);
    if (ok) {
        ok = take_document(all, file, &document, found, error);
        yaml_document_delete(&document);
    } else {
        error_set(error, ERROR_INPUT, "line %zu: %s", parser.problem_mark.line + 1,
                  parser.problem ? parser.problem : "out of memory");
    }
    yaml_parser_delete(&parser);
    return ok;
}
#else
static bool read_yaml(Annotations *all, const SourceFile *file, const Buffer *text, YoloNames *found, Error *error) {
    (void)all, (void)file, (void)text, (void)found;
    return fail(error, ERROR_INPUT, "this build was made without libyaml");
}
#endif

static void read_lines(char *text, YoloNames *found) {
    found->names = json_object();
    size_t number = 0;
    for (char *line; number <= UINT16_MAX && (line = text_next_line(&text)); number++)
        json_object_set_new(found->names, label_number((double)number).text, json_from_text(line));
}

/* The lower comes first; 0 for a file that names no classes. */
static int rank_of(Source *source, const SourceFile *file) {
    const char *name = name_base(file->name);
    if (yolo_is_yaml(name))
        return strcasecmp(name, "data.yaml") == 0                                        ? 1
               : annotations_mention(source, file, (const char *const[]){"names", NULL}) ? 2
                                                                                         : 0;
    return strcasecmp(name, "classes.txt") == 0 || name_has_extension(name, (const char *const[]){".names", NULL}) ? 3
                                                                                                                   : 0;
}

bool yolo_read_names(Annotations *all, YoloNames *found, Error *error) {
    Source *source = all->labelling.source;
    bool ok = true;
    for (int rank = 1; rank <= 3; rank++)
        for (const SourceFile *file = source->files; ok && !found->names && file < source->files + source->count;
             file++) {
            if (rank_of(source, file) != rank)
                continue;
            Buffer text = {0};
            ok = annotations_read_text(source, file, MOST_YAML_BYTES, &text, error);
            if (ok && yolo_is_yaml(file->name))
                ok = read_yaml(all, file, &text, found, error) || fail_at(error, "%s", source_place(source, file).text);
            else if (ok)
                read_lines(text.bytes, found);
            buffer_free(&text);
        }
    return ok;
}

#include "data/labelled/dotted.h"

#include "base/hash.h"
#include "base/set.h"

#include <string.h>

bool dotted_names_give_classes(const LabelledFiles *files, bool as_hashes) {
    HashSet labels = {0}, recurring = {0}, ids = {0};
    size_t hashes = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < files->count; i++) {
        Path stem = name_stem(files->items[i].file->name);
        size_t length = strcspn(stem.text, ".");
        const char *id = stem.text + length + (stem.text[length] != '\0');
        uint64_t label = hash_bytes(0, stem.text, length);
        hashes += strspn(id, "0123456789") < strcspn(id, ".") &&
                  !strpbrk(path_format("%.*s", (int)strcspn(id, "."), id).text, "-_ :");
        ok = length && *id && split_in_name(stem.text, length) == SPLIT_COUNT &&
             set_add(set_has(&labels, label) ? &recurring : &labels, label) && set_add(&ids, hash_text(0, id));
    }
    ok = ok && labels.count > 1 && recurring.count == labels.count &&
         (!as_hashes || (ids.count == files->count && 2 * hashes > files->count));
    set_free(&labels);
    set_free(&recurring);
    set_free(&ids);
    return ok;
}

bool dotted_label(const Labelling *labelling, Error *error) {
    DataOptions options = {.label = "^([^.]+)"};
    Labelling by_pattern = *labelling;
    by_pattern.options = &options;
    return labelled_by_pattern(&by_pattern, error);
}

#include "data/group_names.h"

#include "data/labelled/pattern.h"
#include "data/origins.h"
#include "data/splits/links.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_GROUPS = 2000, LEAST_MEAN_SIZE = 3 };

void group_names_add(GroupNames *names, const char *name) {
    if (json_object_size(names->index) > MOST_GROUPS)
        return;
    names->index = names->index ? names->index : json_object();
    if (!json_object_get(names->index, name)) {
        json_int_t number = (json_int_t)json_object_size(names->index);
        names->texts.failed |= json_object_set_new_nocheck(names->index, name, json_integer(number)) != 0;
        buffer_add(&names->texts, name, strlen(name) + 1);
    }
    buffer_add(&names->numbers, &(uint32_t){(uint32_t)json_get_integer(names->index, name)}, sizeof(uint32_t));
}

static void name_by_pattern(GroupNames *names, const char *text, const Dataset *examples) {
    Pattern pattern;
    Error ignored;
    if (!examples->are_files || !looks_like_pattern(text) || !pattern_compile(&pattern, "", text, &ignored))
        return;
    for (size_t row = 0; row < examples->count; row++) {
        Match match;
        const char *file = dataset_file(examples, row);
        bool matches = pattern_match(&pattern, file, &match, &ignored);
        group_names_add(names, matches ? path_format("%.*s", (int)match.length, match.text).text : file);
    }
    pattern_free(&pattern);
}

static void name_by_firsts(GroupNames *names, const uint64_t *keys, const Dataset *examples) {
    uint32_t *firsts = first_occurrences(keys, examples->count);
    for (size_t row = 0; firsts && row < examples->count && json_object_size(names->index) <= MOST_GROUPS; row++)
        group_names_add(names, path_format("with %s", dataset_origin(examples, firsts[row]).text).text);
    free(firsts);
}

bool group_names_settle(GroupNames *names, const DataOptions *options, const Partition *partition, bool are_windows,
                        Dataset *examples, Error *error) {
    if (!names->index && options->group)
        name_by_pattern(names, options->group, examples);
    if (!names->index && are_windows && !options->group)
        for (size_t row = 0; row < examples->count; row++)
            group_names_add(names, dataset_file(examples, row));
    const uint64_t *keys = options->group                         ? examples->groups
                           : partition->manner == SPLIT_BY_GROUPS ? partition->groups
                                                                  : NULL;
    if (!names->index && keys)
        name_by_firsts(names, keys, examples);
    size_t groups = json_object_size(names->index);
    if (names->numbers.size == examples->count * sizeof(uint32_t) && groups * LEAST_MEAN_SIZE <= examples->count) {
        examples->group_numbers = (const uint32_t *)names->numbers.bytes;
        examples->group_names = names->texts.bytes;
        examples->group_name_bytes = names->texts.size;
    }
    return !(names->numbers.failed || names->texts.failed) || fail_memory(error);
}

void group_names_free(GroupNames *names) {
    json_decref(names->index);
    buffer_free(&names->numbers);
    buffer_free(&names->texts);
    *names = (GroupNames){0};
}

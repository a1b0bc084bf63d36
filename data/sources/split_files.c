/* Which files make which split, where a split is one file. */
#include "data/sources/source.h"

#include <string.h>

/* What all names start with tells no file from another, as in blood_test_train.csv and blood_test_val.csv. */
static size_t shared_words_length(const char *first, const char *last) {
    size_t shared = 0;
    for (size_t i = 0; first[i] && first[i] == last[i]; i++)
        shared = strchr("/_-. ", first[i]) ? i + 1 : shared;
    return shared;
}

bool source_find_splits(const Source *source, FileFilter *is_candidate, const SourceFile *files[SPLIT_COUNT],
                        const char *plural, Error *error) {
    const SourceFile *first = NULL, *last = NULL;
    for (size_t i = 0; i < source->count; i++)
        if (is_candidate(source, &source->files[i])) {
            last = &source->files[i];
            first = first ? first : last;
        }
    if (!first)
        return fail(error, ERROR_INPUT, "%s holds no %s", source->path.text, plural);
    /* The last of each is for the files whose names have no split. */
    const SourceFile *found[SPLIT_COUNT + 1] = {0};
    size_t counts[SPLIT_COUNT + 1] = {0}, count = 0, shared = shared_words_length(first->name, last->name);
    for (const SourceFile *file = first; file <= last; file++) {
        if (!is_candidate(source, file))
            continue;
        SplitKind split = first == last ? SPLIT_TRAIN : split_in_path(file->name + shared);
        found[split] = file;
        counts[split]++;
        count++;
    }
    SplitKind trained = counts[SPLIT_TRAIN] ? SPLIT_TRAIN : SPLIT_COUNT;
    files[SPLIT_TRAIN] = found[trained];
    files[SPLIT_VALIDATION] = found[SPLIT_VALIDATION];
    files[SPLIT_TEST] = found[SPLIT_TEST];
    return (counts[trained] == 1 && counts[SPLIT_VALIDATION] <= 1 && counts[SPLIT_TEST] <= 1) ||
           fail(error, ERROR_INPUT, "%s holds %zu %s; name one of them, or call them train, val and test",
                source->path.text, count, plural);
}

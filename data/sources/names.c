#include "data/sources/names.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

const char *name_base(const char *name) {
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

/* The length of the one among `endings` that the first `length` bytes end with, or 0. */
static size_t ending_length(const char *name, size_t length, const char *const *endings) {
    for (; *endings; endings++)
        if (length > strlen(*endings) && strncasecmp(name + length - strlen(*endings), *endings, strlen(*endings)) == 0)
            return strlen(*endings);
    return 0;
}

Path name_stem(const char *name) {
    const char *base = name_base(name), *end = base + strlen(base) - name_compression_length(base),
               *dot = memrchr(base, '.', (size_t)(end - base));
    return path_format("%.*s", (int)((dot ? dot : end) - base), base);
}

size_t name_compression_length(const char *name) {
    static const char *const extensions[] = {".gz",   ".bz2", ".xz",  ".zst", ".zstd", ".lz4", ".lz",
                                             ".lzma", ".lzo", ".lrz", ".grz", ".Z",    ".uu",  NULL};
    return ending_length(name, strlen(name), extensions);
}

bool name_has_extension(const char *name, const char *const *extensions) {
    return ending_length(name, strlen(name) - name_compression_length(name), extensions) > 0;
}

bool name_is_archive(const char *name) {
    static const char *const extensions[] = {".npz",  ".zip", ".7z",  ".tar",  ".tgz", ".tbz",
                                             ".tbz2", ".txz", ".tlz", ".tzst", NULL};
    return name_has_extension(name, extensions);
}

static bool is_among(const char *word, size_t length, const char *const *words) {
    for (; *words; words++)
        if (strlen(*words) == length && strncasecmp(*words, word, length) == 0)
            return true;
    return false;
}

static SplitKind split_named_plainly(const char *name, size_t length) {
    static const char *const names[SPLIT_COUNT][4] = {[SPLIT_TRAIN] = {"train", "training"},
                                                      [SPLIT_VALIDATION] = {"val", "valid", "validation"},
                                                      [SPLIT_TEST] = {"test", "testing"}};
    SplitKind split = 0;
    while (split < SPLIT_COUNT && !is_among(name, length, names[split]))
        split++;
    return split;
}

static SplitKind split_of_word(const char *word, size_t length) {
    static const char *const synonyms[SPLIT_COUNT][6] = {
        [SPLIT_TRAIN] = {"trn", "trainval"},
        [SPLIT_VALIDATION] = {"validate", "validating", "dev", "development", "eval"},
        [SPLIT_TEST] = {"tst", "t10k", "holdout", "evaluation"}};
    static const char *const joined[] = {"dataset", "set", "sets", "data", "images", "imgs", "files", "split", NULL};
    length -= ending_length(word, length, joined);
    for (SplitKind split = 0; split < SPLIT_COUNT; split++)
        if (is_among(word, length, synonyms[split]))
            return split;
    return split_named_plainly(word, length);
}

/* A word is a run of letters that ends before a capital that follows a small letter. MNIST's "t10k" is one too. */
static size_t word_length(const char *text, size_t most) {
    if (most >= 4 && strncasecmp(text, "t10k", 4) == 0)
        return 4;
    const unsigned char *at = (const unsigned char *)text;
    size_t length = 0;
    while (length < most && (isalpha(at[length]) || at[length] > 127) &&
           !(length && isupper(at[length]) && islower(at[length - 1])))
        length++;
    return length;
}

void name_remove_words(char *name, const char *const *words, Buffer *removed) {
    char *out = name;
    for (size_t left = strlen(name), size; left; name += size, left -= size) {
        size = word_length(name, left);
        bool is_kept = !size || !is_among(name, size, words);
        size += !size;
        if (is_kept)
            out = (char *)memmove(out, name, size) + size;
        else if (removed)
            buffer_add(removed, name, size);
    }
    *out = '\0';
}

SplitKind split_in_name(const char *name, size_t length) {
    SplitKind found = SPLIT_COUNT;
    for (size_t at = 0, size; at < length; at += size ? size : 1) {
        size = word_length(name + at, length - at);
        SplitKind split = size ? split_of_word(name + at, size) : SPLIT_COUNT;
        if (split == SPLIT_COUNT || split == found)
            continue;
        if (found == SPLIT_COUNT)
            found = split;
        else if (found != SPLIT_TRAIN || split != SPLIT_VALIDATION) /* "train_val" is what is not for the test */
            return SPLIT_COUNT;
    }
    return found;
}

SplitKind split_in_path(const char *path) {
    SplitKind found = SPLIT_COUNT;
    for (const char *at = path; *at; at += *at == '/') {
        size_t length = strcspn(at, "/");
        SplitKind split = split_in_name(at, length);
        found = split == SPLIT_COUNT ? found : split;
        at += length;
    }
    return found;
}

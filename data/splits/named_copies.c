#include "base/hash.h"
#include "data/origins.h"
#include "data/sources/names.h"
#include "data/splits/copies.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define BETWEEN "[-_. ]+"
#define CHANGE                                                                                                 \
    "(aug|augment(ed|ation)?|copy|crop(ped)?|[hv]?flip(ped)?|mirror(ed)?|rot|rotat(ed?|ion)|shift(ed)?|moved|" \
    "translat(ed?|ion)|zoom(ed)?|scaled|resized|blur(red)?|nois[ey]|bright(er|ness)?|tile|patch|orig(inal)?)"

/* Each one's first bracket is the name of the original. */
static const char *const patterns[] = {
    "^(.+)_[a-z]+\\.rf\\.[0-9a-z]+$",                      /* Roboflow */
    "^.+_original_(.+)\\.[a-z]+_[-0-9a-f]{36}$",           /* Augmentor */
    "^(.+\\.ingestion-[-0-9a-z]+)\\.s[0-9]+$",             /* Edge Impulse's segments */
    "^(.*[0-9].*) \\([0-9]\\)$",                           /* a file manager; without a digit it numbers a series */
    "^(.*[0-9][a-z]*)" BETWEEN CHANGE "([-_. 0-9].*)?$",   /* 12_flip_3 */
    "^(.+)" BETWEEN "(copy|aug|augmented)([-_. 0-9].*)?$", /* cat - Copy (2) */
    "^aug[a-z]*[-_]?[0-9]+" BETWEEN "(.*[0-9].*)$",
    "^aug[a-z]*" BETWEEN "(.*[0-9].*)$",
    "^copy of (.+)$",
};
enum { PATTERNS = COUNT_OF(patterns), MOST_MARKS = 4 };

/* Takes one mark off the name, if it has any. */
static bool strip_mark(const regex_t *compiled, char *name) {
    for (size_t i = 0; i < PATTERNS; i++) {
        regmatch_t found[2];
        if (regexec(&compiled[i], name, 0, NULL, 0) != 0 || regexec(&compiled[i], name, COUNT_OF(found), found, 0) != 0)
            continue;
        regmatch_t original = found[1];
        name[original.rm_eo] = '\0';
        memmove(name, name + original.rm_so, (size_t)(original.rm_eo - original.rm_so) + 1);
        return true;
    }
    return false;
}

/* Files are often numbered anew in each class, and at times in each split. So a name counts within its class, and
 * links files only if one of them has a mark. */
static void list_originals(const Dataset *examples, const regex_t *compiled, uint64_t *keys, bool *marked) {
    for (size_t row = 0; row < examples->count; row++) {
        const char *file = dataset_file(examples, row);
        if (row && file == dataset_file(examples, row - 1)) {
            keys[row] = hash_mix(0, row);
            continue;
        }
        Path name = name_stem(file);
        for (int marks = 0; marks < MOST_MARKS && strip_mark(compiled, name.text); marks++)
            marked[row] = true;
        keys[row] = hash_text((uint64_t)examples->strata[row], name.text);
    }
}

bool copies_link_named(const Dataset *examples, Links *links) {
    if (!examples->are_files)
        return true;
    regex_t compiled[PATTERNS];
    size_t ready = 0;
    while (ready < PATTERNS && regcomp(&compiled[ready], patterns[ready], REG_EXTENDED | REG_ICASE) == 0)
        ready++;
    uint64_t *keys = calloc(examples->count + 1, sizeof *keys);
    bool *marked = calloc(examples->count + 1, sizeof *marked);
    uint32_t *firsts = NULL;
    if (ready == PATTERNS && keys && marked) {
        list_originals(examples, compiled, keys, marked);
        firsts = first_occurrences(keys, examples->count);
    }
    for (uint32_t row = 0; firsts && row < examples->count; row++)
        marked[firsts[row]] |= marked[row];
    for (uint32_t row = 0; firsts && row < examples->count; row++)
        if (marked[firsts[row]])
            links_join(links, row, firsts[row]);
    bool ok = firsts != NULL;
    while (ready)
        regfree(&compiled[--ready]);
    free(firsts);
    free(marked);
    free(keys);
    return ok;
}

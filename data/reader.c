#include "data/reader.h"

#include "data/watch/streams.h"

#include <math.h>
#include <stdlib.h>

void collection_free(Collection *collection) {
    for (size_t i = 0; i < collection->clues.size / sizeof(GroupClue); i++)
        free(((GroupClue *)collection->clues.bytes)[i].keys);
    Buffer *buffers[] = {&collection->clues,         &collection->times,        &collection->extents,
                         &collection->values,        &collection->starts,       &collection->leeways,
                         &collection->labels,        &collection->names,        &collection->groups,
                         &collection->targets,       &collection->value_names,  &collection->unscaled,
                         &collection->origins.items, &collection->origins.texts};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    group_names_free(&collection->group_names);
    streams_free(collection->streams);
    json_decref(collection->recipe);
    if (collection->release)
        collection->release(collection->state);
}

bool collection_check_size(const Collection *collection, size_t count, Error *error) {
    double bytes = (double)count * (double)example_bytes(collection->examples.shape, collection->examples.type),
           most = (double)most_data_bytes();
    if (count > MOST_EXAMPLES || shape_size(collection->examples.shape) > MOST_EXAMPLE_VALUES)
        return fail(error, ERROR_INPUT, "past the limits of %s examples with %s values each",
                    label_count(MOST_EXAMPLES).text, label_count(MOST_EXAMPLE_VALUES).text);
    return bytes <= most ||
           fail(error, ERROR_INPUT, "%s examples of %dx%dx%d take %s, and the limit is a third of the memory, %s",
                label_count((int64_t)count).text, collection->examples.shape.height, collection->examples.shape.width,
                collection->examples.shape.channels, label_bytes(bytes).text, label_bytes(most).text);
}

bool collection_plan_copies(Collection *collection, const DataOptions *options, double wanted, size_t bytes,
                            Error *error) {
    double count = (double)collection_count(collection),
           most = fmax(floor(fmin((double)most_data_bytes() / (double)bytes, MOST_EXAMPLES) / count) - 1, 0);
    if (data_options_watch(options) != WATCH_NOTHING)
        return true; /* data/watch/ makes their examples */
    if (options->copies > most)
        return fail(error, ERROR_INPUT, "data.copies is %d, and there is room for %.0f", options->copies, most);
    collection->augmentation.copies = options->copies >= 0 ? options->copies : (int)fmin(wanted, most);
    return true;
}

ClueKind clue_kind_of_name(const char *name) {
    static const char *const people[] = {"patient",     "pat",    "subject", "subj",  "sub",    "speaker",   "spk",
                                         "participant", "person", "user",    "actor", "animal", "volunteer", NULL};
    static const char *const others[] = {"id", "no", "nr", "number", "name", "code", "uuid", NULL};
    static const char *const things[] = {"id",      "name",   "group",  "session", "recording", "file",  "video",
                                         "machine", "device", "serial", "batch",   "specimen",  "trial", NULL};
    size_t words = text_count_words(name, NULL), of_people = text_count_words(name, people);
    return of_people && of_people + text_count_words(name, others) == words ? CLUE_PERSON
           : text_count_words(name, things)                                 ? CLUE_IDENTIFIER
                                                                            : CLUE_CATEGORY;
}

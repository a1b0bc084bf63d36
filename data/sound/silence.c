#include "data/sound/silence.h"

#include <string.h>

static bool is_named_as_silence(const char *label) {
    static const char *const words[] = {"silence", "silent",  "quiet", "background", "noise", "none", "nothing",
                                        "other",   "unknown", "off",   "idle",       "mute",  NULL};
    return text_count_words(label, words) > 0;
}

/* The label whose files are all silent, if there is just one. It stands for silence, whatever it is called. */
static const char *wholly_silent_label(const LabelledFiles *files, const DecodedSound *sounds) {
    json_auto_t *heard = json_object();
    for (size_t i = 0; i < files->count; i++)
        if (files->items[i].label && !sounds[i].is_silent)
            json_object_set_new_nocheck(heard, files->items[i].label, json_true());
    const char *found = NULL;
    for (const LabelledFile *item = files->items; item < files->items + files->count; item++) {
        if (!item->label || json_object_get(heard, item->label))
            continue;
        if (found && strcmp(found, item->label) != 0)
            return NULL;
        found = item->label;
    }
    return json_object_size(heard) ? found : NULL;
}

bool silence_leave_out(const Labelling *labelling, const DecodedSound *sounds, Error *error) {
    LabelledFiles *files = labelling->files;
    size_t silent = 0, dropped = 0;
    for (size_t i = 0; i < files->count; i++)
        silent += sounds[i].is_silent;
    if (!silent || data_options_are_bound(labelling->options))
        return true;
    const char *meant = wholly_silent_label(files, sounds);
    if (meant && !is_named_as_silence(meant))
        notify_warning(labelling->notifier, WARNING_LABELS, "all sounds with the label \"%s\" are silent", meant);
    const SourceFile *first = NULL;
    for (size_t i = 0; i < files->count; i++) {
        LabelledFile *item = &files->items[i];
        if (!item->label || !sounds[i].is_silent || is_named_as_silence(item->label) ||
            (meant && strcmp(meant, item->label) == 0))
            continue;
        first = dropped++ ? first : item->file;
        labelled_drop(item);
    }
    if (!dropped)
        return true;
    Path place = source_place(labelling->source, first);
    if (5 * dropped > files->count)
        return fail(error, ERROR_INPUT,
                    "%zu of the %zu sounds are silent, with all their samples alike, such as %s. Check the microphone, "
                    "or put them in a class called silence",
                    dropped, files->count, place.text);
    notify_warning(labelling->notifier, WARNING_LEFT_OUT, "%s sounds are silent and are left out, such as %s",
                   label_count((int64_t)dropped).text, place.text);
    return true;
}

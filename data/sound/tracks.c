#include "data/sound/tracks.h"

#include "base/text.h"
#include "base/unicode.h"
#include "data/sound/sound_files.h"
#include "data/tables/cell.h"

#include <stdlib.h>
#include <string.h>

static const char *const extensions[] = {".txt", NULL};

/* The files are in the order of their names, so those with one stem lie together. */
static const SourceFile *namesake(const Source *source, const SourceFile *file, FileFilter *matches) {
    const char *dot = strrchr(file->name, '.');
    size_t stem = dot ? (size_t)(dot + 1 - file->name) : 0;
    const SourceFile *other = file;
    while (stem && other > source->files && strncmp(other[-1].name, file->name, stem) == 0)
        other--;
    for (; stem && other < source->files + source->count && strncmp(other->name, file->name, stem) == 0; other++)
        if (!strchr(other->name + stem, '.') && matches(source, other))
            return other;
    return NULL;
}

static bool is_text(const Source *source, const SourceFile *file) {
    (void)source;
    return name_has_extension(file->name, extensions);
}

bool is_track(const Source *source, const SourceFile *file) {
    return is_text(source, file) && namesake(source, file, is_sound);
}

static bool read_time(char **line, double *seconds) {
    *line += strspn(*line, " \t");
    char *word = *line;
    *line += strcspn(word, " \t");
    if (**line)
        *(*line)++ = '\0';
    return cell_number(word, strchr(word, ',') != NULL, seconds) && *seconds >= 0 && isfinite(*seconds);
}

static bool read_line(char *line, double seconds, Track *track, Error *error) {
    LabelledStretch stretch;
    if (!read_time(&line, &stretch.start) || !read_time(&line, &stretch.end) || stretch.end < stretch.start)
        return fail(error, ERROR_INPUT, "expected a start and an end in seconds, and then a label");
    if (stretch.start > seconds)
        return fail(error, ERROR_INPUT, "it starts at %g s, and the recording ends at %g s", stretch.start, seconds);
    for (char *end = line + strlen(line); end > line && strchr(" \t", end[-1]);)
        *--end = '\0';
    line += strspn(line, " \t");
    stretch.label = *line ? line : "event";
    stretch.end = fmin(stretch.end, seconds);
    buffer_add(&track->stretches, &stretch, sizeof stretch);
    return !track->stretches.failed || fail_memory(error);
}

static int compare_starts(const void *left, const void *right) {
    const LabelledStretch *a = left, *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start) : a->label < b->label ? -1 : 1;
}

/* A line that starts with a backslash has the frequencies of the label above it. */
bool track_read(Source *source, const SourceFile *sound, double seconds, Track *track, Error *error) {
    const SourceFile *file = namesake(source, sound, is_text);
    if (!file || !source_read(source, file, &track->text, error))
        return !file;
    bool ok = unicode_decode(&track->text, error) || fail_at(error, "%s", source_place(source, file).text);
    char *line = track->text.bytes;
    for (size_t number = 1; ok && line && *line; number++) {
        char *end = line + strcspn(line, "\r\n"), *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        if (line[strspn(line, " \t")] && *line != '\\')
            ok = read_line(line, seconds, track, error) ||
                 fail_at(error, "%s: line %zu", source_place(source, file).text, number);
        line = next;
    }
    if (ok && track->stretches.size)
        qsort(track->stretches.bytes, track->stretches.size / sizeof(LabelledStretch), sizeof(LabelledStretch),
              compare_starts);
    return ok;
}

void track_free(Track *track) {
    buffer_free(&track->stretches);
    buffer_free(&track->text);
}

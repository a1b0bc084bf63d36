#include "run/journal.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Blocks that had not reached the disk before a power cut read as zeros, while later ones may be whole. */
static bool has_hole(const char *line, ssize_t size) {
    return memchr(line, '\0', (size_t)size) != NULL;
}

/* Counts the lines with holes, and appends the others to `whole` unless that is NULL. */
static size_t sift_lines(FILE *file, Buffer *whole) {
    char *line = NULL;
    size_t capacity = 0, holes = 0;
    rewind(file);
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0;) {
        if (has_hole(line, size))
            holes++;
        else if (whole)
            buffer_add(whole, line, (size_t)size);
    }
    free(line);
    return holes;
}

/* The file is written anew, so that users' own programs can read it too. */
static bool remove_holes(const char *path, const Notifier *notifier, Error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT || fail_errno(error, ERROR_INPUT, "%s", path);
    Buffer whole = {0};
    bool ok = true;
    if (sift_lines(file, NULL)) {
        notify_warning(notifier, WARNING_STORED_WORK,
                       "%s has a hole, as a power cut leaves; the work whose events were there is done again", path);
        sift_lines(file, &whole);
        ok = (!whole.failed || fail_memory(error)) && (feof(file) || fail_errno(error, ERROR_FAILED, "%s", path)) &&
             file_replace(path, whole.bytes, whole.size, error);
    }
    buffer_free(&whole);
    fclose(file);
    return ok;
}

static bool visit_lines(Journal *journal, FILE *file, JournalVisitor visit, void *context, Error *error) {
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (ssize_t size; ok && (size = getline(&line, &capacity, file)) > 0 && line[size - 1] == '\n';) {
        json_auto_t *event = has_hole(line, size) ? json_object() : json_read_line(line, (size_t)size, error);
        if (!event && fgetc(file) == EOF)
            break;
        journal->lines++;
        ok = (event && visit(context, event, (JournalPlace){journal->size, size}, error)) ||
             fail_at(error, "%s:%lld", journal->path.text, (long long)journal->lines);
        journal->size += size;
    }
    free(line);
    /* Only what was seen to be the last line may be cut off. */
    return ok && ((feof(file) && !ferror(file)) || fail_errno(error, ERROR_FAILED, "%s", journal->path.text));
}

bool journal_open(Journal *journal, const char *folder, JournalVisitor visit, void *context, const Notifier *notifier,
                  Error *error) {
    *journal = (Journal){.path = path_join(folder, "journal.jsonl"), .descriptor = -1};
    if (!remove_holes(journal->path.text, notifier, error))
        return false;
    journal->descriptor = open(journal->path.text, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    FILE *file = journal->descriptor < 0 ? NULL : fopen(journal->path.text, "re");
    if (!file)
        return fail_errno(error, ERROR_INPUT, "%s", journal->path.text);
    folder_sync_for(journal->path.text);
    bool ok = visit_lines(journal, file, visit, context, error);
    fclose(file);
    return ok && (ftruncate(journal->descriptor, journal->size) == 0 ||
                  fail_errno(error, ERROR_FAILED, "%s", journal->path.text));
}

bool journal_follow(Journal *journal, const char *folder, JournalVisitor visit, void *context, Error *error) {
    journal_close(journal);
    journal->path = path_join(folder, "journal.jsonl");
    journal->descriptor = open(journal->path.text, O_RDONLY | O_CLOEXEC);
    FILE *file = journal->descriptor < 0 ? NULL : fopen(journal->path.text, "re");
    if (!file)
        return errno == ENOENT || fail_errno(error, ERROR_INPUT, "%s", journal->path.text);
    bool ok = fseeko(file, journal->size, SEEK_SET) == 0 ? visit_lines(journal, file, visit, context, error)
                                                         : fail_errno(error, ERROR_INPUT, "%s", journal->path.text);
    fclose(file);
    return ok;
}

bool journal_append(Journal *journal, const json_t *event, JournalPlace *place, Error *error) {
    Buffer line = {0};
    json_write(&line, event);
    buffer_add_text(&line, "\n");
    bool ok = (event && !line.failed) || fail_memory(error);
    if (ok && !file_write_all(journal->descriptor, line.bytes, line.size)) {
        ok = fail_errno(error, ERROR_FAILED, "cannot write %s", journal->path.text);
        if (ftruncate(journal->descriptor, journal->size) != 0)
            journal_close(journal); /* nothing may follow a torn line */
    }
    if (ok && place)
        *place = (JournalPlace){journal->size, (int64_t)line.size};
    journal->size += ok ? (int64_t)line.size : 0;
    journal->unsynced |= ok;
    buffer_free(&line);
    return ok;
}

bool journal_sync(Journal *journal, double spacing_seconds, Error *error) {
    if (!journal->unsynced || clock_seconds() < journal->synced_at + spacing_seconds)
        return true;
    if (fdatasync(journal->descriptor) != 0)
        return fail_errno(error, ERROR_FAILED, "cannot write %s", journal->path.text);
    journal->unsynced = false;
    journal->synced_at = clock_seconds();
    return true;
}

json_t *journal_fetch(const Journal *journal, JournalPlace place, Error *error) {
    char *line = malloc((size_t)place.size);
    json_t *event = NULL;
    if (line && pread(journal->descriptor, line, (size_t)place.size, place.offset) == place.size)
        event = json_read_line(line, (size_t)place.size, error);
    else
        error_set_errno(error, ERROR_FAILED, "cannot read %s", journal->path.text);
    free(line);
    return event;
}

void journal_close(Journal *journal) {
    if (journal->path.text[0] && journal->descriptor >= 0)
        close(journal->descriptor);
    journal->descriptor = -1;
}

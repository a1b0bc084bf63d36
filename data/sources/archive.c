/* An archive is read from its start, so files that do not fit in memory are best asked for by their position. */
#include "data/sources/archive.h"

#ifdef NAS_HAS_LIBARCHIVE
#include "data/sources/compression.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_HELD_BYTES = 256 << 20, BLOCK_BYTES = 1 << 16 };

/* Names in a zip from Windows are in the console's code page. That of Western Europe has all the letters of the
 * zip standard's CP437, at the same places. */
#define WINDOWS_NAMES "zip:hdrcharset=CP850"

struct ArchiveCursor {
    struct archive *archive;
    Decompressor decompressor;
    size_t position; /* of the entry that was reached, from 1 */
    char block[BLOCK_BYTES];
};

static bool refuse(const Source *source, Error *error) {
    const char *cause = archive_error_string(source->cursor->archive);
    return fail(error, ERROR_INPUT, "the archive is truncated, damaged or encrypted (%s)",
                cause ? cause : "no cause given");
}

void members_close(Source *source) {
    if (source->cursor) {
        archive_read_free(source->cursor->archive);
        decompressor_close(&source->cursor->decompressor);
    }
    free(source->cursor);
    source->cursor = NULL;
}

static la_ssize_t next_block(struct archive *archive, void *context, const void **block) {
    ArchiveCursor *cursor = context;
    Error error;
    ssize_t got = cursor->decompressor.read(&cursor->decompressor, cursor->block, BLOCK_BYTES, &error);
    if (got < 0)
        archive_set_error(archive, EIO, "%s", error.message);
    *block = cursor->block;
    return got;
}

static bool rewind_cursor(Source *source, const char *options, Error *error) {
    members_close(source);
    ArchiveCursor *cursor = source->cursor = calloc(1, sizeof *cursor);
    if (!cursor || !(cursor->archive = archive_read_new()))
        return fail_memory(error);
    if (!decompressor_open(source->descriptor, &cursor->decompressor, error))
        return false;
    archive_read_support_format_tar(cursor->archive);
    archive_read_support_format_zip_seekable(cursor->archive);
    archive_read_support_format_7zip(cursor->archive);
    archive_read_set_options(cursor->archive, options);
    if (cursor->decompressor.read)
        return archive_read_open(cursor->archive, cursor, NULL, next_block, NULL) == ARCHIVE_OK ||
               refuse(source, error);
    lseek(source->descriptor, 0, SEEK_SET);
    return archive_read_open_fd(cursor->archive, source->descriptor, BLOCK_BYTES) == ARCHIVE_OK ||
           refuse(source, error);
}

/* Gives NULL at the end. ARCHIVE_RETRY would skip an entry whose header has a wrong checksum. */
static bool next_entry(Source *source, struct archive_entry **entry, Error *error) {
    int status = archive_read_next_header(source->cursor->archive, entry);
    source->cursor->position++;
    if (status == ARCHIVE_EOF)
        *entry = NULL;
    return (status >= ARCHIVE_WARN && status != ARCHIVE_RETRY) || refuse(source, error);
}

bool is_archive(Source *source) {
    char head[4];
    if (pread(source->descriptor, head, sizeof head, 0) == sizeof head && memcmp(head, "PK\3\4", sizeof head) == 0)
        return true;
    /* A file that starts with zeros passes for a tar without entries. */
    struct archive_entry *entry;
    bool is = rewind_cursor(source, NULL, &(Error){0}) &&
              archive_read_next_header(source->cursor->archive, &entry) != ARCHIVE_EOF;
    members_close(source);
    return is;
}

static bool read_entry(Source *source, Buffer *content, Error *error) {
    char block[BLOCK_BYTES];
    for (la_ssize_t got; (got = archive_read_data(source->cursor->archive, block, sizeof block)) != 0;) {
        if (got < 0)
            return refuse(source, error);
        if (!source_append(source, content, block, (size_t)got, error))
            return false;
    }
    return true;
}

/* Keeps the content while there is room, and else only its first bytes. */
static bool hold_entry(Source *source, struct archive_entry *entry, SourceFile *file, size_t *room, Error *error) {
    file->is_held = archive_entry_size_is_set(entry) && (size_t)archive_entry_size(entry) < *room;
    if (!file->is_held)
        return archive_read_data(source->cursor->archive, file->head, HEAD_BYTES) >= 0 || refuse(source, error);
    if (!read_entry(source, &file->held, error))
        return false;
    *room -= file->held.capacity < *room ? file->held.capacity : *room;
    memcpy(file->head, buffer_text(&file->held), file->held.size < HEAD_BYTES ? file->held.size : HEAD_BYTES);
    return true;
}

static bool is_zip(const Source *source) {
    return archive_format(source->cursor->archive) == ARCHIVE_FORMAT_ZIP;
}

static bool list_entry(Source *source, struct archive_entry *entry, size_t *room, Error *error) {
    const char *stored = archive_entry_pathname(entry), *original = archive_entry_hardlink(entry);
    if (!stored || !*stored)
        return fail(error, ERROR_INPUT, "the name of file %zu cannot be read", source->cursor->position);
    /* tar packs a file that it was given twice as a link to itself. */
    if (original && strcmp(original, stored) == 0)
        return true;
    Path name = path_format("%s", stored);
    for (char *at = name.text; is_zip(source) && (at = strchr(at, '\\'));)
        *at = '/';
    if (archive_entry_filetype(entry) == AE_IFDIR && *name_base(name.text))
        name = path_format("%s/", name.text);
    SourceFile *file;
    if (!source_add(source, name.text, &file, error))
        return false;
    if (!file || !*name_base(name.text))
        return true;
    file->position = source->cursor->position;
    file->is_link = archive_entry_symlink(entry) || original;
    return hold_entry(source, entry, file, room, error) || fail_at(error, "%s", file->name);
}

/* The checksum of a compressed tar comes after the last entry and its padding. */
static bool verify_rest(ArchiveCursor *cursor, Error *error) {
    ssize_t got = cursor->decompressor.read != NULL;
    while (got > 0)
        got = cursor->decompressor.read(&cursor->decompressor, cursor->block, BLOCK_BYTES, error);
    return got == 0;
}

static bool list_entries(Source *source, const char *options, Error *error) {
    source_forget_files(source);
    size_t room = MOST_HELD_BYTES;
    struct archive_entry *entry;
    bool ok = rewind_cursor(source, options, error);
    while (ok && (ok = next_entry(source, &entry, error)) && entry) {
        /* macOS and Linux write UTF-8 without saying so, so the code page is for names that are none. */
        const char *name = archive_entry_pathname(entry);
        if (!options && is_zip(source) && name && mbstowcs(NULL, name, 0) == (size_t)-1)
            return list_entries(source, WINDOWS_NAMES, error);
        ok = list_entry(source, entry, &room, error);
    }
    return ok && verify_rest(source->cursor, error);
}

/* libarchive converts names to the thread's locale. */
bool members_list(Source *source, Error *error) {
    locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), before = uselocale(unicode);
    bool ok = list_entries(source, NULL, error);
    uselocale(before);
    if (unicode)
        freelocale(unicode);
    return ok || fail_at(error, "%s", source->path.text);
}

bool member_read(Source *source, const SourceFile *file, Buffer *content, Error *error) {
    if (file->is_link)
        return fail(error, ERROR_INPUT,
                    "it is a link; pack the files themselves (tar --dereference --hard-dereference)");
    if (file->is_held)
        return source_append(source, content, buffer_text(&file->held), file->held.size, error);
    struct archive_entry *entry;
    bool ok = (source->cursor && source->cursor->position < file->position) || rewind_cursor(source, NULL, error);
    while (ok && source->cursor->position < file->position)
        ok = next_entry(source, &entry, error);
    if (ok && read_entry(source, content, error))
        return true;
    members_close(source);
    return false;
}
#else
bool is_archive(Source *source) {
    return name_is_archive(source->path.text);
}

bool members_list(Source *source, Error *error) {
    return fail(error, ERROR_INPUT, "%s is an archive, and this build was made without libarchive: unpack it",
                source->path.text);
}

bool member_read(Source *source, const SourceFile *file, Buffer *content, Error *error) {
    (void)file, (void)content;
    return members_list(source, error);
}

void members_close(Source *source) {
    (void)source;
}
#endif

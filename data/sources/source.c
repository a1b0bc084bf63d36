#include "data/sources/source.h"

#include "base/machine.h"
#include "base/text.h"
#include "data/sources/archive.h"
#include "data/sources/compression.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FILES = 20000000, BLOCK_BYTES = 1 << 17 };

size_t most_data_bytes(void) {
    return (size_t)machine_memory_bytes() / 3;
}

static bool is_litter(const char *name) {
    static const char *const litter[] = {".DS_Store", "Thumbs.db",          "desktop.ini",
                                         "__MACOSX",  ".ipynb_checkpoints", ".git"};
    for (const char *at = name; *at; at += *at == '/') {
        size_t length = strcspn(at, "/");
        if (strncmp(at, "._", 2) == 0)
            return true;
        for (size_t i = 0; i < COUNT_OF(litter); i++)
            if (length == strlen(litter[i]) && strncasecmp(at, litter[i], length) == 0)
                return true;
        at += length;
    }
    return false;
}

bool source_add(Source *source, const char *name, SourceFile **added, Error *error) {
    *added = NULL;
    while (name[0] == '/' || strncmp(name, "./", 2) == 0)
        name++;
    if (!*name || is_litter(name))
        return true;
    if (source->count == MOST_FILES)
        return fail(error, ERROR_INPUT, "%s: more than the limit of %s files", source->path.text,
                    label_count(MOST_FILES).text);
    char *copy =
        array_reserve(&source->files, &source->capacity, source->count + 1, sizeof(SourceFile)) ? strdup(name) : NULL;
    if (!copy)
        return fail_memory(error);
    *added = &source->files[source->count++];
    **added = (SourceFile){.name = copy};
    return true;
}

/* The folders above the one being listed. A link to one of them would never end. */
typedef struct Ancestry {
    struct stat status;
    const struct Ancestry *parent;
} Ancestry;

static bool list_folder(Source *source, const char *below, const Ancestry *parent, Error *error) {
    Path path = path_join(source->path.text, below);
    Ancestry own = {.parent = parent};
    if (stat(path.text, &own.status) != 0)
        return fail_errno(error, ERROR_INPUT, "%s", path.text);
    for (; parent; parent = parent->parent)
        if (parent->status.st_dev == own.status.st_dev && parent->status.st_ino == own.status.st_ino)
            return true;
    SourceFile *added;
    DIR *folder = opendir(path.text);
    bool ok = folder ? source_add(source, below, &added, error) : fail_errno(error, ERROR_INPUT, "%s", path.text);
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 || is_litter(entry->d_name))
            continue;
        /* A link to nothing stays a file, and is named when it is read. */
        struct stat status = {.st_mode = S_IFREG};
        if (entry->d_type != DT_REG)
            fstatat(dirfd(folder), entry->d_name, &status, 0);
        if (S_ISDIR(status.st_mode))
            ok = list_folder(source, path_format("%s%s/", below, entry->d_name).text, &own, error);
        else if (S_ISREG(status.st_mode))
            ok = source_add(source, path_format("%s%s", below, entry->d_name).text, &added, error);
    }
    if (folder)
        closedir(folder);
    return ok;
}

static int compare_files(const void *left, const void *right) {
    const SourceFile *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static void free_file(SourceFile *file) {
    free(file->name);
    buffer_free(&file->held);
}

/* Of an archive's files with one name the last stays, as it does when they are unpacked. */
static void sort_files(Source *source) {
    if (source->count)
        qsort(source->files, source->count, sizeof(SourceFile), compare_files);
    size_t kept = 0;
    for (size_t i = 0; i < source->count; i++) {
        SourceFile *file = &source->files[i];
        if (source->kind != SOURCE_ARCHIVE)
            file->position = i;
        if (i + 1 < source->count && strcmp(file[0].name, file[1].name) == 0)
            free_file(file);
        else
            source->files[kept++] = *file;
    }
    source->count = kept;
}

static bool list_files(Source *source, Error *error) {
    SourceFile *added;
    switch (source->kind) {
    case SOURCE_FILE:
        return source_add(source, name_base(source->path.text), &added, error);
    case SOURCE_FOLDER:
        return list_folder(source, "", NULL, error);
    case SOURCE_ARCHIVE:
        return members_list(source, error);
    }
    return false;
}

bool source_open(const char *path, Source *source, Error *error) {
    *source = (Source){.path = path_format("%s", path), .most_bytes = most_data_bytes(), .descriptor = -1};
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0 ||
        (S_ISREG(status.st_mode) && (source->descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0))
        return fail_errno(error, ERROR_INPUT, "%s", path);
    source->kind = S_ISDIR(status.st_mode)                         ? SOURCE_FOLDER
                   : S_ISREG(status.st_mode) && is_archive(source) ? SOURCE_ARCHIVE
                                                                   : SOURCE_FILE;
    bool ok = list_files(source, error);
    sort_files(source);
    return ok;
}

bool source_enter(Source *source, const SourceFile *file, Error *error) {
    Source inner = {
        .path = source_place(source, file), .kind = SOURCE_ARCHIVE, .most_bytes = source->most_bytes, .descriptor = -1};
    Buffer content = {0};
    bool ok = source_read(source, file, &content, error) && memory_file_create(&content, &inner.descriptor, error);
    buffer_free(&content);
    ok = ok && list_files(&inner, error);
    sort_files(&inner);
    source_close(source);
    *source = inner;
    return ok;
}

void source_forget_files(Source *source) {
    while (source->count)
        free_file(&source->files[--source->count]);
}

void source_close(Source *source) {
    members_close(source);
    source_forget_files(source);
    free(source->files);
    if (source->path.text[0] && source->descriptor >= 0)
        close(source->descriptor);
    *source = (Source){0};
}

void source_replace(const SourceFile *file, FileState state, Buffer *content) {
    SourceFile *changed = (SourceFile *)file;
    buffer_free(&changed->held);
    changed->held = *content;
    changed->state = state;
    *content = (Buffer){0};
}

void source_mark_broken(const SourceFile *file, const char *failure) {
    Buffer text = {0};
    buffer_add_text(&text, failure);
    source_replace(file, FILE_BROKEN, &text);
}

bool source_check_made(const Source *source, size_t bytes, Error *error) {
    return bytes <= source->most_bytes ||
           fail(error, ERROR_INPUT, "%s: its recordings take more than %s as text, a third of the memory",
                source->path.text, label_bytes((double)source->most_bytes).text);
}

void source_compact(Source *source) {
    size_t kept = 0;
    for (size_t i = 0; i < source->count; i++)
        if (source->files[i].state == FILE_GONE)
            free_file(&source->files[i]);
        else
            source->files[kept++] = source->files[i];
    source->count = kept;
}

const SourceFile *source_find(const Source *source, const char *name) {
    const SourceFile *found = NULL;
    size_t length = strlen(name);
    for (size_t i = 0; i < source->count; i++) {
        const char *whole = source->files[i].name, *base = name_base(whole);
        if (strncmp(base, name, length) == 0 &&
            (!base[length] || strlen(base + length) == name_compression_length(base)) &&
            (!found || base - whole < name_base(found->name) - found->name))
            found = &source->files[i];
    }
    return found;
}

Path source_place(const Source *source, const SourceFile *file) {
    return source->kind == SOURCE_FILE ? source->path : path_join(source->path.text, file->name);
}

bool source_starts_with(const Source *source, const SourceFile *file, const char *magic) {
    char head[HEAD_BYTES];
    memcpy(head, file->head, sizeof head);
    int descriptor =
        source->kind == SOURCE_ARCHIVE ? -1 : open(source_place(source, file).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0) {
        if (pread(descriptor, head, sizeof head, 0) < 0)
            head[0] = '\0';
        close(descriptor);
    }
    return memcmp(head, magic, strlen(magic)) == 0;
}

bool source_append(const Source *source, Buffer *content, const void *bytes, size_t size, Error *error) {
    if (content->size + size > source->most_bytes)
        return fail(error, ERROR_INPUT, "the data is larger than %s, a third of the memory",
                    label_bytes((double)source->most_bytes).text);
    buffer_add(content, bytes, size);
    return !content->failed || fail_memory(error);
}

/* Content that is not compressed after all stays as it is. */
static bool decompress(const Source *source, Buffer *content, Error *error) {
    Decompressor decompressor = {0};
    int descriptor;
    bool ok = memory_file_create(content, &descriptor, error) && decompressor_open(descriptor, &decompressor, error);
    if (ok && decompressor.read) {
        buffer_free(content);
        char block[BLOCK_BYTES];
        for (ssize_t got; ok && (got = decompressor.read(&decompressor, block, sizeof block, error)) != 0;)
            ok = got > 0 && source_append(source, content, block, (size_t)got, error);
    }
    decompressor_close(&decompressor);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

bool source_read(Source *source, const SourceFile *file, Buffer *content, Error *error) {
    if (file->state == FILE_BROKEN)
        return fail(error, ERROR_INPUT, "%s", buffer_text(&file->held));
    if (file->state != FILE_AS_IT_IS)
        return file->held.failed ? fail_memory(error)
                                 : source_append(source, content, buffer_text(&file->held), file->held.size, error);
    Path place = source_place(source, file);
    bool ok = source->kind == SOURCE_ARCHIVE
                  ? member_read(source, file, content, error) || fail_at(error, "%s", place.text)
              : file->is_held ? source_append(source, content, buffer_text(&file->held), file->held.size, error)
                              : file_read(place.text, source->most_bytes, content, error);
    if (ok && (name_compression_length(file->name) || is_gzip(content->bytes, content->size)))
        return decompress(source, content, error) || fail_at(error, "%s", place.text);
    return ok;
}

bool source_read_named(Source *source, const char *name, Buffer *content, Path *place, Error *error) {
    const SourceFile *file = source_find(source, name);
    *place = file ? source_place(source, file) : path_join(source->path.text, name);
    return file ? source_read(source, file, content, error) : fail(error, ERROR_INPUT, "%s: No such file", place->text);
}

#include "data/pictures/picture_files.h"

#include "data/pictures/picture.h"

#include <stdlib.h>

static const char *const extensions[] = {".pbm", ".pgm", ".ppm", ".pnm",  ".pam",  ".heif", ".jpg",  ".jpeg", ".png",
                                         ".bmp", ".gif", ".tif", ".tiff", ".webp", ".heic", ".avif", NULL};

static bool is_picture(const Source *source, const SourceFile *file) {
    return *name_base(file->name) &&
           (name_has_extension(file->name, extensions) || source_starts_with(source, file, JPEG_MAGIC) ||
            source_starts_with(source, file, PNG_MAGIC));
}

const FileKind picture_kind = {
    .singular = "picture", .plural = "pictures", .extensions = extensions, .matches = is_picture};

bool picture_file_decode(void *context, size_t index, const Buffer *content, Error *error) {
    const PictureTarget *target = context;
    Picture picture;
    bool ok = picture_decode(content->bytes, content->size, &picture, error) &&
              (!target->pixels ||
               picture_fit(&picture, target->shape, target->pixels + index * (size_t)shape_size(target->shape), error));
    if (target->found)
        target->found[index] = picture.shape;
    free(picture.pixels);
    return ok;
}

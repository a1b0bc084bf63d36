#include "data/pictures/picture_files.h"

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
    bool ok = picture_decode(content->bytes, content->size, target->range, &picture, error) &&
              (!target->pixels ||
               picture_fit(&picture, target->shape, target->pixels + index * (size_t)shape_size(target->shape), error));
    free(picture.pixels);
    picture.pixels = NULL;
    if (target->found)
        target->found[index] = ok ? picture : (Picture){0};
    return ok;
}

SampleRange picture_stored_range(const FrontEnd *front_end) {
    const json_t *range = front_end ? json_object_get(front_end->description, "sample_range") : NULL;
    return (SampleRange){.least = json_number_value(json_array_get(range, 0)),
                         .most = json_number_value(json_array_get(range, 1))};
}

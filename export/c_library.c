#include "export/c_library.h"

#include "export/c_files.h"
#include "export/c_text.h"

#include <string.h>

static const struct {
    const char *name, *template;
} files[] = {{"library.properties", "library_properties"},
             {"library.json", "library_json"},
             {"CMakeLists.txt", "library_cmake"},
             {"zephyr/module.yml", "library_zephyr"},
             {"examples/check/check.ino", "example_check"}};

bool c_library_check(const char *folder, Error *error) {
    Buffer properties = {0};
    bool is_ours = file_read(path_join(folder, files->name).text, 4096, &properties, &(Error){0}) &&
                   strstr(buffer_text(&properties), "\nauthor=nas-export\n");
    buffer_free(&properties);
    for (size_t i = 0; !is_ours && i < COUNT_OF(files); i++)
        if (path_exists(path_join(folder, files[i].name).text))
            return fail(error, ERROR_INPUT, "--library %s would replace its %s; give the library a folder of its own",
                        folder, files[i].name);
    return true;
}

Path c_library_sources(const char *folder) {
    return path_join(folder, "src");
}

/* `more` is a second template, or NULL. */
static bool write_templates(Path path, const char *prefix, const char *first, const char *more, Error *error) {
    CFile file = {.prefix = prefix};
    if (!folder_create_for(path.text, error))
        return false;
    c_code(&file, "%s", c_template_text(first));
    if (more)
        c_template(&file, more);
    return c_file_save_as(&file, path.text, error);
}

bool c_library_write(const Model *model, const char *folder, const char *prefix, Error *error) {
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!write_templates(path_join(folder, files[i].name), prefix, files[i].template, NULL, error))
            return false;
    /* Arduino wants a sketch in a folder of its name. */
    const char *kind = c_files_example(model);
    return write_templates(path_format("%s/examples/%s/%s.ino", folder, kind, kind), prefix, "example_show",
                           path_format("example_%s", kind).text, error);
}

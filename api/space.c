#include "api/handles.h"

#include <stdlib.h>

nas_space *nas_space_open(const char *config, const char *const *assignments, nas_error *out) {
    nas_space *handle = api_allocate(sizeof *handle, out);
    if (!handle)
        return NULL;
    Error error;
    Settings settings = {0};
    ConfigRequest request = api_config(config, assignments);
    bool ok = config_load(&request, &settings, &error) && settings_space(&settings, &handle->space, &error);
    settings_free(&settings);
    if (api_return(ok, &error, out) == 0)
        return handle;
    nas_space_close(handle);
    return NULL;
}

void nas_space_close(nas_space *handle) {
    if (handle)
        space_free(&handle->space);
    free(handle);
}

size_t nas_space_dimensions(const nas_space *handle) {
    return (size_t)handle->space.genes;
}

double nas_space_upper(const nas_space *handle) {
    return handle->space.entry_count;
}

char *nas_space_decode(const nas_space *handle, const double *genes, nas_error *out) {
    const Space *space = &handle->space;
    Error error;
    Buffer text = {0};
    if (space_check_genes(space, genes, (size_t)space->genes, &error)) {
        Architecture architecture;
        space_decode(space, genes, &architecture);
        json_auto_t *fields = space_describe(space, &architecture, genes, NULL);
        json_write(&text, fields);
        if ((fields && !text.failed) || fail_memory(&error))
            return text.bytes;
    }
    buffer_free(&text);
    api_return(false, &error, out);
    return NULL;
}

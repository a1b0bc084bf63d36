#include "nn/backends.h"

#include "base/machine.h"
#include "nn/cpu/cpu.h"

#include <dlfcn.h>

const Backend *backend_load(BackendKind kind, Error *error) {
    if (kind == BACKEND_CPU)
        return &cpu_backend;
    Path path;
    if (!machine_find_helper("nas-cudnn.so", &path, error)) {
        error_set(error, ERROR_INPUT, "no plug-in: this build was made without CUDA and cuDNN");
        return NULL;
    }
    void *plugin = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    const Backend *backend = plugin ? dlsym(plugin, "nas_backend") : NULL;
    if (!backend)
        error_set(error, ERROR_INPUT, "the plug-in does not load: %s", dlerror());
    return backend;
}

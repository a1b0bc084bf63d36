#include "api/handles.h"

#include <stdio.h>
#include <stdlib.h>

const char *nas_version(void) {
    return NAS_VERSION;
}

int api_return(bool ok, const Error *error, nas_error *out) {
    if (!ok && out) {
        out->status = error_exit_status(error);
        snprintf(out->message, sizeof out->message, "%s", error->message);
    }
    return ok ? 0 : -1;
}

void *api_allocate(size_t bytes, nas_error *out) {
    void *memory = calloc(1, bytes);
    if (!memory)
        api_return(false, &(Error){ERROR_MEMORY, "out of memory"}, out);
    return memory;
}

char *api_return_bytes(bool ok, Buffer *text, Error *error, nas_error *out) {
    if (api_return(ok && (!text->failed || fail_memory(error)), error, out) != 0)
        buffer_free(text);
    return text->bytes;
}

ConfigRequest api_config(const char *config, const char *const *settings) {
    ConfigRequest request = {.config = config, .assignments = settings};
    while (settings && settings[request.assignment_count])
        request.assignment_count++;
    return request;
}

void api_tell(const nas_listener *listener, nas_message kind, const char *text) {
    if (listener->hear)
        listener->hear(listener->context, kind, text);
}

void api_tell_lines(const nas_listener *listener, Buffer *lines) {
    if (lines->size) {
        lines->bytes[lines->size - 1] = '\0';
        api_tell(listener, NAS_RESULT, lines->bytes);
    }
    buffer_free(lines);
}

static void say(void *listener, WarningKind kind, const char *line) {
    api_tell(listener, kind == WARNING_NONE ? NAS_NOTICE : NAS_WARNING, line);
}

Notifier api_notifier(const nas_listener *listener) {
    return (Notifier){.say = say, .context = (void *)listener, .interrupted = listener->stop};
}

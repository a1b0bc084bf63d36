#include "tests/support/check.h"

#include "encoding/graph_json.h"

#include <ftw.h>
#include <stdio.h>

json_t *json_of(const char *text) {
    Buffer copy = {0};
    for (; *text; text++)
        buffer_add(&copy, *text == '\'' ? "\"" : text, 1);
    Error error;
    json_t *value = json_read_line(copy.bytes, copy.size, &error);
    buffer_free(&copy);
    assert_ok(value);
    return value;
}

Graph *graph_of(const char *text) {
    Error error;
    Architecture architecture;
    json_auto_t *document = json_of(text);
    bool has_ops = json_object_get(document, "ops");
    assert_ok(has_ops || architecture_from_json(document, &architecture, &error));
    Graph *graph = has_ops ? graph_from_json(document, &error) : architecture_lower(&architecture, &error);
    assert_ok(graph);
    return graph;
}

void *zeroed(size_t count, size_t item_bytes) {
    void *memory = calloc(count + 1, item_bytes);
    if (!memory)
        abort();
    return memory;
}

int folder_setup(void **state) {
    const char *root = getenv("TMPDIR");
    *state = strdup(path_join(root ? root : "/tmp", "nas-test-XXXXXX").text);
    return *state && mkdtemp(*state) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int folder_teardown(void **state) {
    int status = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return status;
}

Path write_bytes(const char *folder, const char *name, const void *bytes, size_t size) {
    Error error;
    Path path = path_join(folder, name);
    assert_ok(file_replace(path.text, bytes, size, &error));
    return path;
}

Path write_text(const char *folder, const char *name, const char *text) {
    return write_bytes(folder, name, text, strlen(text));
}

#include "import/import.h"

#include "base/unicode.h"

#include <string.h>

enum { MOST_BYTES = 16 << 20 };

/* Blanks around a name, and empty lines, do not count. */
static json_t *split_lines(const char *text) {
    json_t *names = json_array();
    while (*(text += strspn(text, " \t\r\n"))) {
        size_t length = strcspn(text, "\r\n"), kept = length;
        while (strchr(" \t", text[kept - 1]))
            kept--;
        json_array_append_new(names, json_stringn(text, kept));
        text += length;
    }
    return names;
}

json_t *import_read_class_names(const char *path, Error *error) {
    Buffer text = {0};
    bool ok = file_read_text(path, MOST_BYTES, &text, error) &&
              ((strlen(buffer_text(&text)) == text.size && unicode_from_windows(&text)) ||
               fail(error, ERROR_INPUT, "%s: expected text with a name on each line", path));
    json_t *names = ok ? split_lines(buffer_text(&text)) : NULL;
    buffer_free(&text);
    if (ok && !names)
        (void)fail_memory(error);
    return names;
}

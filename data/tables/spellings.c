#include "data/tables/spellings.h"

#include "data/tables/cell.h"

#include <strings.h>

static const char *odd_spelling(json_t *counts, size_t rows) {
    const char *text, *other;
    json_t *count, *other_count;
    bool numbers = true;
    json_object_foreach (counts, text, count)
        numbers &= cell_is_number(text);
    json_object_foreach (numbers ? NULL : counts, text, count) {
        if (json_integer_value(count) == 1 && 10 * json_object_size(counts) <= rows && !cell_is_gap(text))
            return text;
        json_object_foreach (counts, other, other_count)
            if (other != text && json_integer_value(count) <= json_integer_value(other_count) &&
                strcasecmp(text, other) == 0)
                return text;
    }
    return NULL;
}

void spellings_warn(json_t *counts, size_t rows, const char *what, const Notifier *notifier) {
    const char *odd = odd_spelling(counts, rows);
    if (odd)
        notify_warning(notifier, WARNING_READING,
                       "%s: \"%.60s\" counts as a value of its own; is it another one, spelled differently?", what,
                       odd);
}

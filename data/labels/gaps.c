#include "data/labels/gaps.h"

#include "data/tables/cell.h"

#include <ctype.h>
#include <strings.h>

enum { LEAST_ROWS_OF_A_CLASS = 5 };

const char *gaps_find_class(const json_t *counts, const Notifier *notifier) {
    const char *text, *found = NULL;
    json_t *count;
    json_int_t most = 0, rows = 0, classes = 0;
    bool numbers = true;
    json_object_foreach ((json_t *)counts, text, count)
        if (!cell_is_gap(text)) {
            rows += json_integer_value(count);
            classes++;
            numbers &= cell_is_number(text);
        } else if (isalpha((unsigned char)*text) && json_integer_value(count) > most) {
            most = json_integer_value(count);
            found = text;
        }
    if (numbers || most < LEAST_ROWS_OF_A_CLASS || 3 * most * classes < rows)
        return NULL;
    if (cell_is_missing_label(found, false))
        notify(notifier, "data: the label \"%s\" is as common as the others, so it is a class and no gap", found);
    return found;
}

bool gaps_include(const char *label, const char *class, const DataOptions *options) {
    if (!*label && data_options_watch(options) != WATCH_NOTHING)
        return false;
    return cell_is_missing_label(label, data_options_want_values(options)) && !(class && strcasecmp(label, class) == 0);
}

#include "data/tables/roles.h"

#include <stdlib.h>

static bool apply_list(Roles *roles, const char *key, const json_t *list, ColumnKind kind, Error *error) {
    for (size_t i = 0, column; i < json_array_size(list); i++) {
        if (!header_find(roles->names, key, json_array_get(list, i), &column, error))
            return false;
        roles->columns[column].kind = kind;
    }
    return true;
}

bool roles_start(Roles *roles, json_t *names, const DataOptions *options, Error *error) {
    *roles = (Roles){.names = names,
                     .columns = calloc(json_array_size(names) + 1, sizeof(Column)),
                     .label = NO_COLUMN,
                     .group = NO_COLUMN};
    if (!names || !roles->columns)
        return fail_memory(error);
    for (; roles->count < json_array_size(names); roles->count++) {
        const char *name = json_string_value(json_array_get(names, roles->count));
        roles->columns[roles->count] = (Column){.name = name ? name : "", .position = roles->count};
    }
    json_auto_t *group = options->group ? json_string(options->group) : NULL;
    if (!apply_list(roles, "data.categorical", options->categorical, COLUMN_CATEGORIES, error) ||
        !apply_list(roles, "data.ignore", options->ignore, COLUMN_SET_ASIDE, error) ||
        (group && !header_find(names, "data.group", group, &roles->group, error)))
        return false;
    if (group)
        roles->columns[roles->group].kind = COLUMN_SET_ASIDE;
    return true;
}

size_t roles_named_label(const Roles *roles) {
    for (size_t column = 0; column < roles->count; column++)
        if (roles->columns[column].kind != COLUMN_SET_ASIDE && column_is_named_as_label(roles->columns[column].name))
            return column;
    return NO_COLUMN;
}

size_t roles_last_free(const Roles *roles) {
    for (size_t column = roles->count; column--;)
        if (roles->columns[column].kind != COLUMN_SET_ASIDE)
            return column;
    return NO_COLUMN;
}

void roles_set_label(Roles *roles, size_t column) {
    roles->label = column;
    if (column != NO_COLUMN)
        roles->columns[column].kind = COLUMN_SET_ASIDE;
    if (roles->group != NO_COLUMN)
        roles->columns[roles->group].kind = COLUMN_SET_ASIDE;
}

void roles_set_labels(Roles *roles, json_t *positions) {
    roles->labels = positions;
    for (size_t i = json_array_size(positions); i-- > 0;)
        roles_set_label(roles, roles_label_at(roles, i));
}

void roles_free(Roles *roles) {
    json_decref(roles->labels);
    for (size_t column = 0; column < roles->count; column++)
        free(roles->columns[column].numbers);
    free(roles->columns);
    json_decref(roles->names);
    *roles = (Roles){0};
}

/* The columns that may tell a row's time or its group, by which the rows are then split. */
#include "base/hash.h"
#include "data/logs/clock.h"
#include "data/tables/cell.h"
#include "data/tables/table.h"

#include <stdlib.h>

enum { MOST_CLUES = 8, SAMPLED_ROWS = 200, LEAST_GROUPS = 6 };

static bool only_rises_or_falls(const double *numbers, size_t count) {
    size_t rises = 0, falls = 0;
    for (size_t i = 1; i < count; i++) {
        rises += numbers[i] > numbers[i - 1];
        falls += numbers[i] < numbers[i - 1];
    }
    return !rises != !falls;
}

/* 2 for a clock that the rows follow, 1 for another, and 0 for none. A time of day alone comes round again. */
static int rank_as_clock(const Column *column, size_t trained) {
    static const char *const counters[] = {"t", "ts", "time", "date", "day", "week", "epoch", "tick", "step", NULL};
    if (!column->numbers)
        return 0;
    bool follows = only_rises_or_falls(column->numbers, trained), has_dates = false;
    for (size_t i = 0; column->kind == COLUMN_TIMES && !has_dates && i < trained; i++)
        has_dates = fabs(column->numbers[i]) >= DAY_SECONDS;
    if (has_dates || clock_name_kind(column->name) == CLOCK_BY_NAME)
        return 1 + follows;
    bool counts = text_count_words(column->name, counters) && text_count_words(column->name, NULL) == 1;
    return follows && (column->kind == COLUMN_TIMES || counts) ? 2 : 0;
}

static void offer_clock(const Table *table, Collection *collection) {
    size_t trained = table->count - collection->examples.validation_count - collection->examples.test_count;
    const Column *clock = NULL;
    int best = 0;
    for (const Column *column = table->roles.columns; column < table->roles.columns + table->roles.count; column++) {
        int rank = rank_as_clock(column, trained);
        clock = rank > best ? column : clock;
        best = rank > best ? rank : best;
    }
    double time = 0;
    for (size_t i = table->count; clock && i--;)
        time = isnan(clock->numbers[i]) ? time : clock->numbers[i];
    for (size_t i = 0; clock && i < table->count; i++) {
        time = isnan(clock->numbers[i]) ? time : clock->numbers[i];
        buffer_add(&collection->times, &time, sizeof time);
    }
    collection->clock_name = clock ? clock->name : NULL;
    collection->clock_column = clock ? clock->position : NO_COLUMN;
}

static bool has_many_texts(const Table *table, size_t column) {
    uint32_t rows[SAMPLED_ROWS];
    for (size_t i = 0; i < SAMPLED_ROWS; i++)
        rows[i] = (uint32_t)(i * table->count / SAMPLED_ROWS);
    json_auto_t *few = column_count_texts(table_rows(table), &(Split){rows, SAMPLED_ROWS}, column, LEAST_GROUPS - 1);
    return !few;
}

static bool offer_column(const Table *table, const Column *column, ClueKind kind, Collection *collection) {
    GroupClue clue = {
        .kind = kind, .name = column->name, .column = column->position, .keys = calloc(table->count, sizeof(uint64_t))};
    for (size_t i = 0; clue.keys && i < table->count; i++) {
        const char *cell = table_cell(table->rows[i], column->position);
        clue.keys[i] = cell_is_gap(cell) ? hash_mix(1, i) : hash_text(0, cell);
    }
    if (clue.keys)
        buffer_add(&collection->clues, &clue, sizeof clue);
    if (collection->clues.failed)
        free(clue.keys);
    return clue.keys && !collection->clues.failed;
}

/* The most telling names come first. A column of numbers needs such a name. */
static bool offer_groups(const Table *table, Collection *collection) {
    static const ClueKind kinds[] = {CLUE_PERSON, CLUE_IDENTIFIER, CLUE_CATEGORY};
    const Roles *roles = &table->roles;
    bool ok = true;
    for (size_t k = 0; k < COUNT_OF(kinds); k++)
        for (const Column *column = roles->columns; ok && column < roles->columns + roles->count; column++) {
            bool texts = column->kind == COLUMN_CATEGORIES || column->kind == COLUMN_ID;
            if ((texts || (column->kind == COLUMN_NUMBERS && kinds[k] != CLUE_CATEGORY)) &&
                collection->clues.size < MOST_CLUES * sizeof(GroupClue) &&
                clue_kind_of_name(column->name) == kinds[k] &&
                (kinds[k] == CLUE_PERSON || has_many_texts(table, column->position)))
                ok = offer_column(table, column, kinds[k], collection);
        }
    return ok;
}

bool table_offer_clues(const Table *table, Collection *collection, Error *error) {
    if (!table->count)
        return true;
    offer_clock(table, collection);
    return (!collection->times.failed && (table->options->group || offer_groups(table, collection))) ||
           fail_memory(error);
}

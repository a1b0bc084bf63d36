#include "encoding/space.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A cell must span four doubles at this entry's place, so that its middle decodes to it despite rounding. */
static uint64_t most_cells(int entry) {
    return UINT64_C(1) << (50 - (entry ? ilogb(entry) : 0));
}

bool space_from_json(int genes, json_t *types, Space *space, Error *error) {
    *space = (Space){.genes = genes, .types = json_incref(types), .limits = NO_LIMITS};
    size_t count = json_array_size(types);
    if (!count || count > MOST_ENTRIES)
        return fail(error, ERROR_INPUT, "space.types: expected a list of 1 to %d entries", MOST_ENTRIES);
    space->entries = calloc(count, sizeof(Entry));
    if (!space->entries)
        return fail_memory(error);
    bool any_enabled = false;
    for (int i = 0; i < (int)count; i++) {
        space->entry_count++;
        if (!entry_from_json(json_array_get(types, (size_t)i), most_cells(i), &space->entries[i], error))
            return fail_at(error, "space.types[%d]", i);
        any_enabled |= space->entries[i].type != NULL;
    }
    return any_enabled || fail(error, ERROR_INPUT, "space.types: every entry is disabled");
}

void space_free(Space *space) {
    for (int i = 0; i < space->entry_count; i++)
        entry_free(&space->entries[i]);
    free(space->entries);
    json_decref(space->types);
    *space = (Space){0};
}

static int find_entry(const Space *space, const LayerType *type) {
    for (int i = 0; i < space->entry_count; i++)
        if (space->entries[i].type == type)
            return i;
    return -1;
}

bool space_has_custom_layers(const Space *space) {
    return find_entry(space, &custom_layer) >= 0;
}

static bool check_count(const Space *space, size_t count, Error *error) {
    return count == (size_t)space->genes ||
           fail(error, ERROR_INPUT, "expected %d genes (space.layers), got %zu", space->genes, count);
}

bool space_check_genes(const Space *space, const double *genes, size_t count, Error *error) {
    if (!check_count(space, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!isfinite(genes[i]))
            return fail(error, ERROR_INPUT, "gene %zu is not a finite number", i + 1);
    return true;
}

bool space_genes_from_text(const Space *space, const char *line, double genes[MOST_LAYERS], Error *error) {
    static const char blanks[] = " \t\r\n";
    size_t count = 0;
    for (line += strspn(line, blanks); *line; line += strspn(line, blanks), count++) {
        size_t length = strcspn(line, blanks);
        char *end;
        double gene = text_to_number(line, &end);
        if (end != line + length)
            return fail(error, ERROR_INPUT, "gene %zu: \"%.*s\" is not a number%s", count + 1,
                        length < 40 ? (int)length : 40, line,
                        *end == ',' ? "; use decimal points, and spaces between genes" : "");
        if (count < MOST_LAYERS)
            genes[count] = gene;
        line = end;
    }
    return space_check_genes(space, genes, count, error);
}

bool space_genes_from_json(const Space *space, const json_t *list, double genes[MOST_LAYERS], Error *error) {
    if (!json_is_array(list))
        return fail(error, ERROR_INPUT, "genes: expected a list of numbers, got %s", label_json(list).text);
    size_t count = json_array_size(list);
    for (size_t i = 0; i < count && i < MOST_LAYERS; i++)
        genes[i] = json_is_number(json_array_get(list, i)) ? json_number_value(json_array_get(list, i)) : NAN;
    return space_check_genes(space, genes, count, error);
}

int space_locate(const Space *space, double gene, uint64_t *cell) {
    int entry = gene <= 0 ? 0 : gene >= space->entry_count ? space->entry_count - 1 : (int)gene;
    uint64_t cells = space->entries[entry].cells;
    double place = (gene - entry) * (double)cells;
    *cell = place <= 0 ? 0 : place >= (double)cells ? cells - 1 : (uint64_t)place;
    return entry;
}

double space_gene(const Space *space, int entry, uint64_t cell) {
    return entry + ((double)cell + 0.5) / (double)space->entries[entry].cells;
}

void space_decode(const Space *space, const double *genes, Architecture *architecture) {
    architecture->input = space->input;
    architecture->classes = space->classes;
    architecture->layer_count = 0;
    for (int i = 0; i < space->genes; i++) {
        uint64_t cell;
        const Entry *entry = &space->entries[space_locate(space, genes[i], &cell)];
        if (entry->type)
            entry_decode(entry, cell, &architecture->layers[architecture->layer_count++]);
    }
}

Verdict space_check(const Space *space, const double *genes) {
    Architecture architecture;
    space_decode(space, genes, &architecture);
    return architecture_check(&architecture, space->limits, NULL);
}

static bool encode_layer(const Space *space, const Layer *layer, double *gene) {
    uint64_t cell;
    for (int i = 0; i < space->entry_count; i++)
        if (entry_encode(&space->entries[i], layer, &cell)) {
            *gene = space_gene(space, i, cell);
            return true;
        }
    return false;
}

bool space_encode(const Space *space, const Architecture *architecture, double *genes, Error *error) {
    int count = architecture->layer_count, disabled = find_entry(space, NULL);
    if (count > space->genes || (count < space->genes && disabled < 0))
        return fail(error, ERROR_INPUT, "%d layers, but space.layers is %d%s", count, space->genes,
                    count < space->genes ? " and space.types has no disabled entry" : "");
    for (int i = 0; i < count; i++)
        if (!encode_layer(space, &architecture->layers[i], &genes[i]))
            return fail(error, ERROR_INPUT, "no entry of space.types holds layer %d (%s)", i + 1,
                        architecture->layers[i].type->name);
    for (int i = count; i < space->genes; i++)
        genes[i] = space_gene(space, disabled, 0);
    return true;
}

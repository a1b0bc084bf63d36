#include "encoding/space.h"

#include "base/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A cell must span four doubles at this entry's place, so that its middle decodes to it despite rounding. */
static uint64_t most_cells(int entry) {
    return UINT64_C(1) << (50 - (entry ? ilogb(entry) : 0));
}

bool space_from_json(int layers, json_t *types, Space *space, Error *error) {
    *space = (Space){.genes = layers, .layers = layers, .types = json_incref(types), .limits = NO_LIMITS};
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

/* 32 and 32.0 are one value. */
static uint64_t value_hash(const json_t *value) {
    if (json_is_array(value)) {
        uint64_t hash = 3;
        for (size_t i = 0; i < json_array_size(value); i++)
            hash = hash_mix(hash, value_hash(json_array_get(value, i)));
        return hash;
    }
    double number = json_number_value(value);
    return json_is_number(value)   ? hash_bytes(0, &number, sizeof number)
           : json_is_string(value) ? hash_text(1, json_string_value(value))
                                   : hash_mix(2, json_is_null(value) ? 2 : json_is_true(value));
}

size_t choice_find(const Choice *choice, const json_t *wanted) {
    const json_t *value = json_object_get(wanted, choice->key);
    for (size_t i = 0; value && i < json_array_size(choice->values); i++)
        if (value_hash(json_array_get(choice->values, i)) == value_hash(value))
            return i;
    return json_array_size(choice->values);
}

static size_t find_option(const Choice *choice, const json_t *wanted) {
    size_t option = choice_find(choice, wanted);
    return option < json_array_size(choice->values) ? option : choice->usual;
}

bool space_add_choices(Space *space, json_t *lists, const json_t *usual, Error *error) {
    if ((size_t)space->layers + json_object_size(lists) > MOST_LAYERS)
        return fail(error, ERROR_INPUT, "space.layers and space.choices may have %d genes together", MOST_LAYERS);
    space->choice_lists = json_incref(lists);
    space->choices = calloc(json_object_size(lists) + 1, sizeof(Choice));
    if (!space->choices)
        return fail_memory(error);
    const char *key;
    json_t *values;
    json_object_foreach (lists, key, values) {
        Choice *choice = &space->choices[space->genes++ - space->layers];
        *choice = (Choice){.key = key, .values = values, .usual = (json_array_size(values) - 1) / 2};
        choice->usual = find_option(choice, usual);
    }
    return true;
}

void space_free(Space *space) {
    for (int i = 0; i < space->entry_count; i++)
        entry_free(&space->entries[i]);
    free(space->entries);
    free(space->choices);
    json_decref(space->types);
    json_decref(space->choice_lists);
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
    if (count == (size_t)space->genes)
        return true;
    return space->genes == space->layers
               ? fail(error, ERROR_INPUT, "expected %d genes (space.layers), got %zu", space->genes, count)
               : fail(error, ERROR_INPUT,
                      "expected %d genes (space.layers and space.choices), got %zu; or the %d of the layers alone",
                      space->genes, count, space->layers);
}

bool space_check_genes(const Space *space, const double *genes, size_t count, Error *error) {
    if (!check_count(space, count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!isfinite(genes[i]))
            return fail(error, ERROR_INPUT, "gene %zu is not a finite number", i + 1);
    return true;
}

static bool complete_genes(const Space *space, double *genes, size_t count, Error *error) {
    if (count == (size_t)space->layers)
        space_encode_choices(space, NULL, genes);
    return space_check_genes(space, genes, count == (size_t)space->layers ? (size_t)space->genes : count, error);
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
    return complete_genes(space, genes, count, error);
}

bool space_genes_from_json(const Space *space, const json_t *list, double genes[MOST_LAYERS], Error *error) {
    if (!json_is_array(list))
        return fail(error, ERROR_INPUT, "genes: expected a list of numbers, got %s", label_json(list).text);
    size_t count = json_array_size(list);
    for (size_t i = 0; i < count && i < MOST_LAYERS; i++)
        genes[i] = json_is_number(json_array_get(list, i)) ? json_number_value(json_array_get(list, i)) : NAN;
    return complete_genes(space, genes, count, error);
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

static double option_count(const Space *space, int at) {
    return (double)json_array_size(space->choices[at - space->layers].values);
}

size_t space_option(const Space *space, int at, double gene) {
    double count = option_count(space, at);
    return (size_t)fmin(fmax(gene / space->entry_count * count, 0), count - 1);
}

double space_option_gene(const Space *space, int at, size_t option) {
    return ((double)option + 0.5) / option_count(space, at) * space->entry_count;
}

void space_decode(const Space *space, const double *genes, Architecture *architecture) {
    space_decode_view(space, genes, architecture);
    architecture->classes = space->classes;
    architecture->gives_map = space->gives_map;
    architecture->layer_count = architecture->copies = 0;
    for (int i = 0; i < space->layers; i++) {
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

json_t *space_choices(const Space *space, const double *genes) {
    json_t *choices = space->genes > space->layers ? json_object() : NULL;
    for (int at = space->layers; at < space->genes; at++) {
        const Choice *choice = &space->choices[at - space->layers];
        json_object_set_new(choices, choice->key,
                            json_deep_copy(json_array_get(choice->values, space_option(space, at, genes[at]))));
    }
    return choices;
}

/* A sum, since the order of the keys means nothing. */
uint64_t candidate_hash(uint64_t architecture_hash, const json_t *choices) {
    const char *key;
    json_t *value;
    uint64_t hash = architecture_hash;
    json_object_foreach ((json_t *)choices, key, value)
        hash += hash_mix(hash_text(architecture_hash, key), value_hash(value));
    return hash;
}

uint64_t space_hash(const Space *space, const double *genes) {
    Architecture architecture;
    space_decode(space, genes, &architecture);
    json_auto_t *choices = space_choices(space, genes);
    return candidate_hash(architecture_hash(&architecture), choices);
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

bool space_round_layer(const Space *space, Layer *layer) {
    if (encode_layer(space, layer, &(double){0}))
        return true;
    for (const Entry *entry = space->entries; entry < space->entries + space->entry_count; entry++) {
        if (entry->type != layer->type)
            continue;
        Layer rounded = *layer;
        entry_round_sizes(entry, &rounded);
        if (entry_encode(entry, &rounded, &(uint64_t){0})) {
            *layer = rounded;
            return true;
        }
    }
    return false;
}

void space_encode_choices(const Space *space, const json_t *wanted, double *genes) {
    for (int at = space->layers; at < space->genes; at++)
        genes[at] = space_option_gene(space, at, find_option(&space->choices[at - space->layers], wanted));
}

bool space_check_choices(const Space *space, json_t *wanted, Error *error) {
    if (!json_is_object(wanted))
        return fail(error, ERROR_INPUT, "choices: expected an object of settings, got %s", label_json(wanted).text);
    const char *key;
    json_t *value;
    json_object_foreach (wanted, key, value) {
        Choice choice = {.key = key, .values = json_object_get(space->choice_lists, key)};
        if (choice_find(&choice, wanted) == json_array_size(choice.values))
            return fail(error, ERROR_INPUT, "choices: space.choices does not list %s for \"%s\"",
                        label_json(value).text, key);
    }
    return true;
}

bool space_encode(const Space *space, const Architecture *architecture, double *genes, Error *error) {
    int count = architecture->layer_count, disabled = find_entry(space, NULL);
    if (count > space->layers || (count < space->layers && disabled < 0))
        return fail(error, ERROR_INPUT, "%d layers, but space.layers is %d%s", count, space->layers,
                    count < space->layers ? " and space.types has no disabled entry" : "");
    for (int i = 0; i < count; i++)
        if (!encode_layer(space, &architecture->layers[i], &genes[i]))
            return fail(error, ERROR_INPUT, "no entry of space.types holds layer %d (%s)", i + 1,
                        architecture->layers[i].type->name);
    for (int i = count; i < space->layers; i++)
        genes[i] = space_gene(space, disabled, 0);
    space_encode_choices(space, NULL, genes);
    return true;
}

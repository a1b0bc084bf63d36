#include "run/designs.h"

#include "run/auto_space.h"
#include "run/presets.h"

#include <math.h>
#include <stdlib.h>

/* A sequence with so many channels is taken for a spectrogram. */
enum { FEWEST_BANDS = 16, LEAST_WIDTH = 4 };
/* A design's sizes are so far apart, and so many of them lie below the size as it is written. */
#define SIZE_STEP 1.15
enum { SMALLER_SIZES = 50 };
/* Outside these sizes a design is too thin or too wide for its depth. And it has to fill so much more than the one
 * before it. */
#define THIN_SIZE 0.04
#define WIDE_SIZE 3.0
#define HANDICAP 1.1
#define NARROWING_STEP 0.9
#define BINDING_SHARE 0.7
#define MOST_SLOWING 1.05
enum { MOST_NARROWINGS = 40, MOST_WIDENINGS = 6 };

typedef struct {
    double width, depth, least_width;
} Scale;

typedef struct {
    Architecture network;
    int stem_layers;
} Design;

/* Gives the nearest layer that the space holds. False if it has none like it. */
static bool scale_layer(const Space *space, Scale scale, Layer *layer) {
    for (int i = 0; layer->type->fields[i].name; i++) {
        double *value = &layer->values[i];
        SizeField field = entry_size_field(layer->type->fields[i].name);
        if (field == SIZE_FIELD_WIDTH)
            *value = fmax(*value * scale.width, scale.least_width);
        else if (field == SIZE_FIELD_DEPTH && *value > 1)
            *value *= scale.depth;
    }
    return space_round_layer(space, layer);
}

/* `size` multiplies the weights, by depth for a quarter and by width for the rest. */
static Scale scale_of(double size) {
    return (Scale){.width = pow(size, 3.0 / 8), .depth = pow(size, 1.0 / 4), .least_width = LEAST_WIDTH};
}

/* A stem works on the largest tensors, so it never grows. */
static bool scale_design(const Space *space, const Design *design, Scale scale, Architecture *network) {
    Scale of_stem = scale.width < 1 ? scale : scale_of(1);
    *network = design->network;
    for (int i = 0; i < network->layer_count; i++)
        if (!scale_layer(space, i < design->stem_layers ? of_stem : scale, &network->layers[i]))
            return false;
    return space_encode(space, network, (double[MOST_LAYERS]){0}, &(Error){0});
}

static bool fits(const Architecture *network, Limits limits) {
    return !architecture_check(network, limits, NULL).fault;
}

static Layer narrowed(const Space *space, Layer layer, int steps) {
    Layer narrow = layer;
    return scale_layer(space, (Scale){.width = pow(NARROWING_STEP, steps), .depth = 1}, &narrow) ? narrow : layer;
}

/* Narrows all layers until it fits, and then widens each again as far as it can, the last first. */
void designs_narrow(const Space *space, Architecture *network) {
    const Architecture full = *network;
    int steps = 0;
    while (!fits(network, space->limits)) {
        if (++steps == MOST_NARROWINGS) {
            *network = full;
            return;
        }
        for (int i = 0; i < full.layer_count; i++)
            network->layers[i] = narrowed(space, full.layers[i], steps);
    }
    for (int wider = steps - 1; wider >= 0 && wider >= steps - MOST_WIDENINGS; wider--)
        for (int i = full.layer_count - 1; i >= 0; i--) {
            Layer fitting = network->layers[i];
            network->layers[i] = narrowed(space, full.layers[i], wider);
            network->layers[i] = fits(network, space->limits) ? network->layers[i] : fitting;
        }
}

static Measured measure(const Architecture *network) {
    Graph *graph = architecture_lower(network, &(Error){0});
    Measured measured = {0};
    if (graph)
        measured = (Measured){.parameters = (double)graph->parameters, .effort = cost_effort(graph)};
    free(graph);
    return measured;
}

/* Where the limit on parameters decides a design's size, what is left of it goes to the last layers, whose weights cost
 * the least time. */
static void use_spare_parameters(const Space *space, Architecture *network) {
    Measured before = measure(network);
    if (space->limits.parameters < 0 || before.parameters < BINDING_SHARE * (double)space->limits.parameters)
        return;
    for (int i = network->layer_count - 1; i >= network->layer_count / 2; i--) {
        const Layer layer = network->layers[i];
        for (int steps = 1; steps <= MOST_WIDENINGS; steps++) {
            Layer fitting = network->layers[i];
            network->layers[i] = narrowed(space, layer, -steps);
            if (!fits(network, space->limits) || measure(network).effort.padded > MOST_SLOWING * before.effort.padded)
                network->layers[i] = fitting;
        }
    }
}

Measured designs_measure(const Space *space, const json_t *layers) {
    Architecture network = space_blank(space);
    return architecture_read_layers(layers, "space.seeds", &network, &(Error){0}) ? measure(&network) : (Measured){0};
}

/* Finds the smallest size that is past the limits, unless the time ends sooner. Returns how well the design fills
 * both: few weights are best spent with much work on each, and little time on many weights. */
static double choose_size(const Space *space, const Design *design, double most_size, double most_effort,
                          Scale *chosen) {
    Limits limits = space->limits;
    limits.parameters = (int64_t)auto_space_parameters(limits);
    Architecture network;
    double fill = 0;
    for (int step = -SMALLER_SIZES; pow(SIZE_STEP, step) <= most_size; step++) {
        double size = pow(SIZE_STEP, step);
        Measured measured = scale_design(space, design, scale_of(size), &network) ? measure(&network) : (Measured){0};
        if (measured.effort.padded > most_effort && fill)
            break;
        *chosen = scale_of(size);
        if (!measured.parameters || !fits(&network, limits))
            break;
        fill = measured.parameters * measured.effort.useful * fmin(fmin(size / THIN_SIZE, WIDE_SIZE / size), 1) *
               pow(fmin(most_effort / measured.effort.padded, 1), 4);
    }
    return fill;
}

/* A pool is left out where the input has become too small for it. */
static bool read_design(const Space *space, const json_t *family, json_t *written, Design *design) {
    Shape input = space->input;
    int side = is_sequence(input) || input.width < input.height ? input.width : input.height;
    *design = (Design){.network = space_blank(space),
                       .stem_layers = json_object_get(family, "stem") ? auto_space_halvings(input) : 0};
    json_auto_t *layers = json_array();
    for (int at = -design->stem_layers; at < (int)json_array_size(written); at++) {
        json_t *layer = json_copy(at < 0 ? json_object_get(family, "stem") : json_array_get(written, (size_t)at));
        const char *type = json_get_text(layer, "type");
        json_object_update_missing(layer, json_object_get(json_object_get(family, "defaults"), type));
        if (at == -design->stem_layers && at < -1)
            json_object_set_new(layer, "filters", json_integer(json_get_integer(layer, "filters") / 2));
        if (strcmp(type, max_pool_layer.name) != 0 || side >= 4) {
            json_array_append(layers, layer);
            if (json_object_get(layer, is_sequence(input) ? "stride_w" : "stride"))
                side = (side + (at < 0)) / 2;
        }
        json_decref(layer);
    }
    return architecture_read_layers(layers, "a design", &design->network, &(Error){0});
}

json_t *designs_of_family(const Space *space, const json_t *family, double most_effort) {
    double growth = fmax(auto_space_parameters(space->limits) / BASE_PARAMETERS, 1);
    double most_size = growth * json_get_number(family, "most_size");
    json_auto_t *fills = json_array();
    json_t *seeds = json_array(), *written;
    size_t index;
    json_array_foreach (json_object_get(family, "designs"), index, written) {
        Design design;
        Architecture network;
        Scale scale = {.width = auto_space_width_scale(space->limits), .depth = 1};
        if (!read_design(space, family, written, &design))
            continue;
        double fill = choose_size(space, &design, most_size, most_effort, &scale) / pow(HANDICAP, (double)index);
        if (!scale_design(space, &design, scale, &network))
            continue;
        designs_narrow(space, &network);
        if (most_size > 0)
            use_spare_parameters(space, &network);
        size_t at = json_array_size(fills);
        while (at > 0 && json_real_value(json_array_get(fills, at - 1)) < fill)
            at--;
        json_auto_t *whole = architecture_to_json(&network);
        json_array_insert_new(fills, at, json_real(fill));
        json_array_insert(seeds, at, json_object_get(whole, "layers"));
    }
    return seeds;
}

json_t *designs_for(const Space *space, double most_effort) {
    const char *name = space->input.flat                       ? "tables"
                       : !is_sequence(space->input)            ? "pictures"
                       : space->input.channels >= FEWEST_BANDS ? "spectrograms"
                                                               : "sequences";
    json_auto_t *families = json_loads(embedded_text(design_files, name), 0, NULL);
    for (size_t i = 0; i < json_array_size(families); i++) {
        json_t *seeds = designs_of_family(space, json_array_get(families, i), most_effort);
        if (json_array_size(seeds))
            return seeds;
        json_decref(seeds);
    }
    return json_array();
}

/* The file has the coarsest first. */
json_t *designs_for_objects(const Space *space, double object_pixels, double most_effort) {
    json_auto_t *file = json_loads(embedded_text(design_files, "maps"), 0, NULL);
    json_t *seeds = json_array(), *families = json_object_get(file, "families");
    size_t count = json_array_size(families), best = 0;
    while (best + 1 < count && json_get_number(json_array_get(families, best), "least_object_pixels") > object_pixels)
        best++;
    const size_t order[] = {best, best + 1, best - 1};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        json_auto_t *family = json_copy(json_array_get(families, order[i]));
        json_object_update_missing(family, file);
        json_auto_t *designs = designs_of_family(space, family, most_effort);
        json_array_extend(seeds, designs);
    }
    return seeds;
}

#include "oracle/rank/pretrained.h"

#include "encoding/graph_json.h"
#include "encoding/trunk.h"
#include "run/model_file.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_FILTERS = 4, MOST_BEST = 3, LARGEST_ENLARGED_AREA = 128 * 128 };

static bool read_model(const char *path, BaseModel *model, Error *error) {
    Buffer file = {0};
    json_auto_t *header = model_file_read(path, &file, error);
    buffer_free(&file);
    const json_t *metadata = json_object_get(header, "__metadata__");
    json_auto_t *graph = header ? json_get_embedded(metadata, "graph", error) : NULL;
    json_auto_t *description = graph ? json_get_embedded(metadata, "preprocessing", error) : NULL;
    snprintf(model->checksum.text, sizeof model->checksum.text, "%s", json_get_text(metadata, "checksum"));
    snprintf(model->fingerprint.text, sizeof model->fingerprint.text, "%s",
             json_get_text(metadata, "data_fingerprint"));
    return description && (model->graph = graph_from_json(graph, error)) &&
           front_end_read(description, model->graph->input, &model->front_end, error) &&
           front_end_read_features(&model->front_end, &model->features, error);
}

/* Pictures may have any size. Other features are the model's own, so no view may change them. */
static bool keep_features(Settings *settings, Transform transform, Error *error) {
    return settings_put(settings, "data.centre", json_boolean(transform.centre), error) &&
           settings_put(settings, "data.spectrum", json_boolean(transform.spectrum), error) &&
           settings_put(settings, "data.bins", json_integer(transform.bins ? transform.bins : 1), error);
}

bool pretrained_follow(Settings *settings, BaseModel *model, DataOptions *options, Error *error) {
    if (!read_model(settings->search.pretrained, model, error))
        return fail_at(error, "--from");
    Shape shape = model->features.shape;
    if (model->features.kind != FRONT_END_VALUES || !examples_are_pictures(shape, model->features.type)) {
        options->front_end = &model->features;
        options->adapts = true;
        return keep_features(settings, model->front_end.view.transform, error);
    }
    options->may_enlarge = !options->height && shape.height * shape.width <= LARGEST_ENLARGED_AREA;
    options->width = options->height ? options->width : shape.width;
    options->height = options->height ? options->height : shape.height;
    options->channels = shape.channels;
    return true;
}

/* All of them; but a map needs those alone that keep it as fine as the first design has it. */
static int usable_stages(const Settings *settings, const TrunkOp *ops, int count) {
    Space space = {0};
    double genes[MOST_LAYERS];
    Architecture design;
    Graph *graph = NULL;
    if (head_gives_map(settings->data.task) && json_array_size(settings->space.seeds) &&
        settings_space(settings, &space, &(Error){0}) && settings_seed_genes(settings, &space, 0, genes, &(Error){0})) {
        space_decode(&space, genes, &design);
        graph = architecture_lower(&design, &(Error){0});
    }
    double most = graph ? round((double)graph->input.width / graph_output(graph).width) : INFINITY,
           strides[MOST_OPS + 1] = {1};
    free(graph);
    space_free(&space);
    for (int i = 0; i < count; i++)
        if ((strides[i + 1] = strides[ops[i].input] * ops[i].spec.window.stride_w) > most)
            return (int)fmax(ops[i].stage - 1, 1);
    return ops[count - 1].stage;
}

static json_t *entry_of(const TrunkOp *ops, int count, int stages, const char *weights) {
    int widest = 1;
    json_t *tuned = json_pack("[i]", 0), *filters = json_array();
    for (int i = 0; i < count && ops[i].stage <= stages; i++)
        widest = ops[i].spec.channels > widest ? ops[i].spec.channels : widest;
    for (int thirds = 1; thirds <= 3; thirds++)
        if (stages * thirds / 3 > stages * (thirds - 1) / 3)
            json_array_append_new(tuned, json_integer(stages * thirds / 3));
    for (int width = LEAST_FILTERS; width < widest; width += (int)fmax(exp2(floor(log2(width)) - 2), 2))
        json_array_append_new(filters, json_integer(width));
    json_array_append_new(filters, json_integer(widest));
    return json_pack("{ss s{si si} so so so}", "type", pretrained_layer.name, "stages", "from", (stages + 2) / 3, "to",
                     stages, "tuned", tuned, "filters", filters, "network", trunk_to_json(ops, count, weights));
}

static json_t *seed_of(const Space *space, json_t *entry, int64_t stages, json_t *tuned, json_t *filters,
                       json_t *size) {
    json_t *layer = json_copy(entry);
    json_object_update_new(layer,
                           json_pack("{sI sO sO}", "stages", (json_int_t)stages, "tuned", tuned, "filters", filters));
    /* A trunk's early stages see too little of a large object. */
    json_t *last = space->gives_map    ? json_pack("{ss si si si ss}", "type", inverted_layer.name, "filters", 32,
                                                   "kernel", 5, "repeats", 2, "activation", "hard_swish")
                   : space->input.flat ? NULL
                                       : json_pack("{ss}", "type", global_avg_pool_layer.name);
    return json_pack("{s[oo*] s{sO*}}", "layers", layer, last, "choices", "data.size", size);
}

/* 0 if it passes a limit. */
static double parameters_of(const Space *space, const json_t *seed) {
    Architecture network = space_blank(space);
    space_apply_choices(space, json_object_get(seed, "choices"), &network);
    if (!architecture_read_layers(seed_layers(seed), "", &network, &(Error){0}))
        return 0;
    return architecture_check(&network, space->limits, NULL).fault
               ? 0
               : (double)architecture_check(&network, NO_LIMITS, NULL).parameters;
}

/* The cut up to `last`, and the width, that keep the most weights within the limits. Pruning costs more than cutting.
 */
static json_t *best_fit(const Space *space, json_t *entry, int64_t last, json_t *tuned, json_t *size) {
    const double pruned_worth = 0.7;
    json_t *best = NULL, *widths = json_object_get(entry, "filters");
    double most = 0;
    for (int64_t stages = last; stages >= json_get_integer(json_object_get(entry, "stages"), "from"); stages--)
        for (size_t i = json_array_size(widths); i-- > 0;) {
            json_auto_t *seed = seed_of(space, entry, stages, tuned, json_array_get(widths, i), size);
            double worth = parameters_of(space, seed) * (i + 1 < json_array_size(widths) ? pruned_worth : 1);
            if (worth > most) {
                json_decref(best);
                best = json_incref(seed);
                most = worth;
            }
            if (worth > 0)
                break;
        }
    return best;
}

/* How many of the sizes, from the smallest, fit with at least half of the weights that a smaller one keeps. */
static size_t count_sound_sizes(const Space *space, json_t *entry, json_t *sizes) {
    int64_t stages = json_get_integer(json_object_get(entry, "stages"), "to");
    size_t count = 1;
    double most = 0;
    for (size_t at = 0; at < json_array_size(sizes); at++) {
        json_auto_t *seed = best_fit(space, entry, stages, json_array_get(json_object_get(entry, "tuned"), 0),
                                     json_array_get(sizes, at));
        double parameters = parameters_of(space, seed);
        most = fmax(most, parameters);
        count = 2 * parameters >= most ? at + 1 : count;
    }
    return count;
}

/* At the largest sound size: most stages tuned, fewer, and none; and an earlier cut, whose features are more
 * general. The next size gets the first of those. */
static json_t *seeds_for(const Space *space, json_t *entry) {
    static const struct {
        size_t thirds;
        double depth;
    } plans[] = {{2, 1}, {1, 1}, {0, 1}, {2, 0.85}};
    json_t *seeds = json_array(), *sizes = json_object_get(space->choice_lists, "data.size"),
           *tuned = json_object_get(entry, "tuned");
    double stages = json_get_number(json_object_get(entry, "stages"), "to");
    for (size_t at = count_sound_sizes(space, entry, sizes), fitting = 0;
         at-- > 0 && fitting<2; fitting += json_array_size(seeds)> 0)
        for (size_t i = 0; i < (fitting ? 1 : COUNT_OF(plans)); i++) {
            json_t *share =
                json_array_get(tuned, (size_t)fmin((double)plans[i].thirds, (double)json_array_size(tuned) - 1));
            json_array_append_new(seeds, best_fit(space, entry, (int64_t)ceil(plans[i].depth * stages), share,
                                                  json_array_get(sizes, at)));
        }
    return seeds;
}

/* A picture's size is searched, and other features are not. */
static json_t *choices_for(const Settings *settings, bool sizes_are_open) {
    static const char *const of_features[] = {"data.window", "data.step", "data.bands"};
    InputFacts facts;
    json_t *choices = settings->space.choices ? json_copy(settings->space.choices) : json_object();
    json_auto_t *views = settings_facts(settings, &facts, &(Error){0}) ? view_options(facts) : NULL;
    if (sizes_are_open && !json_object_get(choices, "data.size"))
        json_object_set(choices, "data.size", json_object_get(views, "data.size"));
    for (size_t i = 0; i < COUNT_OF(of_features); i++)
        json_object_del(choices, of_features[i]);
    return choices;
}

bool pretrained_widen_space(Settings *settings, const BaseModel *model, bool adds_seeds, Error *error) {
    TrunkOp ops[MOST_OPS];
    int count = trunk_list(model->graph, ops);
    if (!count)
        return fail(error, ERROR_INPUT, "--from: %s has no layers before its head", settings->search.pretrained);
    json_auto_t *entry = entry_of(ops, count, usable_stages(settings, ops, count), model->checksum.text);
    for (size_t i = 0; i < json_array_size(settings->space.types); i++) {
        const json_t *network = json_object_get(json_array_get(settings->space.types, i), "network");
        if (network)
            return json_equal(network, json_object_get(entry, "network")) ||
                   fail(error, ERROR_INPUT, "--from: %s has changed since the run began with it",
                        settings->search.pretrained);
    }
    /* The time is no reason to prune what has been trained already. */
    if (settings_is_auto(settings, "search.macs") && !settings_put(settings, "search.macs", json_null(), error))
        return false;
    json_t *types = json_copy(settings->space.types);
    json_array_append(types, entry);
    Space space = {0};
    bool ok =
        settings_put(settings, "space.types", types, error) &&
        settings_put(settings, "space.choices",
                     choices_for(settings, json_is_null(json_object_get(settings->values, "data.size"))), error) &&
        settings_space(settings, &space, error);
    if (ok && adds_seeds) {
        json_t *seeds = seeds_for(&space, entry);
        for (size_t i = 0; i < MOST_BEST; i++)
            json_array_append(seeds, json_array_get(settings->space.seeds, i));
        ok = settings_put(settings, "space.seeds", seeds, error) && settings_check_seeds(settings, true, error);
    }
    space_free(&space);
    return ok;
}

void pretrained_close(BaseModel *model) {
    free(model->graph);
    front_end_free(&model->front_end);
    front_end_free(&model->features);
}

/* Whether a search pools its folds (settings_pool), and how long its trials then are. It does for a table, and for
 * other data where examples are scarcer than weights, if the time is enough for a portfolio's trials. */
#include "run/designs.h"
#include "run/portfolio.h"
#include "run/settler.h"

#include <math.h>
#include <string.h>

/* Below the first, all examples take a turn at validating. The second are for other data than tables. */
enum { FOLDED_EXAMPLES = 5000, MOST_EXAMPLES = 20000, FOLDS = 4, MOST_SCORED = 10000 };
/* Trials get shorter to fit the time, down to the first share of their steps, and then fewer, down to the second. */
#define LEAST_STEP_SHARE 0.3
#define LEAST_TIME_SHARE 0.1

/* Who sets one of these has the other way of training in mind. */
static bool is_left_open(const Settler *settler) {
    static const char *const keys[] = {"training.epochs", "final.epochs", "data.limit", "final.candidates",
                                       "final.group"};
    const Settings *settings = settler->settings;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!settings_is_auto(settings, keys[i]))
            return false;
    return settings_is_auto(settings, "training.keep") && settings->final.patience == UNSET &&
           settings->training.steps != UNSET && (settings_is_auto(settings, "final.refit") || settings->final.refit) &&
           !settings->oracle.command && settings->search.optimizer != OPTIMIZER_TLBO;
}

/* A measured value may be a place or a size. And AdamW could not take the rates that suit Muon's convolutions. */
static void settle_usual(Settler *settler, json_t *usual, Shape input) {
    static const char *const moves[] = {"training.warp", "training.crop", NULL};
    const Settings *settings = settler->settings;
    const char *key;
    json_t *value;
    json_object_foreach (usual, key, value)
        if (text_find(moves, key) >= 0 ? head_of(settings->data.task)->targets_survive_moves
                                       : strcmp(key, "training.learning_rate") != 0 || input.flat ||
                                             settings->training.optimizer == TRAINING_MUON)
            settle(settler, key, json_incref(value));
}

json_t *settle_pooling(Settler *settler, const Space *space, json_t **designs) {
    const Settings *settings = settler->settings;
    Circumstances circumstances = settler->circumstances;
    json_auto_t *portfolio = portfolio_for(space->facts);
    bool timed = settings->search.seconds != UNSET, has_designs = json_object_get(portfolio, "designs");
    if (!portfolio || !circumstances.may_pool || !is_left_open(settler) || (!timed && !has_designs) ||
        (!space->input.flat && circumstances.examples >= MOST_EXAMPLES))
        return NULL;
    json_t *usual = json_object_get(portfolio, "usual");
    double steps = json_get_number(portfolio, "steps"), batch = settings->training.batch > 0
                                                                    ? (double)settings->training.batch
                                                                    : json_get_number(usual, "training.batch");
    double effort =
        timed ? POOLED_TRIAL_SHARE * settings->search.seconds * circumstances.speed / steps / batch : INFINITY;
    json_auto_t *own = !settings_is_auto(settings, "space.seeds") ? json_incref(settings->space.seeds)
                       : has_designs                              ? designs_of_family(space, portfolio, INFINITY)
                                                                  : designs_for(space, 2 * effort);
    Measured first = designs_measure(space, seed_layers(json_array_get(own, 0)));
    double share = fmin(effort / first.effort.padded, 1);
    if (!first.parameters || share < LEAST_TIME_SHARE ||
        (!space->input.flat && first.parameters <= (double)circumstances.examples))
        return NULL;
    bool folded = !circumstances.by_time && (!space->input.flat || circumstances.examples < FOLDED_EXAMPLES);
    settle(settler, "data.folds", json_integer(folded ? FOLDS : 1));
    settle(settler, "training.steps",
           json_integer((json_int_t)ceil(fmax(share, LEAST_STEP_SHARE) * steps / (double)settings->data.folds)));
    settle_usual(settler, usual, space->input);
    double epochs = (double)(settings->training.steps * settings->training.batch) / (double)circumstances.examples;
    settle(settler, "training.epochs", json_integer((json_int_t)fmin(ceil(epochs), 1e6)));
    settle(settler, "training.keep", json_string(keep_names[KEEP_LAST]));
    settle(settler, "data.limit", json_null());
    settle(settler, "data.validation_limit", json_integer(MOST_SCORED));
    settle(settler, "search.size_bonus", json_real(0));
    settle(settler, "final.refit", json_true());
    *designs = json_incref(own);
    return json_incref(portfolio);
}

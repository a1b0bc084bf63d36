/* The log of a trial's cost is taken for a sum: of a term for each choice, of several for the network, and of noise. */
#include "report/effects.h"

#include "report/evidence.h"

#include <math.h>
#include <stdlib.h>

/* A choice mattered if so many draws agree on the sign of its effect. A draw without the choice agrees with none. */
#define SURE_SHARE 0.95
/* Before any evidence: that a term of a choice is there, one of the whole network, and one of a layer. */
#define CHOICE_CHANCE 0.2
#define NETWORK_CHANCE 0.5
#define LAYER_CHANCE 0.15
enum { NETWORK_TERMS = 4, MOST_LAYER_TERMS = 32, MOST_CHOICES = 128 };

/* Of the draws of what the log cost gains if a value replaces the winner's. */
typedef struct {
    double sum, squares, above, below;
} Tally;

/* One choice. Level 0 is the winner's value, whether or not a trial had it. */
typedef struct {
    const char *key;
    json_t *values[MOST_CASES + 1];
    double ranks[MOST_CASES + 1]; /* from -1 to 1 for three numbers or more; else 0 */
    const Term *factor, *slope;   /* there is no slope without ranks */
    Tally tallies[MOST_CASES + 1];
} Effect;

typedef struct {
    Additive model;
    const Trial *trials[MOST_CASES];
    json_t *events[MOST_CASES];
    Effect *effects;
    size_t effect_count;
    double draws;
} Study;

/* Gives equal values one level. `distinct` may start with some levels, and ends with them all. A value may be NULL. */
static Term *add_factor(Additive *model, double chance, json_t *const *values, json_t **distinct, size_t known) {
    Term *term = &model->terms[model->term_count++];
    for (size_t i = 0; i < model->count; i++) {
        size_t level = 0;
        while (level < known && distinct[level] != values[i] && !json_equal(distinct[level], values[i]))
            level++;
        if (level == known)
            distinct[known++] = values[i];
        term->levels[i] = (uint16_t)level;
        term->x[i] = 1;
    }
    term->chance = chance;
    term->level_count = known;
    return term;
}

/* The caller sets its x. */
static Term *add_slope(Additive *model, double chance) {
    Term *term = &model->terms[model->term_count++];
    term->chance = chance;
    term->level_count = 1;
    return term;
}

static void standardize(double *x, size_t count) {
    double mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++)
        mean += x[i] / (double)count;
    for (size_t i = 0; i < count; i++)
        variance += pow(x[i] - mean, 2) / (double)count;
    for (size_t i = 0; i < count; i++)
        x[i] = variance > 1e-12 ? (x[i] - mean) / sqrt(variance) : 0;
}

static json_t *layers_of(const json_t *event) {
    return json_object_get(json_object_get(event, "architecture"), "layers");
}

/* A search settles on good layers and on some choices at the same time, and the latter must not get the credit. So
 * beside the network itself, its size and each of its layers, the trial's place in the search has a term. */
static void add_network(Study *study) {
    Additive *model = &study->model;
    json_t *values[MOST_CASES], *distinct[MOST_CASES];
    Term *size = add_slope(model, NETWORK_CHANCE), *bend = add_slope(model, NETWORK_CHANCE),
         *progress = add_slope(model, NETWORK_CHANCE);
    size_t depth = 0;
    for (size_t i = 0; i < model->count; i++) {
        const Trial *trial = study->trials[i];
        size->x[i] = log(fmax(ranking_size(trial->parameters, trial->macs), 1));
        progress->x[i] = (double)i;
        values[i] = layers_of(study->events[i]);
        depth = json_array_size(values[i]) > depth ? json_array_size(values[i]) : depth;
    }
    add_factor(model, NETWORK_CHANCE, values, distinct, 0);
    standardize(size->x, model->count);
    for (size_t i = 0; i < model->count; i++)
        bend->x[i] = size->x[i] * size->x[i];
    standardize(bend->x, model->count);
    standardize(progress->x, model->count);
    for (size_t at = 0; at < depth && at < MOST_LAYER_TERMS; at++) {
        for (size_t i = 0; i < model->count; i++)
            values[i] = json_array_get(layers_of(study->events[i]), at);
        add_factor(model, LAYER_CHANCE, values, distinct, 0);
    }
}

static bool rank_values(Effect *effect) {
    size_t count = effect->factor->level_count;
    bool numbers = count > 2;
    for (size_t i = 0; i < count; i++)
        numbers &= json_is_number(effect->values[i]);
    for (size_t i = 0; numbers && i < count; i++) {
        double lower = 0;
        for (size_t j = 0; j < count; j++)
            lower += json_number_value(effect->values[j]) < json_number_value(effect->values[i]);
        effect->ranks[i] = 2 * lower / (double)(count - 1) - 1;
    }
    return numbers;
}

/* Numbers also get a slope, through which values that few trials had speak for each other. */
static void add_choice(Study *study, const char *key, json_t *winners) {
    Additive *model = &study->model;
    Effect *effect = &study->effects[study->effect_count++];
    json_t *values[MOST_CASES];
    for (size_t i = 0; i < model->count; i++)
        values[i] = json_object_get(json_object_get(study->events[i], "choices"), key);
    effect->key = key;
    effect->values[0] = winners;
    effect->factor = add_factor(model, CHOICE_CHANCE, values, effect->values, 1);
    if (!rank_values(effect))
        return;
    Term *slope = add_slope(model, CHOICE_CHANCE);
    for (size_t i = 0; i < model->count; i++)
        slope->x[i] = effect->ranks[effect->factor->levels[i]];
    effect->slope = slope;
}

static void tally_draw(void *context) {
    Study *study = context;
    study->draws++;
    for (Effect *effect = study->effects; effect < study->effects + study->effect_count; effect++)
        for (size_t level = 1; level < effect->factor->level_count; level++) {
            double gain = effect->factor->coefficients[level] - effect->factor->coefficients[0];
            gain += effect->slope ? effect->slope->coefficients[0] * (effect->ranks[level] - effect->ranks[0]) : 0;
            Tally *tally = &effect->tallies[level];
            tally->sum += gain;
            tally->squares += gain * gain;
            tally->above += gain > 0;
            tally->below += gain < 0;
        }
}

/* The cost with another value over that with the winner's, as a log. */
typedef struct {
    size_t level; /* 0 if there is no other */
    double mean, deviation;
    bool is_clear;
} Contrast;

/* Of the clear differences the largest, or else of all. */
static Contrast telling_contrast(const Effect *effect, double draws) {
    Contrast best = {0};
    for (size_t level = 1; level < effect->factor->level_count; level++) {
        const Tally *tally = &effect->tallies[level];
        Contrast next = {.level = level, .mean = tally->sum / draws};
        next.deviation = sqrt(fmax(tally->squares / draws - next.mean * next.mean, 0));
        next.is_clear = fmax(tally->above, tally->below) >= SURE_SHARE * draws && fabs(next.mean) > 2 * next.deviation;
        if (effect->values[level] &&
            (!best.level || (next.is_clear == best.is_clear ? fabs(next.mean) > fabs(best.mean) : next.is_clear)))
            best = next;
    }
    return best;
}

static json_int_t count_trials(const Study *study, const Effect *effect, size_t level) {
    json_int_t count = 0;
    for (size_t i = 0; i < study->model.count; i++)
        count += effect->factor->levels[i] == level;
    return count;
}

/* Asked only where the trials that count had no other value. Those that do not count may have had one. */
static bool was_varied(const RunRecord *record, const Study *study, const Effect *effect) {
    bool varied = false;
    for (size_t i = 0, counted = 0, fetched = 0; !varied && i < record->history.trial_end && fetched < MOST_CASES;
         i++) {
        const Trial *trial = &record->history.trials[i];
        if (counted < study->model.count && trial == study->trials[counted]) {
            counted++;
        } else if (trial->number) {
            json_auto_t *event = journal_fetch(&record->journal, trial->first.place, &(Error){0});
            const json_t *value = json_object_get(json_object_get(event, "choices"), effect->key);
            varied = value && !json_equal(value, effect->values[0]);
            fetched++;
        }
    }
    return varied;
}

static json_t *describe(const RunRecord *record, const Study *study, const Effect *effect) {
    Contrast contrast = telling_contrast(effect, study->draws);
    const char *verdict = contrast.is_clear                                     ? VERDICT_MATTERED
                          : contrast.level || was_varied(record, study, effect) ? "no clear effect"
                                                                                : "not varied";
    json_t *entry = json_pack("{ss sO sI ss}", "key", effect->key, "value", effect->values[0], "trials",
                              count_trials(study, effect, 0), "verdict", verdict);
    if (contrast.level)
        json_object_set_new(entry, "against",
                            json_pack("{sO sI so so so}", "value", effect->values[contrast.level], "trials",
                                      count_trials(study, effect, contrast.level), "cost_ratio",
                                      json_from_number(exp(contrast.mean)), "least",
                                      json_from_number(exp(contrast.mean - 2 * contrast.deviation)), "most",
                                      json_from_number(exp(contrast.mean + 2 * contrast.deviation))));
    return entry;
}

static json_t *study_choices(const RunRecord *record, Study *study, json_t *choices) {
    Additive *model = &study->model;
    evidence_gather(&record->history, model, study->trials);
    for (size_t i = 0; i < model->count; i++)
        study->events[i] = journal_fetch(&record->journal, study->trials[i]->first.place, &(Error){0});
    add_network(study);
    const char *key;
    json_t *value, *list = json_array();
    json_object_foreach (choices, key, value)
        add_choice(study, key, value);
    if (model->count)
        additive_sample(model, tally_draw, study);
    for (size_t i = 0; i < study->effect_count; i++)
        json_array_append_new(list, describe(record, study, &study->effects[i]));
    for (size_t i = 0; i < model->count; i++)
        json_decref(study->events[i]);
    return json_pack("{sI so}", "trials", (json_int_t)model->count, "choices", list);
}

json_t *effects_of(const RunRecord *record) {
    json_auto_t *winner = record->result ? json_incref(record->result) : record_winner(record);
    json_t *choices = json_object_get(winner, "choices");
    size_t count = json_object_size(choices);
    if (!count || count > MOST_CHOICES)
        return NULL;
    Study study = {.effects = calloc(count, sizeof(Effect)),
                   .model.terms = calloc(NETWORK_TERMS + MOST_LAYER_TERMS + 2 * count, sizeof(Term))};
    json_t *effects = study.effects && study.model.terms ? study_choices(record, &study, choices) : NULL;
    free(study.effects);
    free(study.model.terms);
    return effects;
}

#include "search/situation.h"

#include "run/cost.h"
#include "run/rungs.h"
#include "tlbo/optimizer.h"

#include <math.h>

/* Each thread has a gradient of its own to add up, which for dense layers takes what the thread would save. Other
 * blocks are never split into smaller ones, or one more core would slow the winner down. */
int situation_core_blocks(int cores, Shape input) {
    return input.flat ? cores : (int)fmax(floor((double)cores / MOST_TRAINING_THREADS), 1);
}

Situation situation_of(const Oracle *oracle) {
    const Settings *settings = oracle_settings(oracle);
    Resources resources = oracle_resources(oracle);
    Progress progress = oracle_progress(oracle);
    Situation situation = {.settings = settings,
                           .history = oracle_history(oracle),
                           .input = oracle_space(oracle)->input,
                           .now = progress.seconds,
                           .workers = progress.active_workers ? progress.active_workers : resources.workers,
                           .speed = resources.speed};
    for (int split = 0; split < SPLIT_COUNT; split++)
        situation.examples[split] = oracle_data(oracle)->splits[split].count;
    for (size_t i = 0; i < json_array_size(resources.plans); i++) {
        const json_t *rank = json_array_get(resources.plans, i);
        situation.devices += resources.on_gpus
                                 ? (int)json_array_size(json_object_get(rank, "devices"))
                                 : situation_core_blocks((int)json_get_integer(rank, "threads"), situation.input);
    }
    /* A user who asks for a group gets its workers, even if they then share cores. */
    situation.devices = (int)fmin(fmax(situation.devices, (double)settings->group), situation.workers);
    int peers = (int)fmax((double)settings->finalists, situation.devices);
    situation.threads = resources.on_gpus ? 1 : oracle_threads_each(oracle, peers);
    return situation;
}

/* A few validation examples would choose among several sizes by luck. So where the trials are cross-validated, and the
 * models are trained anew anyway, the finalists are too, unless they go by their trials' scores. */
Training situation_final_recipe(const Situation *situation) {
    const Settings *settings = situation->settings;
    Training training = settings->final;
    training.folds = settings_pool(settings)                  ? 0
                     : settings->models > 1 && training.refit ? settings->data.folds
                                                              : training.folds;
    return training;
}

double situation_epoch_examples(const Situation *situation, const Training *training) {
    return cost_epoch_examples(training, situation->examples[SPLIT_TRAIN], situation->examples[SPLIT_VALIDATION]);
}

double situation_example_seconds(const Situation *situation, const Trial *trial) {
    const Observation *seen = trial_longest(trial);
    Training training = rung_training(situation->settings, situation->examples[SPLIT_TRAIN], trial_top_rung(trial));
    return seen->seconds / fmax((double)seen->epochs, 1) / situation_epoch_examples(situation, &training);
}

double situation_epoch_seconds(const Situation *situation, const Trial *trial, int members) {
    Training final = situation_final_recipe(situation);
    return situation_example_seconds(situation, trial) * situation_epoch_examples(situation, &final) /
           cost_speed_up(situation->threads, members);
}

static double scored_examples(const Situation *situation, const Training *training) {
    double examples = (double)situation->examples[SPLIT_VALIDATION];
    if (training->folds > 1)
        return examples + (double)situation->examples[SPLIT_TRAIN];
    return training->validation_examples > 0 ? fmin(examples, (double)training->validation_examples) : examples;
}

/* A cross-entropy comes mostly from the few that are wrong, so its noise stays where the cost is small. */
double situation_cost_noise(const Situation *situation, double cost, const Training *training) {
    return (!head_of(situation->history->head)->has_classes ? 0.5 * cost : fmax(1.5 * cost, 0.5)) /
           sqrt(fmax(scored_examples(situation, training), 1));
}

static int64_t most_proposals(const Settings *settings) {
    return problem_most_proposals((size_t)settings->search.population, settings->search.cycles);
}

int64_t situation_most_trials(const Situation *situation) {
    int64_t trials = situation->settings->search.trials, proposals = most_proposals(situation->settings);
    return trials != UNSET && trials < proposals ? trials : proposals;
}

double situation_seconds_left(const Situation *situation, int64_t answered) {
    const Settings *settings = situation->settings;
    double finished = (double)situation->history->finished;
    double done = settings->search.cycles == UNSET ? 0 : (double)answered / (double)most_proposals(settings);
    if (settings->search.trials != UNSET)
        done = fmax(done, finished / (double)settings->search.trials);
    double by_pace = done > 0 && finished ? situation->now * (1 - done) / done : INFINITY;
    return settings->search.seconds == UNSET ? by_pace : fmin(by_pace, settings->search.seconds - situation->now);
}

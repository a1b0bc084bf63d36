#include "search/budget.h"

#include "tlbo/optimizer.h"

#include <math.h>

#define MOST_FINAL_SHARE 0.6
/* After a late kill there may be no time left, and the run should still end with a model. */
#define LEAST_FINAL_SHARE 0.08

static double examples_of(const Oracle *oracle, const Training *training) {
    double all = (double)oracle->farm.site.data.splits[SPLIT_TRAIN].count;
    return training->examples == UNSET ? all : fmin((double)training->examples, all);
}

double budget_epoch_work(const Oracle *oracle, const Training *training) {
    return examples_of(oracle, training) + (double)oracle->farm.site.data.splits[SPLIT_VALIDATION].count / 3;
}

double budget_final_seconds(const Oracle *oracle, const Trial *trial) {
    const Settings *settings = oracle_settings(oracle);
    double trial_epochs = fmax((double)trial->outcome.epochs, 1);
    bool stops_early = settings->final.patience != UNSET && trial->outcome.epochs < settings->training.epochs;
    double epochs = fmin(stops_early ? 1.5 * trial_epochs : INFINITY, (double)settings->final.epochs);
    double threads =
        oracle->farm.site.on_gpus ? 1 : fmax(fmin(oracle->farm.seats[0].threads / (double)settings->finalists, 8), 1);
    return trial->outcome.seconds / trial_epochs * epochs * budget_epoch_work(oracle, &settings->final) /
           budget_epoch_work(oracle, &settings->training) / pow(threads, 0.75);
}

/* For the test, and for writing the files. */
static double closing_seconds(const Oracle *oracle) {
    const Trial *best = cache_trial(&oracle->ledger.cache, oracle->ledger.best_trial);
    double test = (double)oracle->farm.site.data.splits[SPLIT_TEST].count / 2;
    double per_example = !best ? 0
                               : best->outcome.seconds / fmax((double)best->outcome.epochs, 1) /
                                     budget_epoch_work(oracle, &oracle_settings(oracle)->training);
    return 0.3 + test * per_example;
}

double budget_search_end(const Oracle *oracle) {
    const Settings *settings = oracle_settings(oracle);
    const Trial *best = cache_trial(&oracle->ledger.cache, oracle->ledger.best_trial);
    double total = settings->search.seconds == UNSET ? INFINITY : settings->search.seconds;
    if (!best || settings->oracle.command)
        return total;
    double rounds = ceil((double)settings->finalists / oracle->farm.workers);
    return total -
           fmin(rounds * budget_final_seconds(oracle, best) + closing_seconds(oracle), MOST_FINAL_SHARE * total);
}

double budget_final_grant(const Oracle *oracle) {
    double total = oracle_settings(oracle)->search.seconds;
    return total == UNSET
               ? UNSET
               : fmax(total - ledger_seconds(&oracle->ledger) - closing_seconds(oracle), LEAST_FINAL_SHARE * total);
}

int64_t budget_most_trials(const Settings *settings) {
    int64_t proposals = problem_most_proposals((size_t)settings->search.population, settings->search.cycles);
    return settings->search.trials != UNSET && settings->search.trials < proposals ? settings->search.trials
                                                                                   : proposals;
}

double budget_seconds_left(const Oracle *oracle) {
    const Settings *settings = oracle_settings(oracle);
    const Ledger *ledger = &oracle->ledger;
    double seconds = ledger_seconds(ledger), done = 0;
    double answered = (double)ledger->proposals - (double)oracle_open_work(oracle);
    if (settings->search.cycles != UNSET)
        done = answered / (double)problem_most_proposals((size_t)settings->search.population, settings->search.cycles);
    if (settings->search.trials != UNSET)
        done = fmax(done, (double)ledger->finished / (double)settings->search.trials);
    double by_pace = done > 0 && ledger->finished ? seconds * (1 - done) / done : INFINITY;
    return settings->search.seconds == UNSET ? by_pace : fmin(by_pace, settings->search.seconds - seconds);
}

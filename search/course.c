#include "search/course.h"

#include "run/ranking.h"
#include "search/start.h"

#include <math.h>
#include <stdlib.h>

/* The optimizer's tickets count up from 0. A promotion's has this bit, its trial and its rung. */
#define PROMOTED (UINT64_C(1) << 63)
/* The ticket of trials that an earlier start left unfinished, which this optimizer never proposed. */
#define INTERRUPTED (UINT64_C(1) << 62)
enum { RUNG_VALUES = 8 };
_Static_assert((int)MOST_RUNGS <= (int)RUNG_VALUES, "a ticket holds any rung");

/* The most of `search.time` for one trial, so that the first is done while the search still has its quarter. Until
 * then it is a share of what the loading has left. */
#define MOST_TRIAL_SHARE 0.15

bool course_open(Course *course, Oracle *oracle, Sampler *sampler, Error *error) {
    const Settings *settings = oracle_settings(oracle);
    *course = (Course){.oracle = oracle,
                       .ladder = ladder_start(settings, &oracle_history(oracle)->size_bonus,
                                              oracle_data(oracle)->splits[SPLIT_TRAIN].count)};
    Seeds seeds;
    if (!seeds_make(settings, sampler->space, oracle_notifier(oracle), &seeds, error))
        return false;
    course->optimizer = start_optimizer(settings, sampler, &seeds, error);
    free(seeds.genes);
    course->seeds = settings->models > 1 ? (int64_t)seeds.count : 0;
    course->largest_seed = seeds.largest_size;
    /* The costliest networks go first, and the time might end before the seeds had their turn. */
    course->seeds_first = settings->search.seconds != UNSET ? seeds.count : 0;
    return course->optimizer != NULL;
}

void course_close(Course *course) {
    oracle_end_search(course->oracle);
    if (course->optimizer)
        course->optimizer->destroy(course->optimizer);
    ladder_free(&course->ladder);
    free(course->genes);
}

static Score score_of(const Course *course, const Trial *trial, int rung) {
    const Observation *seen = trial_observation(trial, rung);
    SizeBonus size_bonus = oracle_history(course->oracle)->size_bonus;
    bool measured = rung ? observation_is_full(seen) : seen->status == STATUS_TRAINED;
    return (Score){.cost = measured ? ranking_merit(size_bonus, trial, seen->cost) : seen->cost,
                   .measured = measured,
                   .level = rung};
}

/* Passes on a result for which the optimizer has no ticket. */
static bool recall(Course *course, const Trial *trial, int rung, Error *error) {
    if (ladder_knows(&course->ladder, trial, rung))
        return true;
    if (course->optimizer->recall) {
        double genes[MOST_LAYERS];
        json_auto_t *event = oracle_event(course->oracle, trial->first.place, error);
        if (!event)
            return false;
        /* One that a user of the oracle gave as an architecture may lie outside the space. */
        if (space_genes_from_json(oracle_space(course->oracle), json_object_get(event, "genes"), genes, &(Error){0}))
            course->optimizer->recall(course->optimizer, genes, score_of(course, trial, rung));
    }
    return ladder_tell(&course->ladder, trial, rung, error);
}

bool course_tell(Course *course, Answer answer, Error *error) {
    if (answer.refused)
        return true;
    const Trial *trial = history_trial(oracle_history(course->oracle), answer.trial);
    if (answer.ticket & (PROMOTED | INTERRUPTED))
        return recall(course, trial, (int)(answer.ticket % RUNG_VALUES), error);
    course->optimizer->tell(course->optimizer, answer.ticket,
                            trial ? score_of(course, trial, 0) : (Score){.cost = answer.cost});
    return !trial || ladder_tell(&course->ladder, trial, 0, error);
}

static bool recall_all(Course *course, Error *error) {
    const History *history = oracle_history(course->oracle);
    for (size_t i = 0; i < history->trial_end; i++)
        for (int rung = 0; rung < MOST_RUNGS; rung++)
            if (trial_observation(&history->trials[i], rung) && !recall(course, &history->trials[i], rung, error))
                return false;
    return true;
}

/* A trial must not hold up the end of the run, and without any result there could be no final training. */
static void adjust_trial(void *context, const Trial *trial, Training *training) {
    const Course *course = context;
    const Settings *settings = oracle_settings(course->oracle);
    if (trial->number > course->seeds)
        ladder_set_pruning(&course->ladder, trial, training);
    bool windowed = settings->search.window != UNSET && !course->optimizer->staged;
    if (settings->search.halving == UNSET || settings->search.seconds == UNSET || settings->oracle.command || windowed)
        return;
    double spent = oracle_history(course->oracle)->leader ? 0 : oracle_progress(course->oracle).seconds;
    training->seconds = MOST_TRIAL_SHARE * fmax(settings->search.seconds - spent, 0);
}

/* Whether the proposals follow from the results alone, and not from the clock. */
static bool is_repeatable(const Course *course) {
    const Settings *settings = oracle_settings(course->oracle);
    return course->optimizer->staged || settings->search.window != UNSET ||
           (oracle_resources(course->oracle).workers == 1 && settings->search.seconds == UNSET);
}

/* A search that would come the same way again starts over, and the journal answers what was done. Any other is told
 * the stored results, and takes up the trials that were under way. */
bool course_begin(Course *course, Error *error) {
    Oracle *oracle = course->oracle;
    const History *history = oracle_history(oracle);
    int64_t trials = oracle_settings(oracle)->search.trials;
    if (!oracle_record(oracle,
                       json_pack("{ss si sb sf}", "event", "search", "revision", SEARCH_REVISION, "repeatable",
                                 is_repeatable(course), "largest_seed", course->largest_seed),
                       error))
        return false;
    bool comes_again = !history->depends_on_timing && !history->retried && history->search_revision == SEARCH_REVISION;
    bool replays = comes_again || !course->optimizer->recall;
    oracle_begin_search(oracle, (Steering){.most_trials = trials == UNSET ? INT64_MAX : trials,
                                           .replays = replays,
                                           .adjust = adjust_trial,
                                           .context = course});
    /* Told all at once, the ladder of an optimizer without `recall` does not promote by the order of a replay. */
    bool recalls = !replays || history->depends_on_timing;
    return (!recalls || recall_all(course, error)) && (replays || oracle_resume_trials(oracle, INTERRUPTED, error));
}

bool course_promote(Course *course, double most_seconds, Move *move, Error *error) {
    Promotion promotion;
    *move = (Move){.taken = ladder_promote(&course->ladder, most_seconds, &promotion)};
    if (!move->taken)
        return true;
    move->ticket = PROMOTED | ((uint64_t)promotion.trial * RUNG_VALUES + (uint64_t)promotion.rung);
    return oracle_submit_promotion(course->oracle, promotion.trial, promotion.rung, move->ticket, error);
}

/* Fills `course->genes` with one candidate or a stage. */
static bool ask(Course *course, size_t *count, uint64_t *first_ticket, Error *error) {
    const Settings *settings = oracle_settings(course->oracle);
    size_t genes = (size_t)oracle_space(course->oracle)->genes;
    Ask reply = ASK_READY;
    for (*count = 0; reply == ASK_READY && (course->optimizer->staged || !*count); *count += reply == ASK_READY) {
        uint64_t ticket = 0;
        if (!array_reserve(&course->genes, &course->gene_capacity, (*count + 1) * genes, sizeof(double)))
            return fail_memory(error);
        reply = course->optimizer->ask(course->optimizer, course->genes + *count * genes, &ticket);
        *first_ticket = *count ? *first_ticket : ticket;
    }
    if (reply == ASK_DONE) {
        int64_t most = problem_most_proposals((size_t)settings->search.population, settings->search.cycles);
        course->ending = oracle_progress(course->oracle).proposals < most ? END_NOTHING_NEW : END_CYCLES;
    }
    return true;
}

bool course_propose(Course *course, Move *move, Error *error) {
    Oracle *oracle = course->oracle;
    size_t count, genes = (size_t)oracle_space(oracle)->genes;
    *move = (Move){0};
    if (course->ending)
        return true;
    if (!ask(course, &count, &move->ticket, error))
        return false;
    if (!count)
        return true;
    size_t ahead = course->seeds_first < count ? course->seeds_first : count;
    course->seeds_first -= ahead;
    if (!oracle_submit(oracle, course->genes, ahead, move->ticket, error) ||
        !oracle_submit(oracle, course->genes + ahead * genes, count - ahead, move->ticket + ahead, error))
        return false;
    Progress progress = oracle_progress(oracle);
    move->taken = true;
    move->is_new = !progress.stale_proposals;
    /* Enough to come upon the last architectures of a small space by chance. */
    int64_t patience = 20 * progress.trials + 100 * oracle_settings(oracle)->search.population + 2000;
    if (progress.out_of_trials)
        course->ending = END_TRIALS;
    else if (!course->ending && progress.stale_proposals > patience)
        course->ending = END_NOTHING_NEW;
    return true;
}

bool course_is_over(const Course *course, double most_seconds) {
    return course->ending && oracle_is_idle(course->oracle) && !ladder_has_promotion(&course->ladder, most_seconds);
}

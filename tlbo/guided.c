/* Screening is nearly free and evaluating is not. So for each proposal it draws many moves, drops the infeasible and
 * the known, and takes the one that the surrogate rates best. */
#include "base/buffer.h"
#include "base/hash.h"
#include "base/set.h"
#include "tlbo/moves.h"
#include "tlbo/surrogate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The surrogate sees the best results and the latest, so that a proposal takes no longer as a search goes on. */
enum { KEPT_BEST = 80, MOST_STUDENTS = 32, LATE_ROUNDS = 2, MOST_RANDOM_MOVES = 8 };

typedef struct {
    Point point;
    Score score;    /* of its first evaluation, which all have and so can be compared by */
    Score longest;  /* of its highest level */
    uint64_t order; /* the ticket while it is pending; then the number of results before it */
} Record;

typedef struct {
    Optimizer table;
    Problem problem;
    Random random;
    Surrogate *surrogate;
    HashSet known;
    Record results[MOST_OBSERVED + 1]; /* best first */
    Record *pending;
    size_t result_count, pending_count, pending_capacity, next_seed;
    uint64_t asked, told, learned_at;
    Point moves[MOST_RATED], choice;
    Gene *move_genes;
    double *vector, *seeds;
} Guided;

static void copy_point(const Guided *guided, const Point *from, Point *to) {
    memcpy(to->genes, from->genes, guided->problem.dimensions * sizeof(Gene));
    to->inspection = from->inspection;
}

static void join_genes(const Guided *guided, const Gene *fields, double *genes) {
    for (size_t i = 0; i < guided->problem.dimensions; i++)
        genes[i] = guided->problem.join(guided->problem.context, i, &fields[i]);
}

static void split_genes(const Guided *guided, const double *genes, Gene *fields) {
    for (size_t i = 0; i < guided->problem.dimensions; i++)
        guided->problem.split(guided->problem.context, i, genes[i], &fields[i]);
}

/* Inspects the point too. */
static bool is_worth_trying(Guided *guided, Point *point) {
    join_genes(guided, point->genes, guided->vector);
    point->inspection = guided->problem.inspect(guided->problem.context, guided->vector);
    return point->inspection.feasible && !set_has(&guided->known, point->inspection.identity);
}

static bool choose_seed(Guided *guided) {
    while (guided->next_seed < guided->problem.seed_count) {
        split_genes(guided, guided->seeds + guided->next_seed++ * guided->problem.dimensions, guided->choice.genes);
        if (is_worth_trying(guided, &guided->choice))
            return true;
    }
    return false;
}

static void draw(Guided *guided, Point *point) {
    problem_draw_feasible(&guided->problem, &guided->random, guided->vector);
    split_genes(guided, guided->vector, point->genes);
}

/* Enough draws to come upon the last of a small space. */
static bool choose_at_random(Guided *guided) {
    for (size_t i = 0; i < 20 * guided->known.count + 2000; i++) {
        draw(guided, &guided->choice);
        if (is_worth_trying(guided, &guided->choice))
            return true;
    }
    return false;
}

/* Under tight limits a random point takes thousands of checks, so `draws_left` bounds those. */
static void draw_move(Guided *guided, const Lesson *lesson, bool near_choice, int *draws_left, Point *move) {
    Random *random = &guided->random;
    size_t kind = random_below(random, 16);
    if (near_choice)
        copy_point(guided, &guided->choice, move);
    else if (kind == 0 && (*draws_left)-- > 0)
        draw(guided, move);
    else if (kind < 5)
        copy_point(guided, lesson->students[random_below(random, 1 + random_below(random, lesson->count))], move);
    else
        move_student(lesson, random_below(random, lesson->count), move->genes);
    for (bool more = near_choice || kind < 5 || random_below(random, 2); more; more = !random_below(random, 3))
        move_mutate(&guided->problem, random, move->genes);
}

/* Returns the rating of the choice, which a better move replaces. */
static double rate_moves(Guided *guided, const Lesson *lesson, size_t wanted, double rating) {
    size_t count = 0;
    int draws_left = MOST_RANDOM_MOVES;
    for (size_t tries = 0; count < wanted && tries < 6 * wanted; tries++) {
        Point *move = &guided->moves[count];
        draw_move(guided, lesson, isfinite(rating), &draws_left, move);
        bool fresh = is_worth_trying(guided, move) && !move->inspection.wasteful;
        for (size_t i = 0; fresh && i < count; i++)
            fresh = guided->moves[i].inspection.identity != move->inspection.identity;
        count += fresh;
    }
    double ratings[MOST_RATED];
    surrogate_rate(guided->surrogate, guided->moves, count, ratings);
    for (size_t i = 0; i < count; i++)
        if (ratings[i] < rating) {
            rating = ratings[i];
            copy_point(guided, &guided->moves[i], &guided->choice);
        }
    return rating;
}

static int learning_steps(Guided *guided) {
    bool early = guided->told < MOST_OBSERVED / 2;
    if (guided->told < guided->learned_at + (guided->told < MOST_OBSERVED ? 1 : 4))
        return 0;
    guided->learned_at = guided->told;
    return early ? 3 : 1;
}

/* Best first, by all that is known of each. */
static void rank_results(const Guided *guided, const Point **points) {
    const Record *ranking[MOST_OBSERVED];
    for (size_t i = 0; i < guided->result_count; i++) {
        size_t at = i;
        for (; at > 0 && score_beats(guided->results[i].longest, ranking[at - 1]->longest); at--)
            ranking[at] = ranking[at - 1];
        ranking[at] = &guided->results[i];
    }
    for (size_t i = 0; i < guided->result_count; i++)
        points[i] = &ranking[i]->point;
}

static bool choose_by_model(Guided *guided) {
    const Point *points[MOST_OBSERVED + MOST_PENDING];
    Score scores[MOST_OBSERVED];
    size_t observed = guided->result_count;
    size_t pending = guided->pending_count < MOST_PENDING ? guided->pending_count : MOST_PENDING;
    /* Costs of different levels have no common scale. So the first costs are dealt out again in the order of the
     * ranking, and a slow starter that won a longer evaluation gets the best of them. */
    rank_results(guided, points);
    for (size_t i = 0; i < observed; i++)
        scores[i] = guided->results[i].score;
    for (size_t i = 0; i < pending; i++)
        points[observed + i] = &guided->pending[guided->pending_count - 1 - i].point;
    if (!surrogate_fit(guided->surrogate, points, scores, observed, pending, learning_steps(guided)))
        return false;
    size_t students = guided->problem.population < MOST_STUDENTS ? guided->problem.population : MOST_STUDENTS;
    Lesson lesson = {.problem = &guided->problem,
                     .random = &guided->random,
                     .students = points,
                     .count = observed < students ? observed : students};
    /* Fewer moves where each costs more to rate. */
    size_t moves =
        (size_t)fmin(fmax(2.4e5 / (double)((guided->problem.dimensions + 4) * (observed + pending)), 32), 200);
    double rating = rate_moves(guided, &lesson, moves, INFINITY);
    for (int round = 0; round < LATE_ROUNDS && isfinite(rating); round++)
        rating = rate_moves(guided, &lesson, moves / 6, rating);
    return isfinite(rating);
}

static bool record_choice(Guided *guided, Record *record) {
    record->point.genes = calloc(guided->problem.dimensions, sizeof(Gene));
    if (!record->point.genes || !set_add(&guided->known, guided->choice.inspection.identity)) {
        free(record->point.genes);
        return false;
    }
    copy_point(guided, &guided->choice, &record->point);
    return true;
}

static Ask ask(Optimizer *optimizer, double *genes, uint64_t *ticket) {
    Guided *guided = (Guided *)optimizer;
    size_t made = guided->known.count, start = guided->problem.population < 10 ? guided->problem.population : 10;
    Record record = {.order = guided->asked};
    guided->random = random_start(hash_mix(guided->problem.seed, made), "guided");
    if ((int64_t)made >= problem_most_proposals(guided->problem.population, guided->problem.cycles) ||
        !(choose_seed(guided) || (made >= start && choose_by_model(guided)) || choose_at_random(guided)) ||
        !array_reserve(&guided->pending, &guided->pending_capacity, guided->pending_count + 1, sizeof record) ||
        !record_choice(guided, &record))
        return ASK_DONE;
    guided->pending[guided->pending_count++] = record;
    join_genes(guided, guided->choice.genes, genes);
    *ticket = guided->asked++;
    return ASK_READY;
}

static void add_result(Guided *guided, Point point, Score score) {
    Record *results = guided->results;
    size_t at = guided->result_count++, oldest = KEPT_BEST;
    for (; at > 0 && score_beats(score, results[at - 1].score); at--)
        results[at] = results[at - 1];
    results[at] = (Record){.point = point, .score = score, .longest = score, .order = guided->told++};
    if (guided->result_count <= MOST_OBSERVED)
        return;
    for (size_t i = KEPT_BEST; i < guided->result_count; i++)
        oldest = results[i].order < results[oldest].order ? i : oldest;
    free(results[oldest].point.genes);
    memmove(results + oldest, results + oldest + 1, (--guided->result_count - oldest) * sizeof *results);
}

static bool tell(Optimizer *optimizer, uint64_t ticket, Score score) {
    Guided *guided = (Guided *)optimizer;
    for (size_t i = 0; i < guided->pending_count; i++)
        if (guided->pending[i].order == ticket) {
            add_result(guided, guided->pending[i].point, score);
            memmove(guided->pending + i, guided->pending + i + 1, (--guided->pending_count - i) * sizeof(Record));
            return true;
        }
    return false;
}

static void recall(Optimizer *optimizer, const double *genes, Score score) {
    Guided *guided = (Guided *)optimizer;
    Record record;
    split_genes(guided, genes, guided->choice.genes);
    guided->choice.inspection = guided->problem.inspect(guided->problem.context, genes);
    for (Record *known = guided->results; known < guided->results + guided->result_count; known++)
        if (known->point.inspection.identity == guided->choice.inspection.identity &&
            score_beats(score, known->longest))
            known->longest = score;
    if (!score.level && !set_has(&guided->known, guided->choice.inspection.identity) && record_choice(guided, &record))
        add_result(guided, record.point, score);
}

static void destroy(Optimizer *optimizer) {
    Guided *guided = (Guided *)optimizer;
    for (size_t i = 0; i < guided->result_count; i++)
        free(guided->results[i].point.genes);
    for (size_t i = 0; i < guided->pending_count; i++)
        free(guided->pending[i].point.genes);
    surrogate_free(guided->surrogate);
    set_free(&guided->known);
    free(guided->pending);
    free(guided->move_genes);
    free(guided->vector);
    free(guided);
}

Optimizer *guided_create(const Problem *problem, Error *error) {
    size_t dimensions = problem->dimensions;
    Guided *guided = calloc(1, sizeof *guided);
    if (guided) {
        guided->table = (Optimizer){.ask = ask, .tell = tell, .destroy = destroy, .recall = recall};
        guided->problem = *problem;
        guided->surrogate = surrogate_create(dimensions, error);
        guided->move_genes = calloc((MOST_RATED + 1) * dimensions, sizeof(Gene));
        guided->vector = calloc((problem->seed_count + 1) * dimensions, sizeof(double));
    }
    if (!guided || !guided->surrogate || !guided->move_genes || !guided->vector) {
        if (guided)
            destroy(&guided->table);
        (void)fail_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < MOST_RATED; i++)
        guided->moves[i].genes = guided->move_genes + i * dimensions;
    guided->choice.genes = guided->move_genes + MOST_RATED * dimensions;
    guided->seeds = guided->vector + dimensions;
    if (problem->seed_count)
        memcpy(guided->seeds, problem->seeds, problem->seed_count * dimensions * sizeof(double));
    return &guided->table;
}

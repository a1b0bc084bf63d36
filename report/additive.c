/* A Gibbs sampler. A term's coefficients share a normal prior, whose deviation is 0 or one of a few sizes. */
#include "report/additive.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

/* Where two terms explain the same, a chain may stay with the one that came first. So there are many short chains, each
 * of which takes the terms in a random order. */
enum { CHAINS = 24, WARM_SWEEPS = 20, LEAST_SWEEPS = 15, MOST_SWEEPS = 80, SWEPT_CASES = 3000 };
/* The degrees of freedom of the noise's t distribution, and of the prior on its variance. */
enum { TAIL_DEGREES = 5, PRIOR_DEGREES = 2 };
#define USUAL_NOISE 0.08
static const double deviations[] = {0, 0.05, 0.2, 0.7};

typedef struct {
    Additive *model;
    Random random;
    double variance; /* of the noise */
    double mean;
    double values[MOST_CASES];    /* with a draw for each that is in doubt */
    double residuals[MOST_CASES]; /* less the terms, but with the mean */
    double weights[MOST_CASES];   /* 1 / the variance of each case's noise */
} Chain;

static double draw_normal(Random *random) {
    double radius = sqrt(-2 * log(1 - random_uniform(random)));
    return radius * cos(2 * M_PI * random_uniform(random));
}

static double draw_chi_squared(Random *random, size_t degrees) {
    double sum = degrees % 2 ? pow(draw_normal(random), 2) : 0;
    for (size_t i = 0; i < degrees / 2; i++)
        sum -= 2 * log(1 - random_uniform(random));
    return sum;
}

/* Sums over cases of weight * x * (x, residual and 1), for each level; and of weight * (1 and residual) over all. */
typedef struct {
    struct {
        double square, residual, plain;
    } levels[MOST_CASES + 1];
    double weight, residual;
} Sums;

/* With the coefficients integrated out: the mean's posterior, and with that integrated out too the log likelihood. */
typedef struct {
    double mean, precision, likelihood;
} Marginal;

static Marginal marginal_of(const Sums *sums, size_t levels, double deviation) {
    double weight = sums->weight, residual = sums->residual, likelihood = 0, prior = deviation * deviation;
    for (size_t i = 0; prior > 0 && i < levels; i++) {
        double ratio = 1 + prior * sums->levels[i].square, variance = prior / ratio;
        weight -= variance * sums->levels[i].plain * sums->levels[i].plain;
        residual -= variance * sums->levels[i].plain * sums->levels[i].residual;
        likelihood += variance * sums->levels[i].residual * sums->levels[i].residual - log(ratio);
    }
    return (Marginal){.mean = residual / weight,
                      .precision = weight,
                      .likelihood = (likelihood + residual * residual / weight - log(weight)) / 2};
}

static size_t draw_size(Chain *chain, const Marginal *marginals, double chance) {
    const size_t sizes = COUNT_OF(deviations);
    double odds[COUNT_OF(deviations)], most = -INFINITY, total = 0;
    for (size_t i = 0; i < sizes; i++)
        most = fmax(most, marginals[i].likelihood);
    for (size_t i = 0; i < sizes; i++)
        odds[i] = total += exp(marginals[i].likelihood - most) * (i ? chance / (double)(sizes - 1) : 1 - chance);
    double drawn = total * random_uniform(&chain->random);
    size_t size = 0;
    while (size + 1 < sizes && drawn >= odds[size])
        size++;
    return size;
}

static void add_term(Chain *chain, const Term *term, double sign) {
    for (size_t i = 0; i < chain->model->count; i++)
        chain->residuals[i] += sign * term->coefficients[term->levels[i]] * term->x[i];
}

/* Draws its size, the mean and its coefficients together. */
static void draw_term(Chain *chain, Term *term) {
    Sums sums;
    memset(sums.levels, 0, term->level_count * sizeof *sums.levels);
    sums.weight = sums.residual = 0;
    add_term(chain, term, 1);
    for (size_t i = 0; i < chain->model->count; i++) {
        double weighted = chain->weights[i] * term->x[i];
        sums.levels[term->levels[i]].square += weighted * term->x[i];
        sums.levels[term->levels[i]].residual += weighted * chain->residuals[i];
        sums.levels[term->levels[i]].plain += weighted;
        sums.weight += chain->weights[i];
        sums.residual += chain->weights[i] * chain->residuals[i];
    }
    Marginal marginals[COUNT_OF(deviations)];
    for (size_t i = 0; i < COUNT_OF(deviations); i++)
        marginals[i] = marginal_of(&sums, term->level_count, deviations[i]);
    size_t size = draw_size(chain, marginals, term->chance);
    chain->mean = marginals[size].mean + draw_normal(&chain->random) / sqrt(marginals[size].precision);
    for (size_t i = 0; i < term->level_count; i++) {
        double prior = deviations[size] * deviations[size], variance = prior / (1 + prior * sums.levels[i].square);
        term->coefficients[i] = !size ? 0
                                      : variance * (sums.levels[i].residual - chain->mean * sums.levels[i].plain) +
                                            sqrt(variance) * draw_normal(&chain->random);
    }
    add_term(chain, term, -1);
}

/* Moves a doubtful value to a draw between its guess and what the model expects. */
static void draw_value(Chain *chain, size_t i) {
    double expected = chain->values[i] - chain->residuals[i] + chain->mean, trust = 1 / chain->model->doubts[i];
    double precision = trust + chain->weights[i];
    double value = (trust * chain->model->values[i] + chain->weights[i] * expected) / precision +
                   draw_normal(&chain->random) / sqrt(precision);
    chain->residuals[i] += value - chain->values[i];
    chain->values[i] = value;
}

static void draw_noise(Chain *chain) {
    size_t count = chain->model->count;
    double squares = PRIOR_DEGREES * USUAL_NOISE * USUAL_NOISE;
    for (size_t i = 0; i < count; i++) {
        if (chain->model->doubts[i] > 0)
            draw_value(chain, i);
        double square = pow(chain->residuals[i] - chain->mean, 2);
        chain->weights[i] =
            draw_chi_squared(&chain->random, TAIL_DEGREES + 1) / (TAIL_DEGREES + square / chain->variance);
        squares += chain->weights[i] * square;
    }
    chain->variance = squares / draw_chi_squared(&chain->random, count + PRIOR_DEGREES);
    for (size_t i = 0; i < count; i++)
        chain->weights[i] /= chain->variance;
}

/* With no terms, so that all is noise. */
static void start_chain(Chain *chain) {
    Additive *model = chain->model;
    chain->mean = 0;
    chain->variance = USUAL_NOISE * USUAL_NOISE;
    for (size_t i = 0; i < model->count; i++)
        chain->mean += model->values[i] / (double)model->count;
    for (size_t i = 0; i < model->count; i++)
        chain->variance += pow(model->values[i] - chain->mean, 2) / (double)model->count;
    for (size_t i = 0; i < model->count; i++) {
        chain->values[i] = chain->residuals[i] = model->values[i];
        chain->weights[i] = 1 / chain->variance;
    }
    for (size_t i = 0; i < model->term_count; i++)
        memset(model->terms[i].coefficients, 0, sizeof model->terms[i].coefficients);
}

void additive_sample(Additive *model, void (*visit)(void *context), void *context) {
    Chain chain = {.model = model, .random = random_start(0, "additive")};
    int sweeps = (int)fmin(fmax(SWEPT_CASES / (double)model->count, LEAST_SWEEPS), MOST_SWEEPS);
    for (int number = 0; number < CHAINS; number++) {
        start_chain(&chain);
        for (int sweep = -WARM_SWEEPS; sweep < sweeps; sweep++) {
            for (size_t i = 0; i < model->term_count; i++)
                draw_term(&chain, &model->terms[random_below(&chain.random, model->term_count)]);
            draw_noise(&chain);
            if (sweep >= 0)
                visit(context);
        }
    }
}

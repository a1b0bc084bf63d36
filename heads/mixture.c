/* Examples are clustered by k-means, and then go to their likeliest component a few times. Each covariance leans on the
 * pooled one, so that many small components act as nearest neighbours do, in the metric that suits the data. */
#include "heads/mixture.h"

#include "base/numbers.h"
#include "base/random.h"
#include "heads/distances.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { EXAMPLES_PER_COMPONENT = 16, CLUSTERING_ROUNDS = 8, FITTING_ROUNDS = 2 };
/* Of a standardized feature's variance: about the noise of int8. */
#define LEAST_VARIANCE 5e-4
/* Of the mean variance within the components, each feature gets this much more, and this much times the chance that
 * two examples have the same value in it. Otherwise a value that is merely rare would outweigh all others. */
#define BROADENING 0.15
#define BROADENING_OF_TIES 2.0
/* A feature that hardly varies is scaled as if it had this share of the usual deviation. */
#define LEAST_DEVIATION_SHARE 0.05

typedef struct {
    MixtureData data;
    int components;
    int *owners;                         /* by example */
    double *points;                      /* [example][width], standardized */
    double *mean, *scale, *ties, *floor; /* by feature */
    double *sizes, *centres, *scatters;  /* by component; the pooled scatter follows theirs */
    double *factor, *column;
} Fit;

static double chance_of_tie(double *values, size_t count) {
    numbers_sort(values, count);
    double chance = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && values[end] == values[start])
            end++;
        chance += pow((double)(end - start) / (double)count, 2);
    }
    return chance;
}

static void standardize(const Fit *fit) {
    size_t count = fit->data.count, width = fit->data.width;
    double usual = 0;
    for (size_t j = 0; j < width; j++) {
        for (size_t i = 0; i < count; i++)
            fit->mean[j] += (fit->column[i] = fit->data.features[i * width + j]) / (double)count;
        for (size_t i = 0; i < count; i++)
            fit->scale[j] += pow(fit->column[i] - fit->mean[j], 2) / (double)count;
        usual += fit->scale[j] / (double)width;
        fit->ties[j] = chance_of_tie(fit->column, count);
    }
    for (size_t j = 0; j < width; j++) {
        fit->scale[j] = 1 / fmax(fmax(sqrt(fit->scale[j]), LEAST_DEVIATION_SHARE * sqrt(usual)), 1e-6);
        for (size_t i = 0; i < count; i++)
            fit->points[i * width + j] = (fit->data.features[i * width + j] - fit->mean[j]) * fit->scale[j];
    }
}

static double squared_distance(const double *a, const double *b, size_t width) {
    double sum = 0;
    for (size_t j = 0; j < width; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

/* Gives the component the examples that are nearer to it than to those before it. `column` has their distances. */
static void claim(const Fit *fit, int component) {
    size_t width = fit->data.width;
    for (size_t i = 0; i < fit->data.count; i++) {
        double distance = squared_distance(fit->points + i * width, fit->centres + (size_t)component * width, width);
        if (!component || distance < fit->column[i]) {
            fit->column[i] = distance;
            fit->owners[i] = component;
        }
    }
}

/* Each next centre is drawn by the distance from the others, and not by its square, which would favour outliers. */
static void draw_centres(const Fit *fit) {
    Random random = random_start(fit->data.seed, "mixture");
    size_t width = fit->data.width, chosen = 0;
    for (int component = 0; component < fit->components; component++) {
        memcpy(fit->centres + (size_t)component * width, fit->points + chosen * width, width * sizeof(double));
        claim(fit, component);
        double left = 0;
        for (size_t i = 0; i < fit->data.count; i++)
            left += sqrt(fit->column[i]);
        left *= random_uniform(&random);
        for (chosen = 0; chosen + 1 < fit->data.count && (left -= sqrt(fit->column[chosen])) > 0;)
            chosen++;
    }
}

/* It drops the components that have no examples. */
static void move_centres(Fit *fit) {
    size_t width = fit->data.width;
    int numbers[MOST_COMPONENTS] = {0}, kept = 0;
    memset(fit->sizes, 0, (size_t)fit->components * sizeof(double));
    memset(fit->centres, 0, (size_t)fit->components * width * sizeof(double));
    for (size_t i = 0; i < fit->data.count; i++) {
        int *number = &numbers[fit->owners[i]];
        *number = *number ? *number : ++kept;
        size_t owner = (size_t)(fit->owners[i] = *number - 1);
        fit->sizes[owner]++;
        for (size_t j = 0; j < width; j++)
            fit->centres[owner * width + j] +=
                (fit->points[i * width + j] - fit->centres[owner * width + j]) / fit->sizes[owner];
    }
    fit->components = kept;
}

/* Their lower halves. */
static void measure_scatters(const Fit *fit) {
    size_t width = fit->data.width, size = width * width;
    double *pooled = fit->scatters + (size_t)fit->components * size, *offset = fit->column, usual = 0;
    memset(fit->scatters, 0, ((size_t)fit->components + 1) * size * sizeof(double));
    for (size_t i = 0; i < fit->data.count; i++) {
        size_t owner = (size_t)fit->owners[i];
        for (size_t j = 0; j < width; j++) {
            offset[j] = fit->points[i * width + j] - fit->centres[owner * width + j];
            for (size_t k = 0; k <= j; k++)
                fit->scatters[owner * size + j * width + k] += offset[j] * offset[k];
        }
    }
    for (size_t at = 0; at < (size_t)fit->components * size; at++)
        pooled[at % size] += fit->scatters[at] / (double)fit->data.count;
    for (size_t j = 0; j < width; j++)
        usual += pooled[j * width + j] / (double)width;
    for (size_t j = 0; j < width; j++)
        fit->floor[j] =
            LEAST_VARIANCE + usual * ((fit->data.are_means ? 0 : BROADENING) + BROADENING_OF_TIES * fit->ties[j]);
}

/* Cholesky's factor of the component's covariance, inverted in place. Returns the logarithm of the determinant. */
static double factorize(const Fit *fit, size_t component) {
    size_t width = fit->data.width;
    const double *own = fit->scatters + component * width * width,
                 *pooled = fit->scatters + (size_t)fit->components * width * width;
    double *factor = fit->factor, logarithm = 0, lean = (double)width;
    for (size_t j = 0; j < width; j++) {
        for (size_t k = 0; k <= j; k++) {
            double sum = (own[j * width + k] + lean * pooled[j * width + k]) / (fit->sizes[component] + lean);
            for (size_t i = 0; i < k; i++)
                sum -= factor[j * width + i] * factor[k * width + i];
            factor[j * width + k] = k < j ? sum / factor[k * width + k] : sqrt(fmax(sum, 0) + fit->floor[j]);
        }
        logarithm += 2 * log(factor[j * width + j]);
    }
    for (size_t j = 0; j < width; j++)
        for (size_t k = 0; k <= j; k++) {
            double sum = k == j;
            for (size_t i = k; i < j; i++)
                sum -= factor[j * width + i] * factor[i * width + k];
            factor[j * width + k] = sum / factor[j * width + j];
        }
    return logarithm;
}

/* The weights are rounded as int8 would, before the bias is worked out. Their rounding would else move the centre. */
static float write_row(const Fit *fit, size_t component, size_t axis, float *weights) {
    size_t width = fit->data.width;
    const double *row = fit->factor + axis * width;
    double step = 0, bias = 0;
    for (size_t j = 0; j <= axis; j++)
        step = fmax(step, fabs(row[j] * fit->scale[j]) / INT8_MAX);
    for (size_t j = 0; j <= axis; j++) {
        weights[j] = (float)(step * round(row[j] * fit->scale[j] / step));
        bias -= weights[j] * (fit->mean[j] + fit->centres[component * width + j] / fit->scale[j]);
    }
    return (float)bias;
}

/* A component's last output is the root of what its width and its rarity add to the score. */
static void write_layer(const Fit *fit, Mixture *mixture) {
    size_t width = fit->data.width, axes = width + 1;
    double handicaps[MOST_COMPONENTS], least = INFINITY;
    mixture->components = fit->components;
    for (size_t component = 0; component < (size_t)fit->components; component++) {
        least = fmin(least, handicaps[component] = factorize(fit, component) - 2 * log(fit->sizes[component]));
        for (size_t axis = 0, row = component * axes; axis < width; axis++, row++)
            mixture->bias[row] = write_row(fit, component, axis, mixture->weights + row * width);
    }
    for (size_t component = 0; component < (size_t)fit->components; component++)
        mixture->bias[component * axes + width] = (float)sqrt(handicaps[component] - least);
}

static float component_score(const Mixture *mixture, size_t component, size_t width, const float *features,
                             float *outputs) {
    for (size_t axis = 0, row = component * (width + 1); axis <= width; axis++, row++) {
        float sum = mixture->bias[row];
        for (size_t j = 0; j <= axis && axis < width; j++)
            sum += mixture->weights[row * width + j] * features[j];
        outputs[axis] = sum;
    }
    return least_distance(outputs, 1, (int32_t)width + 1);
}

static float find_nearest(const Mixture *mixture, size_t width, const float *features, int *nearest) {
    float outputs[MOST_MIXTURE_FEATURES + 1], least = INFINITY;
    for (int component = 0; component < mixture->components; component++) {
        float score = component_score(mixture, (size_t)component, width, features, outputs);
        *nearest = score < least ? component : *nearest;
        least = fminf(least, score);
    }
    return least;
}

float mixture_score(const Mixture *mixture, size_t width, const float *features) {
    return find_nearest(mixture, width, features, &(int){0});
}

static void fit_all(Fit *fit, Mixture *mixture) {
    standardize(fit);
    draw_centres(fit);
    for (int round = 0; round < CLUSTERING_ROUNDS; round++) {
        move_centres(fit);
        for (int component = 0; component < fit->components; component++)
            claim(fit, component);
    }
    for (int round = 1;; round++) {
        move_centres(fit);
        measure_scatters(fit);
        write_layer(fit, mixture);
        if (round == FITTING_ROUNDS || fit->components == 1)
            return;
        for (size_t i = 0; i < fit->data.count; i++)
            find_nearest(mixture, fit->data.width, fit->data.features + i * fit->data.width, &fit->owners[i]);
    }
}

bool mixture_fit(MixtureData data, int most, Mixture *mixture, Error *error) {
    size_t count = data.count, width = data.width, supported = count / EXAMPLES_PER_COMPONENT;
    size_t components = (size_t)fmax(fmin(fmin(most, MOST_COMPONENTS), (double)supported), 1);
    Fit fit = {.data = data, .components = (int)components, .owners = calloc(count, sizeof(int))};
    const struct {
        double **array;
        size_t size;
    } arrays[] = {{&fit.points, count * width},
                  {&fit.mean, width},
                  {&fit.scale, width},
                  {&fit.ties, width},
                  {&fit.floor, width},
                  {&fit.sizes, components},
                  {&fit.centres, components * width},
                  {&fit.scatters, (components + 1) * width * width},
                  {&fit.factor, width * width},
                  {&fit.column, count + width}};
    *mixture = (Mixture){.weights = calloc(components * (width + 1), width * sizeof(float)),
                         .bias = calloc(components * (width + 1), sizeof(float))};
    bool ok = fit.owners && mixture->weights && mixture->bias;
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        ok &= (*arrays[i].array = calloc(arrays[i].size, sizeof(double))) != NULL;
    if (ok)
        fit_all(&fit, mixture);
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(*arrays[i].array);
    free(fit.owners);
    return ok || fail_memory(error);
}

void mixture_free(Mixture *mixture) {
    free(mixture->weights);
    free(mixture->bias);
}

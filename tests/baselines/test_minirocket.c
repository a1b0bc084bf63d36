/* MiniRocket's two halves, each against its definition. */
#include "baselines/ridge.h"
#include "baselines/rocket_transform.h"
#include "tests/support/check.h"

#include <lapacke.h>

enum { MOST_ROWS = 40, MOST_WIDTH = 30, OUTPUTS = 2, EXAMPLES = 20 };

typedef struct {
    int count, width;
    float features[MOST_ROWS * MOST_WIDTH], targets[MOST_ROWS * OUTPUTS];
} Points;

static double feature_or_one(const Points *points, int row, int at) {
    return at < points->width ? points->features[row * points->width + at] : 1;
}

/* By the normal equations of all rows but one, which may be -1. */
static void solve(const Points *points, int left_out, double penalty, double *weights) {
    int size = points->width + 1;
    double square[(MOST_WIDTH + 1) * (MOST_WIDTH + 1)] = {0};
    memset(weights, 0, (size_t)size * OUTPUTS * sizeof *weights);
    for (int row = 0; row < points->count; row++)
        for (int i = 0; row != left_out && i < size; i++) {
            for (int j = 0; j < size; j++)
                square[i * size + j] += feature_or_one(points, row, i) * feature_or_one(points, row, j);
            for (int k = 0; k < OUTPUTS; k++)
                weights[i * OUTPUTS + k] += feature_or_one(points, row, i) * points->targets[row * OUTPUTS + k];
        }
    for (int i = 0; i < points->width; i++)
        square[i * size + i] += penalty;
    assert_int_equal(LAPACKE_dposv(LAPACK_ROW_MAJOR, 'L', size, OUTPUTS, square, size, weights, OUTPUTS), 0);
}

static double left_out_error(const Points *points, double penalty) {
    double weights[(MOST_WIDTH + 1) * OUTPUTS], sum = 0;
    for (int row = 0; row < points->count; row++) {
        solve(points, row, penalty, weights);
        for (int k = 0; k < OUTPUTS; k++) {
            double residual = points->targets[row * OUTPUTS + k];
            for (int i = 0; i <= points->width; i++)
                residual -= feature_or_one(points, row, i) * weights[i * OUTPUTS + k];
            sum += residual * residual;
        }
    }
    return sum;
}

/* Its features share a hidden value, from which the targets follow. */
static Points points_of(int count, int width, double noise) {
    Points points = {.count = count, .width = width};
    Random random = random_start(1, "points");
    for (int row = 0; row < count; row++) {
        double hidden = 2 * random_uniform(&random);
        for (int i = 0; i < width; i++)
            points.features[row * width + i] = (float)(hidden * (i % 3 - 1) + 2 * random_uniform(&random));
        for (int k = 0; k < OUTPUTS; k++)
            points.targets[row * OUTPUTS + k] = (float)(5 + hidden * (k + 1) + noise * random_uniform(&random));
    }
    return points;
}

static double check_ridge(Points points) {
    Error error;
    float weights[(MOST_WIDTH + 1) * OUTPUTS];
    double expected[(MOST_WIDTH + 1) * OUTPUTS];
    Ridge ridge = {.width = (size_t)points.width, .outputs = OUTPUTS, .weights = weights};
    assert_ok(ridge_fit(&ridge, points.features, points.targets, (size_t)points.count, &error));
    solve(&points, -1, ridge.penalty, expected);
    for (int i = 0; i < (points.width + 1) * OUTPUTS; i++)
        assert_near(weights[i], expected[i], 1e-3);
    double least = left_out_error(&points, ridge.penalty);
    assert_true(least < left_out_error(&points, ridge.penalty * sqrt(10)));
    assert_true(least < left_out_error(&points, ridge.penalty / sqrt(10)));
    return ridge.penalty;
}

TEST(the_ridge_takes_the_penalty_that_leaving_out_prefers_with_few_examples_and_with_many) {
    assert_true(check_ridge(points_of(20, MOST_WIDTH, 1)) < check_ridge(points_of(20, MOST_WIDTH, 6)));
    assert_true(check_ridge(points_of(MOST_ROWS, 9, 1)) < check_ridge(points_of(MOST_ROWS, 9, 6)));
}

static double plain_output(const Dataset *data, const Filter *filter, uint32_t row, int t) {
    double sum = 0;
    for (int i = 0; i < filter->channel_count; i++)
        for (int tap = -4; tap <= 4; tap++) {
            int at = t + tap * (int)filter->dilation, channel = filter->channels[i];
            if (at < 0 || at >= data->shape.width)
                continue;
            float value = dataset_value(data, dataset_start(data, row) + (size_t)(at * data->shape.channels + channel));
            bool heavy = tap == filter->taps[0] || tap == filter->taps[1] || tap == filter->taps[2];
            sum += (heavy ? 2.0 : -1.0) * (value - data->mean[channel]) * data->scale[channel];
        }
    return sum;
}

static double plain_share(const Dataset *data, const Filter *filter, uint32_t row, int margin, double bias) {
    double above = 0;
    for (int t = margin; t < data->shape.width - margin; t++)
        above += plain_output(data, filter, row, t) > bias;
    return above / (data->shape.width - 2 * margin);
}

/* The biases are all of the first example, and the features of the second. */
static void check_transform(int length, int channels, size_t per_kernel, size_t widest) {
    Error error;
    Dataset data;
    Rocket rocket;
    Shape shape = {.height = 1, .width = length, .channels = channels};
    assert_ok(dataset_of_noise(shape, VALUES_FLOAT, task_of(HEAD_CLASSIFICATION, 2), EXAMPLES, &data, &error));
    assert_ok(rocket_create(&rocket, &data, per_kernel, 1, &error));
    assert_int_equal(rocket.width, ROCKET_KERNELS * per_kernel);
    assert_int_equal(rocket.filters[rocket.filter_count - 1].dilation, widest);
    rocket_fit(&rocket, (Split){.rows = &(uint32_t){0}, .count = 1}, 1);
    float *features = zeroed(rocket.width, sizeof *features);
    rocket_transform(&rocket, 1, features);
    size_t padded = 0;
    for (const Filter *filter = rocket.filters; filter < rocket.filters + rocket.filter_count; filter++) {
        padded += !filter->margin;
        for (size_t at = filter->first_feature; at < filter->first_feature + filter->feature_count; at++) {
            double bias = 3.0 * rocket.biases[at], quantile = fmod((double)(at + 1) * (1 + sqrt(5)) / 2, 1);
            assert_near(plain_share(&data, filter, 0, 0, bias + 1e-4), 1 - quantile, 2.0 / length);
            assert_true(features[at] >= plain_share(&data, filter, 1, (int)filter->margin, bias + 1e-4) - 1e-6);
            assert_true(features[at] <= plain_share(&data, filter, 1, (int)filter->margin, bias - 1e-4) + 1e-6);
        }
    }
    assert_int_equal(padded, length < ROCKET_TAPS ? rocket.filter_count : rocket.filter_count / 2);
    free(features);
    rocket_free(&rocket);
    dataset_free(&data);
}

TEST(a_feature_is_the_share_of_a_kernels_outputs_above_a_quantile) {
    check_transform(33, 1, 119, 4);
    check_transform(80, 12, 4, 9);
    check_transform(9, 2, 1, 1);
    check_transform(5, 3, 2, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ridge_takes_the_penalty_that_leaving_out_prefers_with_few_examples_and_with_many),
        cmocka_unit_test(a_feature_is_the_share_of_a_kernels_outputs_above_a_quantile)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

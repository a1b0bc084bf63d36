/* What the changes mean. That the back ends carry them out is for test_ops.c. */
#include "nn/distortion.h"
#include "tests/support/check.h"

enum { SIDE = 21, LENGTH = 101, DRAWS = 2000 };

static const float zeros[TRIPLE], ones[TRIPLE] = {1, 1, 1};

static Distortion drawn(Strengths strengths, Shape shape, int number) {
    return distortion_at((JitterRange){.strengths = strengths}, &(Step){.key = (uint32_t)number / 8}, number % 8, 0,
                         shape);
}

/* Each value is its own place along the axis. */
static Original ruler(void) {
    static float places[LENGTH];
    for (int x = 0; x < LENGTH; x++)
        places[x] = (float)x;
    return (Original){.floats = places, .mean = zeros, .scale = ones, .shape = {1, LENGTH, 1, false}};
}

TEST(a_warp_moves_its_knots_by_its_share_of_the_length_and_is_straight_between) {
    Original from = ruler();
    double squares = 0;
    for (int i = 0; i < DRAWS; i++) {
        Distortion d = drawn((Strengths){.warp = 0.03}, from.shape, i);
        float middle = distorted_value(&d, from, 0, 50, 0), later = distorted_value(&d, from, 0, 75, 0);
        assert_near(distorted_value(&d, from, 0, 55, 0), middle + (later - middle) / 5, 1e-3);
        squares += pow(middle - 50, 2) / DRAWS;
    }
    assert_near(sqrt(squares), 0.03 * LENGTH, 0.15);
}

TEST(a_crop_changes_the_pace_both_ways_up_to_its_strength) {
    Original from = ruler();
    double least = 1, most = 1;
    for (int i = 0; i < DRAWS; i++) {
        Distortion d = drawn((Strengths){.crop = 0.2}, from.shape, i);
        double pace = (distorted_value(&d, from, 0, 60, 0) - distorted_value(&d, from, 0, 40, 0)) / 20;
        least = fmin(least, pace), most = fmax(most, pace);
    }
    assert_near(least, exp(-0.2), 0.005);
    assert_near(most, exp(0.2), 0.005);
}

TEST(a_sensor_turns_without_changing_its_vectors_length) {
    const float vector[] = {1, 2, 2};
    Original from = {.floats = vector, .mean = zeros, .scale = ones, .shape = {1, 1, TRIPLE, false}};
    double widest = 0;
    for (int i = 0; i < DRAWS; i++) {
        Distortion d = drawn((Strengths){.turn = 30}, from.shape, i);
        double squares = 0, product = 0;
        for (int axis = 0; axis < TRIPLE; axis++) {
            squares += pow(distorted_value(&d, from, 0, 0, axis), 2);
            product += vector[axis] * distorted_value(&d, from, 0, 0, axis);
        }
        assert_near(squares, 9, 1e-4);
        widest = fmax(widest, acos(fmin(product / 9, 1)) * 180 / M_PI);
    }
    assert_near(widest, 29.5, 0.51);
}

TEST(a_picture_turns_about_its_middle) {
    Shape shape = {SIDE, SIDE, 1, false};
    double widest = 0;
    for (int i = 0; i < DRAWS; i++) {
        Distortion d = drawn((Strengths){.turn = 20}, shape, i);
        double right = distortion_column(&d, 10, 15, SIDE) - 10, down = distortion_row(&d, 10, 15, SIDE) - 10;
        assert_near(hypot(right, down), 5, 1e-4);
        widest = fmax(widest, fabs(atan2(down, right)) * 180 / M_PI);
    }
    assert_near(widest, 20, 0.1);
}

TEST(a_flip_and_a_shift_are_the_same_whether_or_not_it_resamples) {
    Shape shape = {SIDE, SIDE, 1, false};
    for (int i = 0; i < 50; i++) {
        Distortion d = distortion_at((JitterRange){.flip = true, .shift_h = 3, .shift_w = 3}, &(Step){0}, i, 0, shape);
        for (int at = 0; at < SIDE; at++) {
            assert_near(distortion_column(&d, 0, at, SIDE), jitter_column(d.jitter, at, SIDE), 1e-5);
            assert_near(distortion_row(&d, at, 0, SIDE), reflect(at + d.jitter.down, SIDE), 1e-5);
        }
    }
}

TEST(colour_leaves_grey_grey) {
    const uint8_t grey[] = {90, 90, 90, 90, 90, 90};
    Original from = {.bytes = grey, .mean = zeros, .scale = ones, .shape = {2, 1, TRIPLE, false}};
    Distortion d = drawn((Strengths){.colour = 0.5}, from.shape, 1);
    assert_true(d.blends && fabsf(distorted_value(&d, from, 0, 0, 0) - 90) > 0.1f);
    assert_near(distorted_value(&d, from, 0, 0, 0), distorted_value(&d, from, 0, 0, 2), 1e-3);
}

TEST(gain_noise_cutout_and_mixing_have_their_sizes) {
    Original from = ruler();
    double loudest = 0, squares = 0, cut = 0, mixed = 0, shares = 0;
    for (int i = 0; i < DRAWS; i++) {
        Distortion louder = drawn((Strengths){.gain = 0.5}, from.shape, i),
                   noisy = drawn((Strengths){.noise = 0.2}, from.shape, i),
                   cutting = drawn((Strengths){.cutout = 0.2}, from.shape, i);
        Mixing mixing = mixing_at((JitterRange){.strengths.mix = 0.4}, &(Step){.key = (uint32_t)i}, 7, 8);
        loudest = fmax(loudest, distorted_value(&louder, from, 0, 1, 0));
        squares += pow(distorted_value(&noisy, from, 0, 0, 0), 2) / DRAWS;
        cut += distorted_value(&cutting, from, 0, 50, 0) == 0;
        mixed += mixing.share > 0, shares += mixing.share;
        assert_true(mixing.place == 0 && mixing.share <= 0.5f);
    }
    assert_near(loudest, exp(0.5), 0.01);
    assert_near(sqrt(squares), 0.2, 0.01);
    assert_near(cut / DRAWS, 0.2, 0.03);
    assert_near(mixed / DRAWS, 0.4, 0.03);
    assert_near(shares / mixed, 0.25, 0.02);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_warp_moves_its_knots_by_its_share_of_the_length_and_is_straight_between),
        cmocka_unit_test(a_crop_changes_the_pace_both_ways_up_to_its_strength),
        cmocka_unit_test(a_sensor_turns_without_changing_its_vectors_length),
        cmocka_unit_test(a_picture_turns_about_its_middle),
        cmocka_unit_test(a_flip_and_a_shift_are_the_same_whether_or_not_it_resamples),
        cmocka_unit_test(colour_leaves_grey_grey),
        cmocka_unit_test(gain_noise_cutout_and_mixing_have_their_sizes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

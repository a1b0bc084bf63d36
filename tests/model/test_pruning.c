#include "model/pruning.h"
#include "tests/support/check.h"

enum { WIDE = 4, NARROW = 2, OPS = 5, LAST_CONV = 3 };

/* The outputs of the first two convolutions are added, and the third reads the sum. */
static Graph *graph_with(int channels) {
#define CONV(input) "{'type': 'conv', 'inputs': [" input "], 'filters': %d, 'kernel': 1, 'bias': true}, "
    return graph_of(path_format("{'input': [2, 2, 3], 'ops': [" CONV("0")
                                    CONV("1") "{'type': 'add', 'inputs': [1, 2]}, " CONV(
                                        "3") "{'type': 'dense', 'inputs': [4], 'units': 2}]}",
                                channels, channels, channels)
                        .text);
}

/* All channels vary alike, but for the last convolution's, of which the even ones vary more. */
static int **choose(const Graph *graph, const float *values, int most) {
    Error error;
    double zeros[WIDE] = {0}, ones[WIDE] = {1, 1, 1, 1}, uneven[WIDE] = {3, 1, 2, 1};
    Moments moments[OPS + 1];
    for (int i = 0; i <= OPS; i++)
        moments[i] = (Moments){.means = zeros, .variances = i == LAST_CONV + 1 ? uneven : ones};
    int **kept = pruning_choose(graph, values, moments, most, &error);
    assert_ok(kept);
    return kept;
}

/* No two are equal. The last convolution leans on channels 1 and 3 of the sum. */
static float *values_for(const Graph *graph) {
    float *values = zeroed(graph_value_count(graph), sizeof *values);
    for (size_t i = 0; i < graph_value_count(graph); i++)
        values[i] = 1 + (float)i / 1024;
    values[graph->ops[LAST_CONV].weights.offset + 1] = -30;
    values[graph->ops[LAST_CONV].weights.offset + 3] = 20;
    return values;
}

TEST(the_terms_of_a_sum_keep_the_same_channels_and_the_input_keeps_all) {
    static const int input[] = {0, 1, 2}, leant_on[] = {1, 3}, varying[] = {0, 2};
    Graph *graph = graph_with(WIDE);
    float *values = values_for(graph);
    int **kept = choose(graph, values, NARROW);
    assert_memory_equal(kept[0], input, sizeof input);
    for (int tensor = 1; tensor <= LAST_CONV; tensor++)
        assert_memory_equal(kept[tensor], leant_on, sizeof leant_on);
    assert_memory_equal(kept[LAST_CONV + 1], varying, sizeof varying);
    free((void *)kept);
    free(values);
    free(graph);
}

TEST(a_copy_has_the_weights_between_the_channels_that_stay) {
    for (int most = NARROW; most <= WIDE; most++) {
        Graph *graph = graph_with(WIDE), *pruned = graph_with(most);
        float *values = values_for(graph), *out = zeroed(graph_value_count(pruned), sizeof *out);
        int **kept = choose(graph, values, most);
        const Op *from = &graph->ops[LAST_CONV], *to = &pruned->ops[LAST_CONV];
        pruning_copy(graph, values, LAST_CONV, kept, to, out);
        for (int64_t c = 0; c < most; c++) {
            int64_t row = kept[LAST_CONV + 1][c];
            assert_near(out[to->bias.offset + c], values[from->bias.offset + row], 0);
            for (int i = 0; i < most; i++)
                assert_near(out[to->weights.offset + c * most + i],
                            values[from->weights.offset + row * WIDE + kept[LAST_CONV][i]], 0);
        }
        free((void *)kept);
        free(out);
        free(values);
        free(pruned);
        free(graph);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_terms_of_a_sum_keep_the_same_channels_and_the_input_keeps_all),
        cmocka_unit_test(a_copy_has_the_weights_between_the_channels_that_stay)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What a step takes on a GPU, by counting. tests/gpu/test_ops.py sees that the back end launches just that. */
#include "nn/launches.h"
#include "tests/support/check.h"

typedef struct {
    int launches;
    double traffic_bytes, stored_bytes;
} Counts;

/* Takes the graph. */
static Counts counts_of(Graph *graph, TrainingOptimizer optimizer) {
    Error error;
    LaunchList list;
    assert_ok(launch_list_create(graph, &list, &error));
    Counts counts = {.launches = launch_list_step_launches(&list, optimizer),
                     .traffic_bytes = launch_list_traffic_bytes(&list),
                     .stored_bytes = launch_list_stored_bytes(&list)};
    launch_list_free(&list);
    free(graph);
    return counts;
}

/* What a third such layer adds. A tensor of their 4 channels takes 400 bytes. */
static Counts added_by(const char *layer) {
    const char *start = "{'input': [5, 5, 4], 'classes': 2, 'layers': [";
    Counts two = counts_of(graph_of(path_format("%s%s, %s]}", start, layer, layer).text), TRAINING_MUON),
           three = counts_of(graph_of(path_format("%s%s, %s, %s]}", start, layer, layer, layer).text), TRAINING_MUON);
    return (Counts){.launches = three.launches - two.launches,
                    .traffic_bytes = three.traffic_bytes - two.traffic_bytes,
                    .stored_bytes = three.stored_bytes - two.stored_bytes};
}

TEST(a_narrow_product_with_its_norm_takes_one_launch_each_way) {
    Counts added = added_by("{'type': 'conv', 'filters': 4, 'activation': 'hard_swish', 'batch_norm': true}");
    assert_int_equal(added.launches, 2);
    assert_near(added.stored_bytes, 2 * 400, 0); /* the product, and one gradient */
    /* Forward it reads and writes a product. Backward it reads both again, reads a gradient, and writes one. */
    assert_near(added.traffic_bytes, (2 + 4) * 400, 0);
}

TEST(an_inverted_block_takes_two_for_each_product_and_none_for_its_add) {
    assert_int_equal(added_by("{'type': 'inverted', 'filters': 4, 'kernel': 3}").launches, 3 * 2);
}

TEST(a_convolution_by_cudnn_leaves_its_norm_two_each_way) {
    const char *format = "{'type': 'conv', 'filters': 4, 'kernel': %d, 'padding': 'same', 'batch_norm': true}";
    assert_int_equal(added_by(path_format(format, 3).text).launches, 3 + 4);
    assert_int_equal(added_by(path_format(format, 2).text).launches, 3 * 2 + 4); /* each pass pads */
}

TEST(the_first_seed_for_cifar_10_takes_at_most_130) {
    Error error;
    Architecture architecture;
    json_auto_t *document = architecture_read_file(SOURCE_ROOT "/networks/seed.json", &architecture, &error);
    assert_ok(document);
    int with_muon = counts_of(architecture_lower(&architecture, &error), TRAINING_MUON).launches;
    assert_in_range(with_muon, 1, 130);
    assert_int_equal(with_muon - counts_of(architecture_lower(&architecture, &error), TRAINING_ADAMW).launches, 11);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_narrow_product_with_its_norm_takes_one_launch_each_way),
        cmocka_unit_test(an_inverted_block_takes_two_for_each_product_and_none_for_its_add),
        cmocka_unit_test(a_convolution_by_cudnn_leaves_its_norm_two_each_way),
        cmocka_unit_test(the_first_seed_for_cifar_10_takes_at_most_130),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

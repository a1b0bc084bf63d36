/* A map's targets against the changed pictures, and its centres against boxes. */
#include "heads/matching.h"
#include "nn/centre_loss.h"
#include "tests/support/check.h"

enum { HEIGHT = 48, WIDTH = 64, STRIDE = 4, CELLS = HEIGHT * WIDTH / STRIDE / STRIDE };

typedef struct {
    BoxList list;
    Box boxes[3];
} Boxes;

static Task map_task(void) {
    Task task = task_of(HEAD_OBJECTS, 1);
    task.alarm = (Alarm){.threshold = 0.5f, .map_height = HEIGHT / STRIDE, .map_width = WIDTH / STRIDE};
    return task;
}

/* What a network that has learnt its targets gives. */
static void perfect_outputs(const Scene *scene, float outputs[CELLS][OUTPUTS_OF_A_CENTRE]) {
    for (int cell = 0; cell < CELLS; cell++) {
        bool learns = cell_targets(scene, cell / scene->map.width, cell % scene->map.width, outputs[cell]);
        outputs[cell][0] = learns ? 10 * outputs[cell][0] - 5 : -5;
    }
}

static Scene scene_of(const Boxes *boxes, JitterRange how, uint32_t key) {
    Scene scene = {.input = {HEIGHT, WIDTH, 1, false},
                   .map = {HEIGHT / STRIDE, WIDTH / STRIDE, OUTPUTS_OF_A_CENTRE, false}};
    scene_fill(&scene, how, &(Step){.key = key}, 0, 1, (uint32_t[]){0}, (const float *)boxes, 0);
    return scene;
}

TEST(targets_move_with_the_picture) {
    static float picture[HEIGHT][WIDTH], outputs[CELLS][OUTPUTS_OF_A_CENTRE];
    for (int i = 0; i < 16; i++)
        picture[18 + i / 4][24 + i % 4] = 1;
    const Boxes boxes = {{1, 4.0f / HEIGHT}, {{0, 26.0f / WIDTH, 20.0f / HEIGHT, 4.0f / WIDTH, 4.0f / HEIGHT}}};
    Original from = {.floats = *picture, .mean = &(float){0}, .scale = &(float){1}, .shape = {HEIGHT, WIDTH, 1, false}};
    Task task = map_task();
    for (uint32_t key = 0; key < 64; key++) {
        JitterRange how = {.flip = true, .shift_h = 4, .shift_w = 5};
        how.strengths = (Strengths){.crop = key & 1 ? 0.2 : 0, .turn = key & 2 ? 180 : 0, .warp = key & 4 ? 0.01 : 0};
        Scene scene = scene_of(&boxes, how, key);
        double x = 0, y = 0, total = 0;
        for (int row = 0; row < HEIGHT; row++)
            for (int column = 0; column < WIDTH; column++) {
                const Distortion *d = &scene.pictures->distortion;
                bool is_mirrored = fabsf(distortion_down(d, (float)row, (float)column) -
                                         distortion_row(d, row, column, HEIGHT)) > 0.1f;
                double value = is_mirrored ? 0 : distorted_value(d, from, row, column, 0);
                x += value * (column + 0.5);
                y += value * (row + 0.5);
                total += value;
            }
        perfect_outputs(&scene, outputs);
        Matches *found = matches_find(&task, *outputs, 0, NULL);
        assert_int_equal(found->count, 1);
        double off = hypot(found->items->centre.x * WIDTH - x / total, found->items->centre.y * HEIGHT - y / total);
        require(off < 0.3, "the centre lies %g pixels from the spot at key %u", off, key);
        free(found);
    }
}

TEST(objects_in_neighbouring_cells_are_counted_apart) {
    static float outputs[CELLS][OUTPUTS_OF_A_CENTRE];
    const float side = 1.25f * STRIDE;
    Task task = map_task();
    for (int step = 0; step < 16; step++) {
        float x = 20 + (float)step / 4;
        Boxes boxes = {.list = {3, side / HEIGHT}};
        for (int i = 0; i < 3; i++)
            boxes.boxes[i] = (Box){0, (x + (float)i * side) / WIDTH, 22.0f / HEIGHT, side / WIDTH, side / HEIGHT};
        Scene scene = scene_of(&boxes, (JitterRange){0}, 0);
        perfect_outputs(&scene, outputs);
        Matches *found = matches_find(&task, *outputs, 0, &boxes.list);
        assert_int_equal(found->count, 3);
        assert_int_equal(1 << found->items[0].box | 1 << found->items[1].box | 1 << found->items[2].box, 7);
        free(found);
    }
}

TEST(a_box_is_claimed_once_and_the_threshold_parts_right_from_wrong) {
    static float outputs[CELLS][OUTPUTS_OF_A_CENTRE];
    const Boxes boxes = {{2, 0.5f}, {{0, 0.25f, 0.25f, 0.5f, 0.5f}, {0, 0.9f, 0.9f, 0.2f, 0.2f}}};
    for (int cell = 0; cell < CELLS; cell++)
        outputs[cell][0] = cell == 17 ? 3.f : cell == 21 ? 1.f : cell == CELLS - 1 ? 2.f : -9.f;
    Task task = map_task();
    const Head *head = head_of(HEAD_OBJECTS);
    Prediction prediction = head->predict(&task, (const float *)&boxes, *outputs);
    Cases cases = {.task = &task,
                   .targets = (const float *)&boxes,
                   .rows = (uint32_t[]){0},
                   .count = 1,
                   .predictions = &prediction};
    task.names = "cell";
    Error error;
    json_auto_t *test = head->describe_test(cases, &error);
    assert_true(json_get_number(test, "test_f1") == 0.8 && json_get_number(test, "test_count_error") == 1);
    float logit;
    assert_ok(head->choose_thresholds(cases, &logit, &error));
    assert_true(logit >= 1 && logit < 2);
    free(prediction.details);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(targets_move_with_the_picture),
        cmocka_unit_test(objects_in_neighbouring_cells_are_counted_apart),
        cmocka_unit_test(a_box_is_claimed_once_and_the_threshold_parts_right_from_wrong)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

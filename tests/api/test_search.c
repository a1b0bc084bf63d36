#include "tests/support/check.h"

#include "base/random.h"

#include <nas/nas.h>
#include <stdio.h>

enum { COUNT = 240, FEATURES = 3, SIDE = 8 };

#define QUICK "search.trials=2", "oracle.backend=cpu", "oracle.workers=1", "search.baselines=[]", "final.epochs=30"
static const nas_search_options quick = {.settings = (const char *const[]){QUICK, NULL}};

typedef struct {
    float rows[COUNT][FEATURES];
    uint8_t pictures[COUNT][SIDE][SIDE];
    int32_t classes[COUNT];
    double values[COUNT];
    int64_t groups[COUNT];
} Sample;

/* The class is the feature that stands out, or the row of the picture that does. */
static const Sample *sample(void) {
    static Sample made;
    Random random = random_start(1, "sample");
    for (int i = 0; i < COUNT; i++) {
        int class = made.classes[i] = i % FEATURES;
        for (int j = 0; j < FEATURES; j++)
            made.rows[i][j] = (float)(random_uniform(&random) + 3 * (j == class));
        for (int j = 0; j < SIDE * SIDE; j++)
            made.pictures[i][j / SIDE][j % SIDE] =
                (uint8_t)(100 * random_uniform(&random) + 150 * (j / SIDE == 3 * class));
        made.values[i] = 1000 + 10 * made.rows[i][0];
        made.groups[i] = i / 8;
    }
    return &made;
}

static nas_data rows(void) {
    return (nas_data){.examples = sample()->rows, .shape = {COUNT, FEATURES}, .classes = sample()->classes};
}

static void write_npy(const char *folder, const char *name, const char *type, const char *shape, const void *items,
                      size_t size) {
    Buffer file = {0};
    buffer_add(&file, "\x93NUMPY\1\0\x76\0", 10);
    buffer_printf(&file, "%-117s\n",
                  path_format("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", type, shape).text);
    buffer_add(&file, items, size);
    Error error;
    assert_ok(folder_create(folder, &error));
    write_bytes(folder, name, file.bytes, file.size);
    buffer_free(&file);
}

static void assert_same_file(const char *first, const char *second, const char *name) {
    Error error;
    Buffer a = {0}, b = {0};
    assert_ok(file_read(path_join(first, name).text, 1 << 26, &a, &error) &&
              file_read(path_join(second, name).text, 1 << 26, &b, &error));
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.bytes, b.bytes, a.size);
    buffer_free(&a);
    buffer_free(&b);
}

static nas_model *search(const nas_data *data, const char *folder, const nas_search_options *options) {
    nas_error error;
    assert_ok(nas_search(data, folder, options, &error) == 0);
    nas_model *model = nas_model_open(folder, &options->listener, &error);
    assert_ok(model);
    return model;
}

static double score(const nas_model *model, const nas_data *data, const char *key) {
    nas_error error;
    char *text = nas_score(model, data, &error);
    assert_ok(text);
    json_auto_t *scores = json_loads(text, 0, NULL);
    free(text);
    assert_true(json_is_number(json_object_get(scores, key)));
    return json_get_number(scores, key);
}

static void hear(void *heard, nas_message kind, const char *text) {
    buffer_printf((Buffer *)heard + kind, "%s\n", text);
}

static void forget(Buffer heard[NAS_RESULT + 1]) {
    for (int kind = 0; kind <= NAS_RESULT; kind++)
        buffer_free(&heard[kind]);
}

static void take_answer(void *answers, const char *text, const char *json) {
    assert_non_null(strstr(text, "x.npy["));
    json_array_append_new(answers, json_loads(json, 0, NULL));
}

TEST(arrays_and_their_files_give_the_same_model) {
    const Sample *given = sample();
    Path files = path_join(*state, "data"), first = path_join(*state, "first"), second = path_join(*state, "second");
    write_npy(files.text, "x.npy", "|u1", "240, 8, 8", given->pictures, sizeof given->pictures);
    write_npy(files.text, "y.npy", "<i4", "240,", given->classes, sizeof given->classes);
    write_npy(files.text, "groups.npy", "<i8", "240,", given->groups, sizeof given->groups);
    nas_data arrays = {.examples = given->pictures,
                       .type = NAS_BYTE,
                       .shape = {COUNT, SIDE, SIDE},
                       .classes = given->classes,
                       .groups = given->groups},
             path = {.path = files.text};
    nas_model *model = search(&arrays, first.text, &quick);
    nas_model_close(search(&path, second.text,
                           &(nas_search_options){.settings = (const char *[]){QUICK, "data.group=groups", NULL}}));
    assert_same_file(first.text, second.text, "splits.bin");
    assert_same_file(first.text, second.text, "model.safetensors");
    assert_true(score(model, &arrays, "accuracy") == score(model, &path, "accuracy"));

    nas_error error;
    double outputs[COUNT][FEATURES];
    json_auto_t *answers = json_array();
    assert_ok(nas_predict(model, &arrays, outputs[0], &error) == 0);
    assert_ok(nas_predict_files(model, (const char *[]){files.text, NULL}, take_answer, answers, &error) == 0);
    assert_int_equal(json_array_size(answers), COUNT);
    for (size_t i = 0; i < COUNT; i++)
        assert_near(json_number_value(json_array_get(json_object_get(json_array_get(answers, i), "probabilities"), 2)),
                    outputs[i][2], 0);
    nas_data lone = {.examples = given->pictures, .type = NAS_BYTE, .shape = {SIDE, SIDE}};
    assert_refused(nas_predict(model, &lone, outputs[0], &error) == 0, "the first axis has to count them");
    nas_model_close(model);
}

TEST(named_classes_keep_their_numbers_and_export) {
    nas_data data = rows();
    data.class_names = (const char *[]){"zebra", "ant", "moth", NULL};
    Buffer heard[NAS_RESULT + 1] = {0};
    nas_model *model = search(
        &data, *state, &(nas_search_options){.settings = quick.settings, .listener = {.hear = hear, .context = heard}});
    assert_non_null(strstr(buffer_text(&heard[NAS_RESULT]), "recall: zebra"));
    assert_int_equal(nas_model_outputs(model), 3);
    assert_string_equal(nas_model_output_name(model, 1), "ant");
    assert_null(nas_model_output_name(model, 3));
    assert_true(score(model, &data, "accuracy") > 0.95 && score(model, &data, "examples") == COUNT);
    nas_data one = {.examples = (double[]){0.5, 3.5, 0.5},
                    .type = NAS_DOUBLE,
                    .shape = {1, FEATURES},
                    .classes = (int32_t[]){1},
                    .class_names = data.class_names};
    assert_true(score(model, &one, "accuracy") == 1);

    nas_error error;
    double outputs[FEATURES];
    assert_ok(nas_predict(model, &one, outputs, &error) == 0);
    assert_true(outputs[1] > 0.5);
    one.shape[1] = 2;
    assert_refused(nas_predict(model, &one, outputs, &error) == 0, "examples of 1x1x2, but the model takes 1x1x3");
    assert_refused(nas_predict(model, &data, NULL, &error) == 0, "`outputs` is NULL");
    assert_refused(
        nas_predict(model, &(nas_data){.examples = (float[]){1, NAN, 1}, .shape = {1, FEATURES}}, outputs, &error) == 0,
        "holds NaN");

    Path firmware = path_join(*state, "firmware");
    assert_refused(nas_export(model, &(nas_export_options){0}, &error) == 0, "none of onnx, c and tflite");
    assert_ok(nas_export(model, &(nas_export_options){.c = firmware.text}, &error) == 0);
    assert_true(path_exists(path_join(firmware.text, "model.c").text));
    forget(heard);
    assert_ok(nas_export(model, &(nas_export_options){.c = firmware.text, .data = &data}, &error) == 0);
    assert_non_null(strstr(buffer_text(&heard[NAS_RESULT]), "test accuracy: "));
    nas_model_close(model);
    forget(heard);
}

TEST(values_are_predicted_in_their_own_unit) {
    nas_data data = {.examples = sample()->rows, .shape = {COUNT, FEATURES}, .values = sample()->values};
    nas_model *model = search(&data, *state, &quick);
    nas_error error;
    double outputs[COUNT], squares = 0;
    assert_int_equal(nas_model_outputs(model), 1);
    assert_ok(nas_predict(model, &data, outputs, &error) == 0);
    for (int i = 0; i < COUNT; i++)
        squares += pow(outputs[i] - data.values[i], 2) / COUNT;
    assert_true(sqrt(squares) < 5);
    assert_near(score(model, &data, "rmse"), sqrt(squares), 1e-3);
    nas_model_close(model);
}

static void stop_at_the_finals(void *stop, nas_message kind, const char *text) {
    if (kind == NAS_NOTICE && strstr(text, "the search ends"))
        *(sig_atomic_t *)stop = 1;
}

TEST(the_same_call_resumes_a_stopped_search) {
    nas_error error;
    nas_data data = rows();
    Path stopped = path_join(*state, "stopped"), whole = path_join(*state, "whole");
    sig_atomic_t stop = 0;
    nas_search_options options = {.settings = quick.settings,
                                  .listener = {.hear = stop_at_the_finals, .context = &stop, .stop = &stop}};
    assert_refused(nas_search(&data, stopped.text, &options, &error) == 0, "interrupted");
    assert_int_equal(error.status, 75);
    Buffer heard[NAS_RESULT + 1] = {0};
    options.listener = (nas_listener){.hear = hear, .context = heard};
    assert_ok(nas_search(&data, stopped.text, &options, &error) == 0);
    assert_non_null(strstr(buffer_text(&heard[NAS_NOTICE]), "2 trials done"));
    assert_ok(nas_search(&data, whole.text, &quick, &error) == 0);
    assert_same_file(stopped.text, whole.text, "model.safetensors");
    data.shape[0]--;
    assert_refused(nas_search(&data, stopped.text, &quick, &error) == 0, "data");
    assert_int_equal(error.status, 2);
    forget(heard);
}

TEST(copies_among_the_arrays_are_found) {
    static float doubled[2 * COUNT][FEATURES];
    int32_t classes[2 * COUNT];
    const Sample *given = sample();
    for (int i = 0; i < 2 * COUNT; i++) {
        memcpy(doubled[i], given->rows[i % COUNT], sizeof doubled[i]);
        classes[i] = given->classes[i % COUNT];
    }
    nas_error error;
    Buffer heard[NAS_RESULT + 1] = {0};
    nas_search_options options = {
        .settings = quick.settings, .dry_run = 1, .listener = {.hear = hear, .context = heard}};
    assert_ok(nas_search(&(nas_data){.examples = doubled, .shape = {COUNT_OF(doubled), FEATURES}, .classes = classes},
                         NULL, &options, &error) == 0);
    require(strstr(buffer_text(&heard[NAS_NOTICE]), "cop"), "%s", buffer_text(&heard[NAS_NOTICE]));
    assert_non_null(strstr(buffer_text(&heard[NAS_RESULT]), "at most 2 trials"));
    forget(heard);
}

TEST(a_table_in_memory_is_learnt_and_predicted) {
    const Sample *given = sample();
    Buffer colours = {0};
    float sizes[COUNT];
    for (int i = 0; i < COUNT; i++) {
        buffer_printf(&colours, "%s%c", (const char *[]){" red\t\"hot\" ", "green", ""}[given->classes[i]], '\0');
        sizes[i] = i % 7 == 2 ? NAN : given->rows[i][0];
    }
    nas_column columns[] = {{"size", NAS_FLOAT, sizes}, {"colour", NAS_TEXT, colours.bytes}};
    nas_data data = {.examples = columns,
                     .type = NAS_COLUMN,
                     .shape = {COUNT, 2},
                     .classes = given->classes,
                     .class_names = (const char *[]){"NA", "b", "a", NULL}};
    nas_model_close(search(&data, *state, &quick));
    Buffer file = {0};
    assert_true(file_read(path_join(*state, "model.safetensors").text, 1 << 26, &file, &(Error){0}));
    nas_error error;
    assert_refused(nas_model_read(file.bytes, file.size / 2, NULL, &error), "the model in memory: ");
    nas_model *model = nas_model_read(file.bytes, file.size, NULL, &error);
    assert_ok(model);
    buffer_free(&file);
    assert_string_equal(nas_model_output_name(model, 0), "NA");
    assert_true(score(model, &data, "accuracy") > 0.95);

    size_t rows;
    double named[COUNT][FEATURES];
    assert_ok(nas_predict(model, &data, named[0], &error) == 0);
    assert_true(named[2][2] > 0.5); /* a row of nothing but gaps */
    columns[0].name = columns[1].name = NULL;
    double *by_position = nas_predict_all(model, &data, &rows, &error);
    assert_ok(by_position);
    assert_int_equal(rows, COUNT);
    assert_memory_equal(by_position, named, sizeof named);
    assert_true(score(model, &data, "accuracy") > 0.95);
    char *texts[] = {nas_answers(model, &data, &error), nas_model_describe(model, &error), nas_report(*state, &error)};
    const char *parts[] = {"\"row\": 239", "[\"size\", \"colour\", \"label\"]", "\"state\": \"finished\""};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_non_null(strstr(texts[i], parts[i]));
        free(texts[i]);
    }
    free(by_position);
    nas_model_close(model);
    buffer_free(&colours);
}

TEST(bad_arguments_are_refused_with_their_cause) {
    const float *x = sample()->rows[0];
    const int32_t *y = sample()->classes;
    const struct {
        nas_data data;
        const char *cause;
    } cases[] = {
        {{.classes = y}, "either a path or examples"},
        {{.path = "data", .examples = x}, "either a path or examples"},
        {{.examples = x, .classes = y}, "the count of the examples, is 0"},
        {{.examples = x, .shape = {9, 0, 3}, .classes = y}, "shape[2] is too large, or follows a 0"},
        {{.examples = x, .shape = {SIZE_MAX, 3}, .classes = y}, "shape[0] is too large"},
        {{.examples = x, .type = NAS_DOUBLE + 1, .shape = {9, 3}, .classes = y}, "the type is none of"},
        {{.examples = x, .shape = {9, 3}}, "either classes"},
        {{.examples = (nas_column[]){{"a", NAS_FLOAT, x}, {"b", NAS_COLUMN, x}}, .type = NAS_COLUMN, .shape = {9, 2}},
         "column 1 has no cells, or their type"},
        {{.examples = (nas_column[]){{"a", NAS_FLOAT, x}, {NULL, NAS_FLOAT, x}}, .type = NAS_COLUMN, .shape = {9, 2}},
         "give all columns a name, or none"},
        {{.examples = x,
          .shape = {9, 3},
          .classes = y,
          .groups = sample()->groups,
          .group_names = (const char *[]){"a", NULL}},
         "groups[8] is 1, but there are 1 group_names"},
        {{.examples = x, .shape = {3, 3}, .values = (double[]){1, NAN, 2}}, "labels: the entry at index 1 is NaN"},
        {{.examples = x, .shape = {9, 3}, .classes = y, .class_names = (const char *[]){"a", "b", NULL}},
         "classes[2] is 2, but there are 2 class_names"},
        {{.examples = x, .shape = {9, 3}, .classes = y, .class_names = (const char *[]){"a", "b", "a", NULL}},
         "class_names[2] is empty, or another"}};
    nas_error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(nas_search(&cases[i].data, *state, &quick, &error) == 0, cases[i].cause);
        assert_int_equal(error.status, 2);
    }
    nas_data data = rows();
    nas_search_options own_workers = {.settings = (const char *[]){"oracle.command=[\"true\"]", NULL}};
    assert_refused(nas_search(&data, *state, &own_workers, &error) == 0, "cannot read arrays in memory");
    assert_refused(nas_search(&data, NULL, NULL, &error) == 0, "`folder` is NULL");
    assert_refused(nas_search(NULL, *state, &quick, &error) == 0, "data is needed");
    assert_refused(nas_model_open(NULL, NULL, &error), "`path` is NULL");
    assert_refused(nas_model_open(*state, NULL, &error), "model.safetensors");
    assert_refused(nas_score(NULL, &data, &error), "`model` is NULL");
    assert_int_equal(nas_export(NULL, NULL, NULL), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {test_in_folder(arrays_and_their_files_give_the_same_model),
                                       test_in_folder(named_classes_keep_their_numbers_and_export),
                                       test_in_folder(values_are_predicted_in_their_own_unit),
                                       test_in_folder(the_same_call_resumes_a_stopped_search),
                                       cmocka_unit_test(copies_among_the_arrays_are_found),
                                       test_in_folder(a_table_in_memory_is_learnt_and_predicted),
                                       test_in_folder(bad_arguments_are_refused_with_their_cause)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

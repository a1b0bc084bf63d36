#include "data/load.h"
#include "data/progress.h"
#include "tests/support/check.h"

#include <unistd.h>
#include <zlib.h>

static const Notifier silent = {0};

static bool load(const char *folder, uint64_t seed, Dataset *data, Error *error) {
    return data_load(folder, &(DataOptions){.split = {0.2, seed}, .notifier = &silent}, data, error);
}

/* Image i is 2 x 3 pixels of `base` + i, and its label is 1 for every fourth, else 7. */
static void write_idx(const char *folder, const char *part, int images, int labels, int base) {
    unsigned char bytes[2000] = {0, 0, 8, 3, 0, 0, 0, (unsigned char)images, 0, 0, 0, 2, 0, 0, 0, 3};
    for (int i = 0; i < 6 * images; i++)
        bytes[16 + i] = (unsigned char)(base + i / 6);
    gzFile packed = gzopen(path_format("%s/%s-images-idx3-ubyte.gz", folder, part).text, "wb");
    gzwrite(packed, bytes, 16 + 6 * (unsigned)images);
    gzclose(packed);
    bytes[3] = 1;
    bytes[7] = (unsigned char)labels;
    for (int i = 0; i < labels; i++)
        bytes[8 + i] = i % 4 ? 7 : 1;
    write_bytes(folder, path_format("%s-labels.idx1-ubyte", part).text, bytes, 8 + (size_t)labels);
}

static int count_rare(const Dataset *data, Split split) {
    int count = 0;
    for (size_t i = 0; i < split.count; i++)
        count += data->strata[split.rows[i]] == 0;
    return count;
}

TEST(splits_are_seeded_stratified_and_apart) {
    Error error;
    Dataset data, same, other;
    write_idx(*state, "train", 100, 100, 0);
    write_idx(*state, "t10k", 8, 8, 200);
    assert_ok(load(*state, 1, &data, &error) && load(*state, 1, &same, &error) && load(*state, 2, &other, &error));
    assert_true(data.shape.height == 2 && data.shape.width == 3 && task_outputs(&data.task) == 2);
    assert_memory_equal(data.task.names,
                        "1\0"
                        "7",
                        4);
    Split train = data.splits[SPLIT_TRAIN], validation = data.splits[SPLIT_VALIDATION];
    assert_true(train.count == 80 && validation.count == 20 && data.splits[SPLIT_TEST].count == 8);
    assert_true(count_rare(&data, validation) == 5 && count_rare(&data, (Split){train.rows, 16}) == 4);
    assert_memory_equal(train.rows, same.splits[SPLIT_TRAIN].rows, 80 * sizeof(uint32_t));
    assert_memory_not_equal(validation.rows, other.splits[SPLIT_VALIDATION].rows, 20 * sizeof(uint32_t));
    assert_true(data.fingerprint == other.fingerprint);

    int uses[108] = {0};
    double sum = 0, squares = 0;
    for (int split = 0; split < SPLIT_COUNT; split++)
        for (size_t i = 0; i < data.splits[split].count; i++) {
            uint32_t row = data.splits[split].rows[i];
            assert_true(++uses[row] == 1 && (row >= 100) == (split == SPLIT_TEST));
            sum += split == SPLIT_TRAIN ? row : 0;
            squares += split == SPLIT_TRAIN ? row * row : 0;
        }
    assert_near(data.mean[0], sum / 80, 1e-4);
    assert_near(data.scale[0], 1 / sqrt(squares / 80 - pow(sum / 80, 2)), 1e-7);
    dataset_free(&data);
    dataset_free(&same);
    dataset_free(&other);
}

TEST(without_test_files_a_tenth_is_set_aside) {
    Error error;
    Dataset data;
    write_idx(*state, "train", 200, 200, 0);
    assert_ok(load(*state, 1, &data, &error));
    assert_true(data.splits[SPLIT_TEST].count == 20 && count_rare(&data, data.splits[SPLIT_TEST]) == 5 &&
                data.splits[SPLIT_VALIDATION].count == 36);
    dataset_free(&data);
}

TEST(bad_idx_folders_name_file_and_cause) {
    Error error;
    Dataset data;
    assert_refused(load(*state, 1, &data, &error), "no data set here");
    write_idx(*state, "train", 100, 99, 0);
    assert_refused(load(*state, 1, &data, &error), "has 100 images, but");
    write_idx(*state, "train", 1, 1, 0);
    assert_refused(load(*state, 1, &data, &error), "the same class");
    write_idx(*state, "train", 100, 100, 0);
    assert_int_equal(truncate(path_join(*state, "train-labels.idx1-ubyte").text, 50), 0);
    assert_refused(load(*state, 1, &data, &error),
                   "train-labels.idx1-ubyte: truncated: the header promises 100 values, but 42 follow");
    assert_int_equal(truncate(path_join(*state, "train-images-idx3-ubyte.gz").text, 60), 0);
    assert_refused(load(*state, 1, &data, &error), "ubyte.gz: unexpected end of file");
    write_text(*state, "train-images-idx3-ubyte.gz", "<html>404</html>");
    assert_refused(load(*state, 1, &data, &error), "byte 0: not an IDX file");
    write_bytes(*state, "train-images-idx3-ubyte.gz", "\0\0\x08\x03\x7f\xff\xff\xff\x7f\xff\xff\xff\x7f\xff\xff\xff",
                16);
    assert_refused(load(*state, 1, &data, &error), "truncated");
}

TEST(cifar_planes_become_pixels) {
    enum { RECORD = 3073, RECORDS = 12 };
    static unsigned char bytes[RECORD * RECORDS];
    for (int i = 0; i < RECORD * RECORDS; i++)
        bytes[i] = (unsigned char)(i % RECORD ? (i % RECORD - 1) / 1024 * 80 + (i % RECORD - 1) % 1024 % 67
                                              : i / RECORD % 2 * 9);
    Error error;
    Dataset data;
    write_bytes(*state, "data_batch_1.bin", bytes, sizeof bytes);
    write_bytes(*state, "test_batch.bin", bytes, RECORD);
    write_text(*state, "batches.meta.txt",
               "\xef\xbb\xbf"
               "air plane \r\nb\r\nc\r\nd\r\ne\r\nf\r\ng\r\nh\r\ni\r\ntruck\r\n\r\n");
    assert_ok(load(*state, 1, &data, &error));
    assert_memory_equal((const char *)data.values + 3072 + 99, ((unsigned char[]){33, 113, 193, 34}), 4);
    assert_memory_equal(data.task.names, "air plane\0truck", 16);
    assert_true(data.strata[1] == 1 && data.splits[SPLIT_TEST].count == 1);
    dataset_free(&data);

    write_bytes(*state, "data_batch_3.bin", bytes, RECORD);
    assert_refused(load(*state, 1, &data, &error), "data_batch_2.bin: No such file");
    write_bytes(*state, "data_batch_2.bin", bytes, RECORD + 1);
    assert_refused(load(*state, 1, &data, &error), "data_batch_2.bin: truncated");
    bytes[RECORD] = 10;
    write_bytes(*state, "data_batch_2.bin", bytes, sizeof bytes);
    assert_refused(load(*state, 1, &data, &error), "record 2: label 10");
}

static void keep_line(void *lines, WarningKind kind, const char *line) {
    (void)kind;
    buffer_printf(lines, "%s\n", line);
}

TEST(a_long_load_tells_its_progress_now_and_then_and_can_be_stopped) {
    Error error;
    Buffer said = {0};
    volatile sig_atomic_t interrupted = 0;
    Notifier notifier = {.say = keep_line, .context = &said, .interrupted = &interrupted};
    Progress progress = progress_start(&notifier);
    progress.told_at += 3600;
    assert_ok(progress_tell(&progress, "reading", 0.1, &error));
    progress.told_at -= 7200;
    assert_ok(progress_tell(&progress, "reading", 0.4, &error) && progress_tell(&progress, "reading", 0.5, &error));
    assert_string_equal(buffer_text(&said), "data: reading, 40%\n");
    interrupted = 1;
    assert_false(progress_tell(&progress, "reading", 0.6, &error));
    assert_int_equal(error.kind, ERROR_INTERRUPTED);
    buffer_free(&said);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(splits_are_seeded_stratified_and_apart), test_in_folder(without_test_files_a_tenth_is_set_aside),
        test_in_folder(bad_idx_folders_name_file_and_cause), test_in_folder(cifar_planes_become_pixels),
        cmocka_unit_test(a_long_load_tells_its_progress_now_and_then_and_can_be_stopped)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

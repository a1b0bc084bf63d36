#include "base/hash.h"
#include "base/lines.h"
#include "base/random.h"
#include "tests/support/check.h"

TEST(durations_and_sizes_are_read_or_refused) {
    double value;
    const struct {
        const char *text;
        double seconds;
    } durations[] = {{"90", 90},      {"90s", 90},    {"10m", 600},  {"1.5h", 5400},
                     {"1h30m", 5400}, {"2d", 172800}, {"5 min", 300}};
    for (size_t i = 0; i < COUNT_OF(durations); i++) {
        assert_true(text_to_seconds(durations[i].text, &value));
        assert_near(value, durations[i].seconds, 0);
    }
    const char *const bad[] = {"", "m", "-5s", "1h30", "10x", "1,5h", "1:30", "inf", "1 2"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        require(!text_to_seconds(bad[i], &value), "accepted \"%s\"", bad[i]);
    assert_true(text_to_bytes("64KiB", &value) && value == 65536);
    assert_true(text_to_bytes("1.5 GB", &value) && value == 1.5e9);
    assert_false(text_to_bytes("64K", &value));
}

TEST(numbers_read_back_exactly) {
    assert_string_equal(label_number(0.62).text, "0.62");
    assert_string_equal(label_number(0.1 + 0.2).text, "0.30000000000000004");
    assert_string_equal(label_count(-1234567).text, "-1,234,567");
    Random random = random_start(1, "numbers");
    for (int i = 0; i < 5000; i++) {
        double value = ldexp(random_uniform(&random), (int)random_below(&random, 200) - 100);
        assert_true(strtod(label_number(value).text, NULL) == value);
    }
}

TEST(json_survives_writing) {
    json_auto_t *value = json_of("{'a\\n': [1, 2.0, -0.5e-300, null, true, {}, []], 'b': '\\u001b\\\\ \\u00e9 \\''}");
    for (int pretty = 0; pretty < 2; pretty++) {
        Buffer text = {0};
        (pretty ? json_write_pretty : json_write)(&text, value);
        json_auto_t *again = json_loads(text.bytes, 0, NULL);
        assert_true(json_equal(value, again));
        assert_null(strchr(text.bytes, '\033'));
        buffer_free(&text);
    }
}

TEST(text_is_made_printable) {
    json_auto_t *text = json_from_text("caf\xc3\xa9 \033[2J \xff \xc2\x9b \xed\xa0\x80 \xc3");
    assert_string_equal(json_string_value(text), "caf\xc3\xa9 ?[2J ? ?? ??? ?");
}

TEST(json_files_are_read_however_they_were_saved) {
    Error error;
    static const char little[] = "\xff\xfe[\0\"\0\xe9\0\"\0]\0", big[] = "\0[\0\"\0\xe9\0\"\0]";
    const Path paths[] = {write_text(*state, "mark", "\xef\xbb\xbf[\"\xc3\xa9\"]\r\n"),
                          write_bytes(*state, "le", little, sizeof little - 1),
                          write_bytes(*state, "be", big, sizeof big - 1)};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        json_auto_t *list = json_read_file(paths[i].text, &error);
        assert_ok(list);
        assert_string_equal(json_string_value(json_array_get(list, 0)), "\xc3\xa9");
    }
    assert_refused(json_read_file(write_text(*state, "latin", "[\"\xe9\"]").text, &error), "save the file as UTF-8");
    assert_refused(json_read_file(write_text(*state, "comma", "{\n\"a\": 1,\n}").text, &error), "comma:3:1");
    assert_refused(json_read_file(write_text(*state, "twice", "{\"a\": 1, \"a\": 2}").text, &error), "duplicate");
    assert_refused(json_read_file(*state, &error), "Is a directory");
    assert_refused(json_read_file("/dev/zero", &error), "larger than the limit");
}

TEST(lines_are_the_same_however_the_bytes_arrive) {
    const char *stream = "one\r\n\n0123456789abcdef\ntwo\nlast";
    for (size_t piece = 1; piece <= strlen(stream); piece++) {
        Lines lines = {.most_bytes = 8};
        Buffer seen = {0};
        for (size_t at = 0; !lines.ended; at += piece) {
            lines.ended = at + piece >= strlen(stream);
            lines_add(&lines, stream + at, lines.ended ? strlen(stream) - at : piece);
            for (Line line; lines_next(&lines, &line);)
                buffer_printf(&seen, "<%s>", line.too_long ? "long" : line.text);
        }
        assert_string_equal(seen.bytes, "<one><><long><two><last>");
        buffer_free(&seen);
        lines_reset(&lines);
    }
}

TEST(random_numbers_are_even_and_streams_differ) {
    Random random = random_start(1, "a"), other = random_start(1, "b");
    assert_true(random_bits(&random) != random_bits(&other));
    int counts[10] = {0};
    for (int i = 0; i < 100000; i++)
        counts[(int)(10 * random_uniform(&random))]++;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        assert_in_range(counts[i], 9600, 10400);
    assert_true(hash_text(0, "ab") != hash_bytes(0, "ab", 3));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(durations_and_sizes_are_read_or_refused),
                                       cmocka_unit_test(numbers_read_back_exactly),
                                       cmocka_unit_test(json_survives_writing),
                                       cmocka_unit_test(text_is_made_printable),
                                       test_in_folder(json_files_are_read_however_they_were_saved),
                                       cmocka_unit_test(lines_are_the_same_however_the_bytes_arrive),
                                       cmocka_unit_test(random_numbers_are_even_and_streams_differ)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

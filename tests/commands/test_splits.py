"""The test examples are new to the model, and data that has no leak is split at random."""

import datetime
import itertools
import math
import random
import re

import pytest
from datasets import load, refusal, write_png
from harness import nas, read_json, sets
from mended import hum, noise, repeated_rows, write_rows
from models import write_npz
from sounds import write_wav


def line_of(data):
    (line,) = re.findall(r"^data: (.*\(data\.split.*)$", data.said, re.MULTILINE)
    return line


def groups_of(data, group):
    return [{group(row) for row in split} for split in data.splits]


def assert_apart(data, group):
    found = groups_of(data, group)
    assert all(found)
    assert len(set.union(*found)) == sum(map(len, found))
    assert not data.leaked


def assert_latest_test(data, time=lambda row: row):
    train, validation, test = groups_of(data, time)
    assert max(train) < min(validation)
    assert max(validation) < min(test)
    assert "split by time" in line_of(data)


def walks(generator, count, width, deviation=0):
    columns = [itertools.accumulate(noise(generator, count)) for _ in range(width)]
    return [[round(value + generator.gauss(0, deviation), 3) for value in row] for row in zip(*columns, strict=True)]


def day(number):
    return datetime.date(2018, 1, 1) + datetime.timedelta(number)


def test_repeated_rows_lie_in_one_split(tmp_path):
    rows = (repeated_rows(tmp_path) / "table.csv").read_text().splitlines()[1:]
    data = load(tmp_path)
    assert_apart(data, rows.__getitem__)
    assert "copies (200)" in line_of(data)
    assert data.settings["data.folds"] == 4
    assert load(tmp_path, split="random").leaked


def test_repeated_rows_of_many_categories_are_copies(tmp_path):
    generator = random.Random(1)
    rows = [tuple(generator.choices("pqr", k=13)) for _ in range(200)] * 3
    assert_apart(
        load(write_rows(tmp_path / "a.csv", ",".join("abcdefghijkl") + ",label", rows)), lambda row: rows[row][:-1]
    )


@pytest.mark.parametrize("columns", [2, 4, 6])
def test_rows_of_a_few_categories_repeat_by_chance(tmp_path, columns):
    generator = random.Random(1)
    rows = [[*(cells := generator.choices("pqr", k=columns)), cells[0] == cells[1]] for _ in range(900)]
    path = write_rows(tmp_path / "a.csv", ",".join("abcdef"[:columns]) + ",label", rows)
    data = load(path)
    assert (data.splits, data.leaked) == (load(path, split="random").splits, [])


@pytest.mark.parametrize(
    "names",
    [
        ["shot{0}_jpg.rf.{1:032x}"] * 3,
        ["{0}", "{0}_flip", "{0}_crop_2"],
        ["img{0}", "img{0} - Copy", "img{0} (2)"],
        ["p{0}", "aug_0_p{0}", "aug_1_p{0}"],
        ["{0}_0", "{0}_1", "{0}_2"],
    ],
)
def test_changed_copies_are_known_by_their_names(tmp_path, names):
    generator, shots = random.Random(1), {}
    for label, shot, name in itertools.product("ab", range(20), names):
        path = f"{label}/{name.format(shot, generator.getrandbits(128))}.png"
        write_png(tmp_path / path, [generator.randbytes(24) for _ in range(8)])
        shots[path] = label, shot
    data = load(tmp_path)
    assert_apart(data, lambda row: shots[data.origins[row]])


def test_pictures_that_differ_by_noise_are_copies(tmp_path):
    generator = random.Random(1)
    for shot in range(60):
        rows = [[generator.randrange(5, 250) for _ in range(48)] for _ in range(16)]
        for copy in range(2):
            noisy = [bytes(value + generator.randrange(-2, 3) for value in row) for row in rows]
            write_png(tmp_path / "ab"[shot % 2] / f"{shot + 100 * copy}.png", noisy)
    data = load(tmp_path)
    assert_apart(data, lambda row: int(data.origins[row][2:-4]) % 100)


@pytest.mark.parametrize(
    "name",
    ["speaker{0:02}_take{1}", "spk{0}take{1}", "{2}_{1}_{3}", "{3}-{1}", "{3}/{1}", "rec_{1}_patient_{0}"],
)
def test_speakers_who_have_one_class_are_found(tmp_path, name):
    generator, speakers = random.Random(1), {}
    for speaker, take in itertools.product(range(12), range(5)):
        label = ("healthy", "ill")[speaker % 2]
        path = f"{label}/{name.format(speaker, take, label, 'x' + chr(97 + speaker))}.wav"
        write_wav(tmp_path / path, hum(generator, 800, generator.uniform(200, 900)))
        speakers[path] = speaker
    data = load(tmp_path, copies=0)
    assert_apart(data, lambda row: speakers[data.origins[row]])
    assert "12 groups" in line_of(data)


def test_a_few_speakers_of_all_classes_are_no_groups(tmp_path):
    generator = random.Random(1)
    for digit, speaker, take in itertools.product("012", ["ann", "bo", "cy", "di"], range(8)):
        write_wav(tmp_path / digit / f"{digit}_{speaker}_{take}.wav", hum(generator, 800, generator.uniform(200, 900)))
    assert "at random" in line_of(load(tmp_path, copies=0))


@pytest.mark.parametrize("column", ["patient", "sample_id", "source", None])
def test_the_rows_of_one_patient_are_found(tmp_path, column):
    generator = random.Random(1)
    centres = [noise(generator, 6) for _ in range(40)]
    people = generator.sample(list(range(40)) * 8, 320)
    spread = 0.3 if column else 0.03
    rows = [
        [
            *[f"k{person}"] * bool(column),
            *(round(generator.gauss(x, spread), 3) for x in centres[person]),
            "ab"[person % 2],
        ]
        for person in people
    ]
    data = load(write_rows(tmp_path / "a.csv", f"{column}," * bool(column) + "a,b,c,d,e,f,label", rows))
    assert_apart(data, people.__getitem__)
    assert [plan["name"] for plan in data.front_end["columns"]] == list("abcdef")


def test_a_category_that_tells_the_label_is_a_feature(tmp_path):
    generator = random.Random(1)
    rows = [[f"k{row % 30}", *noise(generator, 4), "ab"[row % 2]] for row in range(300)]
    data = load(write_rows(tmp_path / "a.csv", "tariff,a,b,c,d,label", rows))
    assert data.shape == [34]
    assert "at random" in line_of(data)


def test_two_speakers_of_a_class_are_enough(tmp_path):
    generator = random.Random(1)
    for speaker, take in itertools.product(range(4), range(10)):
        write_wav(
            tmp_path / "ab"[speaker % 2] / f"speaker{speaker}_{take}.wav",
            hum(generator, 800, generator.uniform(200, 900)),
        )
    data = load(tmp_path, copies=0)
    train, validation, test = groups_of(data, lambda row: data.origins[row].split("_")[0])
    assert (len(test), validation, train & test) == (2, train, set())


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("count", "deviation"), [(150, 0), (2000, 0), (2000, 2), (5000, 0)])
def test_random_walks_are_split_by_time(tmp_path, count, deviation, seed):
    assert_latest_test(
        load(write_rows(tmp_path / "a.csv", "a,b,c,price", walks(random.Random(seed), count, 4, deviation)))
    )


@pytest.mark.parametrize("order", ["oldest first", "newest first", "shuffled", "by day", "by share"])
def test_a_date_tells_the_order_of_the_rows(tmp_path, order):
    generator = random.Random(1)
    shares = 3 if order.startswith("by") else 1
    rows = [[day(i), *row] for _ in range(shares) for i, row in enumerate(walks(generator, 500, 3))]
    rows = {
        "newest first": rows[::-1],
        "shuffled": generator.sample(rows, 500),
        "by day": sorted(rows, key=lambda row: row[0]),
    }.get(order, rows)
    data = load(write_rows(tmp_path / "a.csv", "date,a,b,price", rows))
    assert_latest_test(data, lambda row: rows[row][0])
    assert 'column "date"' in line_of(data)


def test_walks_of_arrays_and_with_classes_are_split_by_time(tmp_path):
    rows = walks(random.Random(1), 1000, 4)
    write_npz(tmp_path / "a.npz", x=[row[:3] for row in rows], y=[row[3] for row in rows])
    assert_latest_test(load(tmp_path / "a.npz"))
    labelled = [[*row[:3], "ab"[i // 40 % 2]] for i, row in enumerate(rows)]
    assert_latest_test(load(write_rows(tmp_path / "a.csv", "a,b,c,label", labelled)))


def test_windows_that_were_cut_beforehand_share_no_value(tmp_path):
    series = noise(random.Random(1), 2100)
    write_npz(tmp_path / "a.npz", x=[series[10 * i :][:40] for i in range(200)], y=[i // 7 % 2 for i in range(200)])
    data = load(tmp_path / "a.npz", layout="nl")
    assert_latest_test(data)
    assert min(data.splits[2]) - max(data.splits[1]) == min(data.splits[1]) - max(data.splits[0]) == 4


SORTED = {
    "class": (lambda x, e: [x + 3 * (e > 0), e + x, "ab"[e > 0]], 2),
    "column": (lambda x, e: [x, x + 0.01 * e, round(3 * x + e, 3)], 0),
    "smooth": (lambda x, e: [x, e, round(math.sin(3 * x) + 0.01 * e, 4)], 0),
    "label": (lambda x, e: [x + 0.01 * e, e, x], 2),
    "category": (lambda x, e: [f"k{round(5 * x)}", e, round(math.sin(round(5 * x)) + 0.1 * e, 3)], 0),
}


@pytest.mark.parametrize("count", [200, 4000])
@pytest.mark.parametrize("kind", SORTED)
def test_a_sorted_table_is_split_at_random(tmp_path, kind, count):
    generator, (make, key) = random.Random(1), SORTED[kind]
    rows = sorted((make(*noise(generator, 2)) for _ in range(count)), key=lambda row: row[key])
    assert "split at random" in line_of(load(write_rows(tmp_path / "a.csv", "a,b,label", rows)))


def test_dated_rows_that_do_not_resemble_are_split_as_the_settings_say(tmp_path):
    generator = random.Random(1)
    path = write_rows(tmp_path / "a.csv", "date,a,price", [[day(i), *noise(generator, 2)] for i in range(300)])
    assert "split at random" in line_of(load(path))
    assert_latest_test(load(path, split="time"))
    assert "data.split: expected auto, random or time" in refusal(path, split="latest")


def test_the_settings_overrule_a_series(tmp_path):
    rows = [[f"k{i % 20}", *row] for i, row in enumerate(walks(random.Random(1), 400, 3))]
    path = write_rows(tmp_path / "a.csv", "site,a,b,price", rows)
    data = load(path, split="random")
    assert min(data.splits[2]) < 100
    assert sorted(data.leaked) == data.splits[2]
    assert_apart(load(path, group="site"), lambda row: row % 20)


def test_the_time_at_which_each_class_was_recorded_is_no_feature(tmp_path):
    generator = random.Random(1)
    path = write_rows(
        tmp_path / "a.csv", "date,a,label", [[day(i), *noise(generator, 1), "abc"[i // 100]] for i in range(300)]
    )
    data = load(path)
    assert data.shape == [1]
    assert 'column "date" is dropped' in data.said


@pytest.mark.parametrize("label_rows", [100, 1500])
def test_a_lone_log_is_cut_by_time(tmp_path, label_rows):
    generator = random.Random(1)
    rows = [[10 * i, *noise(generator, 1), "ab"[i // label_rows % 2]] for i in range(3000)]
    data = load(write_rows(tmp_path / "a.csv", "time_ms,x,label", rows), window=20, hop=5)
    covered = [
        {start + i for row in split for start in data.starts[row :: len(data.labels)] for i in range(20)}
        for split in data.splits
    ]
    assert len(set.union(*covered)) == sum(map(len, covered))
    for label in (0, 1):
        train, validation, test = ([row for row in split if data.labels[row] == label] for split in data.splits)
        assert max(train) < min(validation) <= max(validation) < min(test)
    assert "split by time" in line_of(data)


def test_a_lone_log_that_is_read_as_a_table_is_cut_by_time(tmp_path):
    generator = random.Random(1)
    rows = [[10 * i, *noise(generator, 1), "ab"[i // 500]] for i in range(1000)]
    data = load(write_rows(tmp_path / "a.csv", "time_ms,x,label", rows))
    assert (data.shape, data.splits[2]) == ([1], [*range(450, 500), *range(950, 1000)])


def test_a_lone_recording_of_each_class_is_cut_by_time(tmp_path):
    generator = random.Random(1)
    for label in "ab":
        write_wav(tmp_path / label / "all.wav", hum(generator, 32800))
    data = load(tmp_path, window=1600, copies=0)
    assert [sorted({row % 40 for row in split}) for split in data.splits] == [
        [*range(27)],
        [*range(28, 35)],
        [*range(36, 40)],
    ]


def test_given_splits_stay_and_are_also_scored_without_their_leaks(tmp_path, out):
    generator = random.Random(1)
    rows = [[*noise(generator, 6), generator.choice("ab")] for _ in range(140)]
    write_rows(tmp_path / "data/train.csv", "a,b,c,d,e,f,label", rows[:100])
    write_rows(tmp_path / "data/test.csv", "a,b,c,d,e,f,label", rows[70:])
    quick = sets(training__epochs=1, final__epochs=2, search__baselines=[])
    printed = nas("run", "--data", tmp_path / "data", "--out", out, "--trials", 1, "--backend", "cpu", *quick).stdout
    result = read_json(out, "result.json")
    answers = [line.split()[1] for line in nas("predict", out, tmp_path / "data/test.csv").stdout.splitlines()]
    right = [answer == row[-1] for answer, row in zip(answers, rows[70:], strict=True)]
    assert (result["test_examples"], result["leaked_test_examples"]) == (70, 30)
    assert result["test_accuracy"] == pytest.approx(sum(right) / 70)
    assert result["unleaked_test_accuracy"] == pytest.approx(sum(right[30:]) / 40)
    assert "leak" in [warning["kind"] for warning in result["warnings"]]
    assert "without the leaked examples" in printed
    assert "without leaks" in (out / "report.html").read_text()


@pytest.mark.parametrize("dated", [True, False])
def test_a_given_test_from_within_a_series_has_leaked(tmp_path, dated):
    rows = [[*[day(i)] * dated, *row] for i, row in enumerate(walks(random.Random(1), 1000, 5))]
    header = "date," * dated + "a,b,c,d,price"
    write_rows(tmp_path / "within/train.csv", header, [row for i, row in enumerate(rows) if i % 5])
    write_rows(tmp_path / "within/test.csv", header, rows[::5])
    write_rows(tmp_path / "after/train.csv", header, rows[:800])
    write_rows(tmp_path / "after/test.csv", header, rows[800:])
    assert load(tmp_path / "within").leaked == list(range(800, 1000))
    after = load(tmp_path / "after")
    assert (after.leaked, max(after.splits[0])) == ([], min(after.splits[1]) - 1)

"""Tables and series as instruments write them and archives keep them, and the guesses about their columns."""

import random

import pytest
from datasets import load, refusal
from devices import floats, put
from harness import sets
from models import predictions, train

generator = random.Random(1)
SERIES = [(1 + i % 2, [round(generator.gauss(i % 2 * (step < 4), 1), 3) for step in range(12)]) for i in range(60)]
VALUES = [value for _, values in SERIES for value in values]
LABELS = [label - 1 for label, _ in SERIES]


def join(*cells, by=","):
    return by.join(map(str, cells))


@pytest.mark.parametrize(
    ("head", "form", "tail"),
    [
        (["a,b,kind", "mV,°C,"], "{},{},{}", b""),
        (["a,b,kind;"], "{},{},{};", b""),
        ([], "a:{},b:{},kind:{}", b""),
        (["pins:a0,b0,c0,d0", "found", "a,b,kind"], "{},{},{}", bytes(300)),
    ],
)
def test_a_table_is_found_among_what_an_instrument_adds(tmp_path, head, form, tail):
    path = put(tmp_path / "a.csv", [*head, *(form.format(*values[:2], label) for label, values in SERIES)])
    data = load(put(path, path.read_bytes() + tail))
    assert (data.front_end["header"], data.labels) == (["a", "b", "kind"], LABELS)
    assert floats(data) == pytest.approx([value for _, values in SERIES for value in values[:2]])
    assert data.origins[0] == f"a.csv, line {len(head) + 1}"
    assert "warning: " in data.said


def test_a_stray_word_in_the_first_row_is_no_header(tmp_path):
    rows = [join("ERR" if not i else values[0], "ab"[i % 2]) for i, (_, values) in enumerate(SERIES)]
    assert 'line 2, column "x": "ERR"' in refusal(put(tmp_path / "a.csv", ["x,kind", *rows]))


@pytest.mark.parametrize("head", [[], [join("id", *(f"t{step}" for step in range(12)))]])
def test_a_label_that_may_come_first_is_refused_until_it_is_named(tmp_path, head):
    path = put(tmp_path / "a.csv", [*head, *(join(label, *values) for label, values in SERIES)])
    assert "the label may be the first column" in refusal(path)
    assert load(path, label=1).labels == LABELS
    assert load(path, label=13).targets == pytest.approx(VALUES[11::12], abs=1e-5)


def test_a_category_before_a_regression_is_no_label(tmp_path):
    rows = [join(label, *values[4:], round(40 + 9 * label + 5 * values[4], 2)) for label, values in SERIES]
    assert load(put(tmp_path / "a.csv", rows)).task["head"] == "regression"


@pytest.mark.parametrize(
    ("code", "every", "low", "high"),
    [(-200, 6, 1, 9), (-200, 2, 2, 1400), (-1, 5, 0, 5), (65535, 4, 0, 900), (-200, 6, -5, 40)],
)
def test_a_code_for_unknown_is_no_value(tmp_path, code, every, low, high):
    draws = random.Random(2)
    rows = [
        join(round(draws.random(), 3), code if i % every == 0 else round(draws.uniform(low, high), 2))
        for i in range(300)
    ]
    data = load(put(tmp_path / "a.csv", ["x,level", *rows]))
    assert set(range(300)).difference(*data.splits) == set(range(0, 300, every))
    assert f"{code} (a.csv, line 2)" in data.said


@pytest.mark.parametrize(("deviation", "settings"), [(1, {"task": "regression"}), (5, {})])
def test_such_a_code_is_known_among_whole_numbers_too(tmp_path, deviation, settings):
    draws = random.Random(2)
    rows = [join(round(draws.random(), 3), round(draws.gauss(20, deviation)) if i % 6 else -200) for i in range(3000)]
    data = load(put(tmp_path / "a.csv", ["x,level", *rows]), **settings)
    assert (data.task["head"], sum(map(len, data.splits))) == ("regression", 2500)


@pytest.mark.parametrize(
    "draw", [lambda g: max(round(g.gauss(0, 1), 2), -1), lambda g: round((g.random() < 0.7) * g.uniform(100, 105), 2)]
)
def test_a_floor_and_a_zero_are_values(tmp_path, draw):
    draws = random.Random(2)
    data = load(
        put(tmp_path / "a.csv", ["x,level", *(join(round(draws.random(), 3), draw(draws)) for _ in range(300))])
    )
    assert sum(map(len, data.splits)) == 300


@pytest.mark.parametrize(
    ("rows_name", "labels_name", "header"),
    [
        ("{0}/X_{0}.txt", "{0}/y_{0}.txt", []),
        ("{0}.csv", "{0}_labels.csv", ["activity"]),
        ("{0}_data.csv", "{0}_target.csv", ["0"]),
    ],
)
def test_labels_may_lie_in_a_file_of_their_own(tmp_path, rows_name, labels_name, header):
    for split, part in (("train", SERIES[:40]), ("test", SERIES[40:])):
        put(tmp_path / rows_name.format(split), [join(*values, by=" ") for _, values in part])
        path = put(tmp_path / labels_name.format(split), [*header, *(label for label, _ in part)])
        put(tmp_path / f"{split}/signals/body_acc_y_{split}.txt", ["1 2 3"] * 40)
    data = load(tmp_path)
    assert (data.labels, data.splits[2]) == (LABELS, list(range(40, 60)))
    assert floats(data) == pytest.approx(VALUES)
    put(path, [1, 2] * 9)
    assert f"{path} has 18 labels, but" in refusal(tmp_path)


def test_the_ids_beside_such_labels_have_to_agree(tmp_path):
    put(tmp_path / "X.csv", ["id,a,b", *(join(i, *values[:2]) for i, (_, values) in enumerate(SERIES))])
    put(tmp_path / "y.csv", ["id,kind", *(join(i, ("sit down", "walk")[label]) for i, label in enumerate(LABELS))])
    data = load(tmp_path)
    assert (data.names, data.labels, data.shape) == (["sit down", "walk"], LABELS, [2])
    put(tmp_path / "y.csv", ["id,kind", *(join(59 - i, label) for i, label in enumerate(LABELS))])
    assert 'y.csv: line 2 has the ID "59"' in refusal(tmp_path)


HEAD = ["# made up", "@problemName Steps", "@timeStamps false", "@classLabel true 1 2", "@data"]


def ts_lines(series):
    return [*HEAD, *(f"{join(*values[::2])}:{join(*values[1::2])}:{label}" for label, values in series)]


def test_a_ts_archive_gives_sequences_and_a_prediction_reads_it(tmp_path):
    put(tmp_path / "data/Steps_TRAIN.ts", ts_lines(SERIES[:40]))
    put(tmp_path / "data/Steps_TRAIN.txt", ["1 2 3"])
    tested = put(tmp_path / "data/Steps_TEST.ts", ts_lines(SERIES[40:]))
    data = load(tmp_path / "data")
    assert (data.shape, data.labels, data.splits[2]) == ([1, 6, 2], LABELS, list(range(40, 60)))
    assert floats(data) == pytest.approx(VALUES)
    layers = [{"type": "conv", "filters": 4, "kernel_h": 1, "kernel_w": 3, "activation": "relu"}]
    model = train(tmp_path, tmp_path / "data", data.shape, layers, 1, 2, sets(data__seed=1))
    bare = put(
        tmp_path / "bare.ts",
        [line.replace("true 1 2", "false").removesuffix(":1").removesuffix(":2") for line in ts_lines(SERIES[40:])],
    )
    lines = predictions(model, tested, bare)
    assert [line["row"] for line in lines] == list(range(20)) * 2
    assert [line["probabilities"] for line in lines[:20]] == [line["probabilities"] for line in lines[20:]]


def test_short_series_and_missing_values_are_filled_and_counted(tmp_path):
    data = load(put(tmp_path / "a.ts", [*ts_lines(SERIES), "?,1,NaN,2:0.5:1"]))
    assert floats(data)[-12:] == [1, 0.5, 1, 0.5, 1, 0.5, 2, 0.5, 2, 0.5, 2, 0.5]
    assert "gets the value before it: 2 values" in data.said
    assert "filled up with its last value: 1 line" in data.said


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1,2:1", "1 channels, but the first series has 2"),
        ("1,x:2,3:1", '"x" is not a finite number'),
        ("1,2", "no label follows"),
    ],
)
def test_a_broken_series_is_refused_with_its_line(tmp_path, line, words):
    assert f"a.ts: line 66: {words}" in refusal(put(tmp_path / "a.ts", [*ts_lines(SERIES), line]))

import json
import math
import random
import struct

import pytest
from datasets import load, refusal
from harness import nas, read_json, sets
from models import predictions, train

CLASSES = ["run", "sit", "walk"]
SMALL = [
    {"type": "conv", "filters": 8, "kernel_h": 1, "kernel_w": 5, "activation": "relu", "padding": "same"},
    {"type": "global_avg_pool"},
]


def samples(label, seed, rows=100):
    """Two sensors, which swing the wider the higher the class is."""
    generator = random.Random(seed)
    return [
        [f"{wave(i) * (1 + 2 * label) + generator.gauss(0, 0.2):.3f}" for wave in (math.sin, math.cos)]
        for i in range(rows)
    ]


def write(path, rows, delimiter=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(delimiter.join(map(str, row)) + "\n" for row in rows))
    return path


def timed(rows, label=None, clock=lambda i: 10 * i, name="time_ms"):
    extra = [] if label is None else [label]
    return [[name, "x", "y", *["label"] * len(extra)], *([clock(i), *row, *extra] for i, row in enumerate(rows))]


def write_logs(folder, place="{name}/{take}.csv", shape=lambda rows, name: timed(rows), takes=5, delimiter=","):
    for label, name in enumerate(CLASSES):
        for take in range(takes):
            write(
                folder / place.format(name=name, take=take), shape(samples(label, 100 * label + take), name), delimiter
            )
    return folder


def floats(data):
    return struct.unpack(f"{len(data.values) // 4}f", data.values)


def moved(data, window):
    """The starts of a window and of its copies."""
    return data.starts[window :: len(data.labels)]


def stamped(i):
    return f"2021-03-04 10:00:{i / 100:06.3f}"


WAYS = {
    "folders": ({}, {}),
    "names": ({"place": "{name}_{take}.csv"}, {}),
    "pattern": ({"place": "log-{name}-{take}.csv"}, {"label": "-([a-z]+)-"}),
    "rows": ({"place": "{name[0]}/{take}.csv", "shape": timed}, {}),
    "rows without a header": ({"place": "0{name}{take}.csv", "shape": lambda rows, name: timed(rows, name)[1:]}, {}),
    "no header, no time, spaces": (
        {"place": "{name}/{take}.txt", "shape": lambda rows, _: rows, "delimiter": "   "},
        {},
    ),
    "dates": ({"shape": lambda rows, _: timed(rows, clock=stamped, name="when")}, {}),
    "over midnight": (
        {"shape": lambda rows, _: timed(rows, clock=lambda i: f"{'23:59' if i < 50 else '00:00'}:{(i + 10) % 60:02}")},
        {},
    ),
    "coarse clock": ({"shape": lambda rows, _: timed(rows, clock=lambda i: 1700000000 + i // 25)[1:]}, {}),
    "decimal commas": (
        {"shape": lambda rows, _: timed([[cell.replace(".", ",") for cell in row] for row in rows]), "delimiter": ";"},
        {},
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_however_they_were_saved_they_are_the_same_logs(tmp_path, way):
    data = load(write_logs(tmp_path, **WAYS[way][0]), window=40, hop=20, **WAYS[way][1])
    assert (data.shape, data.names) == ([1, 40, 2], CLASSES)
    assert data.labels == [label for label in range(3) for _ in range(20)]
    assert data.starts[:60] == [2 * (100 * log + 20 * window) for log in range(15) for window in range(4)]
    written = [row for label in range(3) for take in range(5) for row in samples(label, 100 * label + take)]
    assert floats(data) == pytest.approx([float(cell) for row in written for cell in row])
    logs = [{row // 4 for row in split} for split in data.splits]
    assert all(logs)
    assert sum(map(len, logs)) == 15


def test_overlapping_windows_share_their_memory(tmp_path):
    data = load(write_logs(tmp_path), window=50, hop=1)
    assert (len(data.labels), len(data.values)) == (15 * 51, 15 * 100 * 2 * 4)


def test_windows_have_defaults_and_may_be_durations(tmp_path):
    assert load(write_logs(tmp_path)).shape == [1, 100, 2]
    data = load(tmp_path, window="0.3s", hop="100ms")
    assert (data.shape[1], data.starts[1]) == (30, 20)
    write_logs(tmp_path, shape=lambda rows, _: timed(rows, name="time"))
    assert "does not tell its unit" in refusal(tmp_path, window="1s")
    write_logs(tmp_path, shape=lambda rows, _: timed(rows * 4))
    assert "windows of 128 rows (1.28 s), 64 apart" in load(tmp_path).said


def test_no_window_spans_a_gap(tmp_path):
    write_logs(tmp_path, shape=lambda rows, _: timed(rows, clock=lambda i: 10 * i + 500 * (i >= 45) + 3 * (i % 2)))
    assert load(tmp_path, window=20, hop=20).starts[:5] == [0, 40, 90, 130, 200]


def test_a_window_has_the_label_of_most_of_its_rows(tmp_path):
    labels = ["a"] * 26 + ["b"] * 30 + [""] * 24 + ["a"] * 20
    for log in range(4):
        write(
            tmp_path / f"{log}.csv",
            [["x", "y", "doing"], *([*row, label] for row, label in zip(samples(0, log), labels, strict=True))],
        )
    data = load(tmp_path, window=20, hop=20)
    assert data.labels[:4] == [0, 1, 1, 0]
    assert "4 windows have no label" in data.said


def test_copies_move_a_window_as_far_as_its_label_and_its_stretch_last(tmp_path):
    rows = [[10 * i + 900 * (i >= 70), *row, "ab"[i >= 26]] for i, row in enumerate(samples(0, 1))]
    for log in range(4):
        write(tmp_path / f"{log}.csv", [["time_ms", "x", "y", "label"], *rows])
    data = load(tmp_path, window=20, hop=10, copies=300)
    reached = [sorted({start // 2 for start in moved(data, window)}) for window in range(8)]
    expected = [(0, 9), (1, 15), (16, 29), (21, 39), (31, 49), (41, 50), (70, 79), (71, 80)]
    assert reached == [list(range(first, last + 1)) for first, last in expected]
    plain = load(tmp_path, window=20, hop=10, copies=0)
    assert (data.values, data.fingerprint) == (plain.values, plain.fingerprint)
    assert len(moved(load(tmp_path, window=20, hop=10), 0)) == 10


def test_sensors_at_rest_are_no_duplicates(tmp_path):
    for index, split in enumerate(["train"] * 20 + ["val"] * 4 + ["test"] * 4):
        generator, label = random.Random(index % 27), index % 27 // 2 % 2
        rows = [[f"{level + generator.gauss(0, 0.02):.4f}" for level in (9 * label, -9 * label)] for _ in range(50)]
        write(tmp_path / f"{split}/{'ab'[label]}/{index}.csv", timed(rows))
    assert "0 validation and 1 test examples also occur" in load(tmp_path).said


def test_named_people_are_held_out(tmp_path):
    data = load(write_logs(tmp_path, "{name}/p{take}.csv"), group="^p[0-9]", test=["p1", "p3"])
    assert data.splits[2] == [1, 3, 6, 8, 11, 13]
    assert len({row % 5 for row in data.splits[1]}) == 1


def test_one_log_may_hold_several_people(tmp_path):
    rows = [
        [person, *row]
        for person in range(5)
        for label, name in enumerate(CLASSES)
        for row in timed(samples(label, person, 50), name)[1:]
    ]
    path = write(tmp_path / "all.csv", [["person", "time_ms", "x", "y", "activity"], *rows])
    data = load(path, window=20, group="person", test=[4])
    assert (data.shape, data.splits[2]) == ([1, 20, 2], list(range(48, 60)))


@pytest.mark.parametrize(("rule", "said"), [("auto", "split by time"), ("random", "cut into 10 parts")])
def test_the_parts_of_a_lone_log_of_each_class_share_no_row(tmp_path, rule, said):
    logs = write_logs(tmp_path, "{name}.csv", lambda rows, _: timed(rows * 4), takes=1)
    data = load(logs, window=20, hop=10, split=rule)
    assert said in data.said
    rows = [
        {start + i for window in split for start in moved(data, window) for i in range(40)} for split in data.splits
    ]
    assert len(set.union(*rows)) == sum(map(len, rows))


def spoilt(row, column, cell):
    rows = timed(samples(0, 1))
    rows[row][column] = cell
    return rows


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (spoilt(30, 0, 5), "line 31: the time runs backwards, from 280 to 5"),
        (spoilt(30, 0, "soon"), 'line 31, column "time_ms": "soon" is no time'),
        (spoilt(30, 1, "ERR"), 'line 31, column "x": "ERR" is not a finite number'),
        (spoilt(0, 2, "pressure"), 'the column "y" is missing'),
        ([[*row, 1] for row in timed(samples(0, 1))], "it has 4 columns and most logs have 3; are the sensors mixed?"),
        (timed([[row[0], ""] for row in samples(0, 1)]) + [[1000, 0, "NA"]], 'column "y" is empty'),
        (timed([]), "it has a header, but no rows"),
        ([], "the table is empty"),
    ],
)
def test_a_bad_log_is_named_with_its_cause(tmp_path, rows, words):
    write(write_logs(tmp_path) / "run/0.csv", rows)
    assert f"run/0.csv: {words}" in refusal(tmp_path)


def test_a_few_bad_logs_are_skipped(tmp_path):
    write(write_logs(tmp_path, takes=35) / "run/0.csv", spoilt(30, 0, 5))
    write(tmp_path / "sit/0.csv", timed(samples(1, 0, 30)))
    write(tmp_path / "walk/0.csv", timed(samples(2, 0), clock=lambda i: 20 * i))
    write(tmp_path / "walk/1.csv", spoilt(30, 1, ""))
    data = load(tmp_path, window=100)
    assert len(data.labels) == 105
    assert "run/0.csv: line 31" in data.said
    assert "sit/0.csv: it is shorter than the window, with 30 rows" in data.said
    assert f"are resampled, such as {tmp_path}/walk/0.csv" in data.said
    assert "1 empty cells" in data.said
    assert "more than a fifth of the logs are too short" in refusal(tmp_path, window=101)


def test_a_column_that_changes_only_with_the_label_gets_a_warning(tmp_path):
    write_logs(tmp_path, shape=lambda rows, name: [[CLASSES.index(name), *row] for row in rows])
    assert 'column "column1" changes only with the label' in load(tmp_path).said


def test_parts_of_a_plain_table_are_no_logs(tmp_path):
    for part in range(3):
        write(
            tmp_path / f"part{part}.csv",
            [["x", "y", "label"], *([*row, "ab"[i % 2]] for i, row in enumerate(samples(0, part)))],
        )
    assert "holds 3 tables" in refusal(tmp_path)


def test_a_search_shifts_the_windows_and_starts_within_the_deadline(tmp_path):
    options = ["--data", write_logs(tmp_path / "logs"), "--dry-run", "--backend", "cpu", *sets(limits__latency="3ms")]
    planned = json.JSONDecoder().raw_decode(nas("run", *options).stdout)[0]
    assert (planned["final"]["shift"], planned["final"]["flip"]) == (7, False)
    config = write(tmp_path / "config.json", [[json.dumps(planned)]])
    genes = nas("decode", "--config", config, "--start", 4).stdout
    seeds = [json.loads(line) for line in nas("decode", "--config", config, "--json", input=genes).stdout.splitlines()]
    assert [0.0024 < seed["latency_seconds"] <= 0.003 for seed in seeds] == [True] * 4


def test_a_prediction_has_a_line_for_each_window(tmp_path):
    logs = write_logs(tmp_path / "logs")
    options = sets(data__window=40, data__hop=20)
    model = train(tmp_path, logs, [1, 40, 2], SMALL, 200, options=options)
    assert read_json(tmp_path, "result.json")["test_accuracy"] == 1
    rows = samples(2, 7, 80) + samples(0, 8, 45)
    new = write(tmp_path / "new.csv", [row[::-1] for row in timed(rows, clock=lambda i: 10 * i + 900 * (i >= 80))])
    lines = predictions(model, new)
    assert [(line["start"], line["class"]) for line in lines] == [(0, "walk"), (20, "walk"), (40, "walk"), (80, "run")]
    bare = predictions(model, write(tmp_path / "bare.txt", rows, " "))
    assert [line["probabilities"] for line in bare[:3]] == [line["probabilities"] for line in lines[:3]]
    done = nas("predict", model, write(tmp_path / "short.csv", timed(rows[:30])), new, status=2)
    assert "short.csv: it is shorter than the window" in done.stderr
    assert done.stdout.startswith(f"{new}[0]: walk (")
    assert "100.00% in fp32" in nas("export", model, "--c", tmp_path / "c", "--data", logs).stdout

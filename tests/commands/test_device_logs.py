"""Logs as boards, monitors, phones and spreadsheets write them give the windows of the clean ones."""

import json
import random
import re
import zipfile

import pytest
from datasets import load, refusal
from devices import CLASSES, ROWS, WAYS, Log, cbor, floats, put, swing, write_logs, written
from harness import nas, sets
from models import predictions, train

SMALL = [
    {"type": "conv", "filters": 4, "kernel_h": 1, "kernel_w": 5, "activation": "relu"},
    {"type": "global_avg_pool"},
]
ALL_WAYS = {name: changes for kind in WAYS.values() for name, changes in kind.items()}


def channels(data):
    return [channel["name"] for channel in data.front_end["log"]["channels"]]


def assert_clean(data, takes=4):
    assert (data.shape, data.names) == ([1, 40, 3], CLASSES)
    assert data.labels == [label for label in range(2) for _ in range(5 * takes)]
    assert data.starts[: 10 * takes] == [
        3 * (ROWS * log + 20 * window) for log in range(2 * takes) for window in range(5)
    ]
    assert floats(data) == pytest.approx(written(takes), abs=1e-6)


@pytest.mark.parametrize("way", ALL_WAYS)
def test_each_way_gives_the_clean_windows_and_is_counted(tmp_path, way):
    data = load(write_logs(tmp_path, **ALL_WAYS[way]), window=40)
    assert_clean(data)
    if ALL_WAYS[way].get("has_header", True):
        assert channels(data) == ["x", "y", "z"]
        assert data.front_end["log"]["step"] * data.front_end["log"]["time_seconds"] == pytest.approx(0.02, rel=0.01)
    is_plain = way in ("tabs", "decimal commas", "debits", "serial dates", "windows")
    assert ("in 8 files, such as fast/take0.csv" in data.said) != is_plain


@pytest.mark.parametrize("seed", range(4))
def test_several_ways_at_once_give_the_clean_windows_or_a_place_and_a_cause(tmp_path, seed):
    generator, refused = random.Random(seed), 0
    for _ in range(25):
        names = [generator.choice(list(WAYS[kind])) for kind in generator.sample(list(WAYS), generator.randint(2, 6))]
        write_logs(tmp_path, 3, **{key: value for name in names for key, value in ALL_WAYS[name].items()})
        data = load(tmp_path, status=None, window=40)
        if isinstance(data, str):
            assert re.search(r"take\d\.csv: line \d+.{10}", data), (names, data)
            refused += 1
        else:
            try:
                assert_clean(data, 3)
            except AssertionError:
                pytest.fail(f"{names}\n{data.said}")
    assert refused <= 2


def test_a_clean_log_gets_no_warning_and_keeps_a_last_row_without_an_end(tmp_path):
    for path in write_logs(tmp_path, cell=str).glob("*/*"):
        path.write_text(path.read_text().rstrip())
    data = load(tmp_path, window=40)
    assert_clean(data)
    assert "passed over" not in data.said


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b"rebooting", "line 50 has 1 cells"),
        (b"\0\0\0", "line 50 has bytes of 0"),
        (b"x:1,y:?!,z:1", 'line 50, column "y"'),
    ],
)
def test_damage_among_the_rows_is_refused_with_its_line(tmp_path, line, words):
    path = write_logs(tmp_path, pair="{}:{}") / "slow/take1.csv"
    lines = path.read_bytes().split(b"\n")
    lines[49] = b"time_ms:980," + line if b":" in line else line
    path.write_bytes(b"\n".join(lines))
    assert f"take1.csv: {words}" in refusal(tmp_path)


def test_named_values_may_have_units(tmp_path):
    assert_clean(load(write_logs(tmp_path, pair="{}:{}", cell=lambda value: f"{value:.3f}g"), window=40))


def test_a_row_of_units_tells_the_clocks(tmp_path):
    write_logs(tmp_path, clock_name="time", below=("ms,g,g,g",))
    assert_clean(load(tmp_path, window="0.8s"))


def test_a_gap_between_packets_and_true_bursts_stay_gaps(tmp_path):
    write_logs(tmp_path, clock=lambda i: i // 10 * 200 + 9000 * (i >= 50))
    assert load(tmp_path, window=40, hop=40).starts[:3] == [0, 150, 360]
    write_logs(tmp_path, clock=lambda i: 20 * i + 60000 * (i // 20))
    assert "40 gaps" in load(tmp_path, window=20).said


def test_a_clock_of_whole_minutes_tells_no_rate(tmp_path):
    write_logs(tmp_path, clock_name="time", clock=lambda i: f"3/4/2024 10:{7 + (i > 70):02}")
    assert_clean(load(tmp_path, window=40))
    assert "ticks too seldom to tell the rate" in refusal(tmp_path, window="2s")


def write_rows(path, header, rows):
    return put(path, [*[header] * bool(header), *(",".join(map(str, row)) for row in rows)])


def each_take(takes=4):
    for label, name in enumerate(CLASSES):
        for take in range(takes):
            yield name, take, swing(label, 10 * label + take)


@pytest.mark.parametrize(("header", "words"), [("subject,x,y,z", "is an identifier"), ("", "as an identifier does")])
def test_an_identifier_is_no_channel(tmp_path, header, words):
    for name, take, rows in each_take():
        write_rows(tmp_path / name / f"take{take}.csv", header, [[700 + take, *row] for row in rows])
    data = load(tmp_path, window=40)
    assert_clean(data)
    assert words in data.said


def test_a_column_that_may_be_the_label_or_not_is_refused(tmp_path):
    for name, take, rows in each_take():
        write_rows(
            tmp_path / f"turns/{name}/{take}.csv",
            "t,sensor,x",
            [[i // 2, "AG"[i % 2], row[0]] for i, row in enumerate(rows)],
        )
        write_rows(tmp_path / f"first/{name}{take}.csv", "", [[i // 40 % 2, *row] for i, row in enumerate(rows)])
        write_rows(tmp_path / f"codes/{name}{take}.csv", "", [[f"AB-{take}", *row] for row in rows])
    assert 'column "column1" may, though it looks like the code' in refusal(tmp_path / "codes")
    assert 'column "sensor" may, though it changes from row to row' in refusal(tmp_path / "turns")
    assert 'column "column1" may, which has whole numbers' in refusal(tmp_path / "first")
    assert load(tmp_path / "first", label=1).names == ["0", "1"]


def test_one_short_table_for_each_class_names_the_window(tmp_path):
    for name, _, rows in each_take(1):
        write_rows(tmp_path / f"{name}.csv", "r,g,b", rows)
    assert "Set data.window=1 if each row is a reading" in refusal(tmp_path)
    assert len(load(tmp_path, window=1).labels) == 2 * ROWS


@pytest.mark.parametrize(
    "place", ["{name}.4a{take}f.csv", "{split}/{name}.{take}dev.ingestion-7c.s1.csv", "training/{name}.{take}e.csv"]
)
def test_a_name_may_have_a_hash_after_its_label(tmp_path, place):
    for name, take, rows in each_take():
        put(
            tmp_path / place.format(name=name, take=take, split="training" if take < 3 else "testing"),
            Log().content(rows),
        )
    assert load(tmp_path).names == CLASSES


def test_such_a_label_may_have_digits(tmp_path):
    for number, (name, _, rows) in enumerate(each_take()):
        put(tmp_path / f"turn{90 * len(set(name) - set('st'))}.4a{number}f.csv", Log().content(rows))
    assert load(tmp_path).names == ["turn180", "turn270"]


def test_a_split_that_leaves_nothing_to_train_on_is_refused(tmp_path):
    for name in ("sit_1", "sit_2", "walk_1"):
        put(tmp_path / f"{name}.csv", ["time_ms,x,y", "160,1.9,0.5", "200,-1.1,-1.9", "220,-1.8,0.2"])
    assert "none is left to train on" in refusal(tmp_path, window=2)


def write_sensors(folder, place, sensors=("Accelerometer", "Gyroscope")):
    """The second has half the rate, starts 5 ms later, and its channel falls evenly at first."""
    for name, take, rows in each_take():
        start = 17 * 10**17 + (10 * len(name + CLASSES[0] * (name == "slow")) + take) * 10**11
        paths = [folder / place.format(name=name, take=take, sensor=sensor) for sensor in sensors]
        write_rows(
            paths[0],
            "time,seconds_elapsed,x,y,z",
            [[start + i * 2 * 10**7, i / 50, *row] for i, row in enumerate(rows)],
        )
        write_rows(
            paths[1],
            "time,seconds_elapsed,x",
            [[start + (5 + 40 * i) * 10**6, 0.005 + i / 25, abs(i - 30) + 0.5] for i in range(ROWS // 2)],
        )
    return folder


@pytest.mark.parametrize(
    ("place", "sensors"),
    [
        ("{name}/take{take}/{sensor}.csv", ("Accelerometer", "Gyroscope")),
        ("{name}_{take}/{sensor}.csv", ("Gyroscope", "Barometer")),
        ("{name}/take{take}/{sensor}.csv", ("left", "right")),
        ("{name}_{take}_{sensor}.csv", ("acc", "gyro")),
        ("{sensor}/{name}/{take}.csv", ("accel", "gyro")),
    ],
)
def test_the_files_of_sensors_are_joined_by_their_clocks(tmp_path, place, sensors):
    data = load(write_sensors(tmp_path, place, sensors), window=40)
    assert (data.names, data.shape) == (CLASSES, [1, 40, 4])
    assert channels(data) == [*(f"{sensors[0]}.{axis}" for axis in "xyz"), f"{sensors[1]}.x"]
    values = floats(data)
    assert [value for i, value in enumerate(values) if i % 4 < 3] == pytest.approx(written(), abs=1e-6)
    assert values[3 : 4 * 50 : 4] == pytest.approx([30.5 - max(20 * i - 5, 0) / 40 for i in range(50)], abs=1e-3)


def test_a_slow_sensor_is_joined_and_one_without_numbers_left_out(tmp_path):
    for path in list(write_sensors(tmp_path, "{name}/take{take}/{sensor}.csv").glob("*/*/Gyroscope.csv")):
        header, *rows = path.read_text().splitlines()
        put(path.with_stem("AirPressure"), [header, *rows[::10]])
        put(path.with_stem("Network"), [header, *(row.rpartition(",")[0] + ",wifi" for row in rows)])
    data = load(tmp_path, window=40)
    assert channels(data) == [*(f"Accelerometer.{axis}" for axis in "xyz"), "AirPressure.x", "Gyroscope.x"]
    assert floats(data)[3:250:5] == pytest.approx(floats(data)[4:250:5], abs=1e-3)
    assert "8 tables are of none of those sensors" in data.said


def test_sensors_that_do_not_fit_are_refused_by_name(tmp_path):
    path = write_sensors(tmp_path, "{name}/take{take}/{sensor}.csv") / "slow/take2/Gyroscope.csv"
    path.write_text(path.read_text().replace("\n17", "\n18"))
    assert "take2/Gyroscope.csv: by its clock it has less than half" in refusal(tmp_path)
    path.unlink()
    assert "take2/Accelerometer.csv: its recording has not just one file of the sensor Gyroscope" in refusal(tmp_path)
    for path in tmp_path.glob("*/*/*"):
        path.rename(path.parent.parent / f"{path.stem}{len(path.stem)}{path.parent.name}.csv")
    assert "their names do not tell which belong together" in refusal(tmp_path)


def add_notes(folder):
    for take in list(folder.glob("*/*/")):
        put(take / "meta/device.csv", ['"property","value"', *(f'"detail {chr(97 + i)}","{i}"' for i in range(25))])
        put(take / "Metadata.csv", ["version,device,rate", "3,made up,50"])
        put(take / "Annotation.csv", b"")


def test_notes_beside_the_logs_are_counted_and_left_out(tmp_path):
    for name, take, rows in each_take():
        put(tmp_path / name / f"take{take}/Raw Data.csv", Log().content(rows))
    add_notes(tmp_path)
    data = load(tmp_path, window=40)
    assert_clean(data)
    assert "warning: 24 tables are notes and no logs" in data.said


def test_a_list_may_have_the_labels_and_the_groups(tmp_path):
    for number, (_, _, rows) in enumerate(each_take()):
        put(tmp_path / f"recordings/r{number}.csv", Log().content(rows))
    write_rows(tmp_path / "all.csv", "file,who,doing", [[f"r{i}", f"p{i % 4}", CLASSES[i // 4]] for i in range(8)])
    data = load(tmp_path, window=40, group="who", test=["p1"])
    assert_clean(data)
    assert data.splits[2] == [*range(5, 10), *range(25, 30)]


def test_logs_that_are_named_like_lists_stay_logs(tmp_path):
    for name, take, rows in each_take():
        put(tmp_path / name / f"{'abcd'[take]} with labels.csv", Log().content(rows))
    assert_clean(load(tmp_path, window=40))


def payload(rows):
    sensors = [{"name": axis, "units": "g"} for axis in "xyz"]
    return {"protected": {"ver": "v1"}, "payload": {"interval_ms": 20, "sensors": sensors, "values": rows}}


FORMS = {"json": lambda rows: json.dumps(payload(rows)), "cbor": lambda rows: cbor(payload(rows)), "csv": Log().content}


def write_export(path, form, label=lambda name: {"type": "label", "label": name}):
    entries = []
    with zipfile.ZipFile(path, "w") as archive:
        for number, (name, take, rows) in enumerate(each_take()):
            split = "testing" if take == 3 else "training"
            entries.append({"path": f"{split}/sample.{number}x.{form}", "category": split, "label": label(name)})
            archive.writestr(entries[-1]["path"], FORMS[form](rows))
        archive.writestr("info.labels", json.dumps({"version": 1, "files": entries}))
        archive.writestr("README.txt", "An export\n")
    return path


@pytest.mark.parametrize("form", FORMS)
def test_edge_impulses_export_is_read_from_its_zip(tmp_path, form):
    data = load(write_export(tmp_path / "export.zip", form), window="0.8s")
    assert (data.names, channels(data), data.splits[2]) == (CLASSES, ["x", "y", "z"], list(range(30, 40)))
    assert data.labels == [0] * 15 + [1] * 15 + [0] * 5 + [1] * 5
    order = [0, 1, 2, 10, 11, 12, 3, 13]
    assert floats(data) == pytest.approx(
        [value for seed in order for row in swing(seed // 10, seed) for value in row], abs=1e-6
    )


def test_the_labels_of_an_export_may_change_within_a_recording(tmp_path):
    def label(name):
        ranges = [
            {"label": "rest", "startIndex": 0, "endIndex": 39},
            {"label": name, "startIndex": 40, "endIndex": 119},
        ]
        return {"type": "multi-label", "labels": ranges}

    data = load(write_export(tmp_path / "export.zip", "json", label), window=40, hop=40)
    assert [data.names[label] for label in data.labels[:3]] == ["rest", "fast", "fast"]
    assert "has several labels" in refusal(write_export(tmp_path / "export.zip", "csv", label))


@pytest.mark.parametrize(
    ("form", "content", "words"),
    [
        ("json", json.dumps(payload([[1, 2, 3]]))[:-9], "line 1, column"),
        ("json", json.dumps(payload([[1, 2, 3], [1, 2]])), "row 2 of its values is [1.0, 2.0]"),
        ("json", json.dumps(payload([[1, 2, 3]])).replace('"g"', '"wav"'), "it holds sound"),
        ("json", " " * (65 << 20), "it is larger than the limit of 64"),
        ("cbor", cbor(payload([[1, 2, 3]]))[:-3], "the CBOR is truncated or damaged"),
        ("cbor", b"\x9b\0\0\0\1\0\0\0\0", "truncated or damaged: at byte 0 it promises more"),
        ("cbor", b"\x9f" + bytes(1 << 23), "it has more than the limit of 8,388,608 values"),
    ],
    ids=range(7),
)
def test_a_broken_recording_is_named_with_its_cause(tmp_path, form, content, words):
    for name, take, rows in each_take(2):
        put(tmp_path / f"{name}.{take}.{form}", FORMS[form](rows))
    put(tmp_path / f"slow.1.{form}", content)
    assert f"slow.1.{form}: {words}".replace(" ", "") in refusal(tmp_path).replace(" ", "")


def test_a_prediction_reads_a_file_as_the_training_would(tmp_path):
    model = train(tmp_path, write_logs(tmp_path / "logs"), [1, 40, 3], SMALL, 1, 2, sets(data__window=40))
    rows, ways = swing(0, 99), [{}, *(way for name, way in ALL_WAYS.items() if name != "decimal commas")]
    files = [put(tmp_path / f"new/{number:02}.csv", Log(**way).content(rows)) for number, way in enumerate(ways)]
    files += [put(tmp_path / f"new/recording.{form}", FORMS[form](rows)) for form in ("json", "cbor")]
    lines = predictions(model, *files)
    assert [line["start"] for line in lines] == [0, 20, 40, 60, 80] * len(files)
    assert [line["probabilities"][0] for line in lines] == pytest.approx(
        [line["probabilities"][0] for line in lines[:5]] * len(files), abs=1e-5
    )
    assert f"passed over: 4 lines in {files[1]}" in nas("predict", model, files[1]).stderr


def test_a_prediction_joins_the_sensors_of_a_folder(tmp_path):
    logs = write_sensors(tmp_path / "logs", "{name}/take{take}/{sensor}.csv")
    add_notes(logs)
    model = train(tmp_path, logs, [1, 40, 4], SMALL, 1, 2, sets(data__window=40))
    alone, among = predictions(model, logs / "fast/take0"), predictions(model, logs)
    assert (len(alone), len(among)) == (5, 40)
    assert [line["probabilities"] for line in alone] == [line["probabilities"] for line in among[:5]]


def test_a_dry_run_shows_what_was_taken_for_what(tmp_path):
    printed = nas(
        "run",
        "--data",
        write_logs(tmp_path),
        "--dry-run",
        "--backend",
        "cpu",
        *sets(data__window=40, data__group="take[0-9]"),
    ).stdout
    assert (
        "label: its folder; the classes fast, slow\n"
        'clock: column "time_ms", at 50 Hz\n'
        "channels: x, y, z\n"
        'groups: 4, by "take[0-9]"\n'
    ) in printed

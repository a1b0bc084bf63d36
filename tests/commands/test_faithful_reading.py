"""The examples are those that the user meant: no class, scale or stretch of the data is lost on the way."""

import math
import random
import struct
import subprocess

import mended
import pytest
from datasets import load, refusal, write_png
from harness import nas, read_json, sets
from mended import hum, noise, write_floats, write_rows
from models import DENSE, SEQUENCE, predictions, train
from sounds import write_wav


def floats(data):
    return struct.unpack(f"{len(data.values) // 4}f", data.values)


def levels(data, row):
    size = data.shape[1] * data.shape[2]
    return data.values[row * size :][:size]


@pytest.mark.parametrize("settings", [{}, {"window": 200}, {"window": 41}])
def test_a_brief_class_labels_each_window_that_holds_half_of_it(tmp_path, settings):
    data = load(mended.falls(tmp_path), **settings)
    assert data.names == ["fall", "sit", "walk"]
    for origin, label in zip(data.origins, data.labels, strict=True):
        log, start = int(origin[0]), int(origin.split()[-1]) - 1
        held = sum(100 <= row % 300 - 7 * log < 120 for row in range(start, start + data.shape[1]))
        assert (label == 0) == (held >= 10)


def test_a_class_that_no_window_has_is_refused_by_name(tmp_path):
    assert 'the class "fall"' in refusal(mended.falls(tmp_path), window=40, hop=600)


def test_the_window_fits_the_class_whose_logs_are_shortest(tmp_path):
    generator = random.Random(1)
    for log in range(103):
        label, rows = ("tap", 30) if log < 3 else ("ab"[log % 2], 100)
        write_rows(tmp_path / label / f"{log}.csv", "x,y", [noise(generator, 2) for _ in range(rows)])
    data = load(tmp_path)
    assert (data.names, data.shape) == (["a", "b", "tap"], [1, 30, 2])


@pytest.mark.parametrize(("far", "every"), [([999999], 300), ([-999], 10), ([1e5, -3e4, 52000.5], 300), ([999], 50)])
def test_far_labels_are_named_and_left_out(tmp_path, far, every):
    generator = random.Random(1)
    rows = [
        [*noise(generator, 2), far[row // every % len(far)] if row % every == 7 else round(generator.gauss(50, 30), 2)]
        for row in range(900)
    ]
    data = load(write_rows(tmp_path / "a.csv", "a,b,price", rows))
    assert set(range(900)).difference(*data.splits) == set(range(7, 900, every))
    assert f"{far[0]:.15g} (a.csv, line 9)" in data.said
    assert data.task["scales"][0]["unit"] == pytest.approx(30, rel=0.1)


@pytest.mark.parametrize(
    "draw", [lambda g: g.lognormvariate(0, 1.5), lambda g: (g.random() < 0.03) * g.uniform(900, 1000)]
)
def test_a_long_tail_and_rare_claims_are_no_far_labels(tmp_path, draw):
    generator = random.Random(1)
    data = load(
        write_rows(tmp_path / "a.csv", "a,price", [[*noise(generator, 1), draw(generator)] for _ in range(2000)])
    )
    assert sum(map(len, data.splits)) == 2000


def test_counts_are_values_and_numbered_classes_are_not(tmp_path):
    assert load(mended.counts(tmp_path / "counts")).names == ["visits"]
    generator = random.Random(1)
    rows = [[*noise(generator, 1), generator.randrange(23)] for _ in range(2000)]
    assert len(load(write_rows(tmp_path / "a.csv", "a,label", rows)).names) == 23
    assert load(write_rows(tmp_path / "a.csv", "a,defect_count", rows)).names == ["defect_count"]


def burst(generator, start=0, length=1600):
    return [value * (0.01 + (start <= at < start + length)) for at, value in enumerate(hum(generator, 3200))]


ERASED = {
    "louder or softer": lambda g, label: hum(g, loudness=1000 * 2**label),
    "higher or lower": lambda g, label: hum(g, pitch=2000 + 25 * label),
    "faster or slower": lambda g, label: hum(g, 4000 + 400 * label),
    "moved in time": lambda g, label: burst(g, 800 + 200 * label),
    "given noise": lambda g, label: [
        3000 * math.sin(at * 0.2) + 10 * label * math.sin(at * 2) + g.gauss(0, 2) for at in range(1600)
    ],
}


@pytest.mark.parametrize("change", ERASED)
def test_no_change_of_a_sound_erases_its_class(tmp_path, change):
    generator = random.Random(1)
    for index in range(60):
        write_wav(tmp_path / "ab"[index % 2] / f"{index}.wav", ERASED[change](generator, index % 2))
    assert f"{change}, since that would erase" in load(tmp_path, copies=2).said


def test_the_copies_of_loud_and_soft_sounds_stay_so(tmp_path):
    generator = random.Random(1)
    for index in range(60):
        write_wav(tmp_path / "ab"[index % 2] / f"{index}.wav", hum(generator, loudness=1000 * 4 ** (index % 2)))
    data = load(tmp_path, copies=10)
    peaks = [[max(levels(data, row)) for row in range(660) if data.labels[row % 60] == label] for label in (0, 1)]
    assert sorted(peaks[0])[-10] < sorted(peaks[1])[10]
    assert data.said.count("would erase") == 1


@pytest.mark.parametrize(
    ("places", "shifted"), [(lambda g, label: 12 + 2 * label, False), (lambda g, _: g.randrange(4, 24), True)]
)
def test_no_shift_erases_a_class_that_is_a_place(tmp_path, places, shifted):
    generator = random.Random(1)
    for index in range(80):
        label = index % 2
        at, bright = places(generator, label), 200 - 100 * label * shifted
        rows = [bytes(generator.randrange(50) + bright * (at <= x // 3 < at + 3) for x in range(96)) for _ in range(32)]
        write_png(tmp_path / "ab"[label] / f"{index}.png", rows)
    assert load(tmp_path).settings["final.shift"] == 2 * shifted


@pytest.mark.parametrize(("unit", "full_scale"), [(1, 8), (64, 512), (2**-14, 2**-11)])
def test_all_files_of_floats_have_one_scale(tmp_path, unit, full_scale):
    data = load(mended.floats_in_units(tmp_path / "units", unit), copies=0)
    assert data.front_end["sound"]["full_scale"] == full_scale
    assert data.values == load(mended.floats_in_units(tmp_path / "plain", 1 / 8), copies=0).values


def test_a_prediction_scales_floats_as_the_training_did(tmp_path):
    model = train(
        tmp_path,
        mended.floats_in_units(tmp_path / "data"),
        [1, 22, 32],
        SEQUENCE,
        classes=2,
        options=sets(data__copies=0),
    )
    samples = hum(random.Random(2), loudness=3)
    in_units, in_16_bits = (
        write_floats(tmp_path / "a.wav", samples),
        write_wav(tmp_path / "b.wav", [4096 * x for x in samples]),
    )
    first, second = predictions(model, in_units, in_16_bits)
    assert first["probabilities"] == pytest.approx(second["probabilities"], abs=1e-3)


def test_a_long_recording_among_clips_is_trained_on_in_all_its_windows(tmp_path):
    data = load(mended.long_negative(tmp_path), copies=0)
    windows = {row for row, origin in enumerate(data.origins) if origin == "other/room.wav"}
    assert len(windows) == 59
    assert windows < set(data.splits[0])
    assert [len(split) for split in data.splits[1:]] == [8, 4]


def test_a_long_clip_is_heard_alike_in_the_test_a_prediction_and_the_c_model(tmp_path):
    generator, starts = random.Random(1), {}
    for index in range(60):
        path, start = (
            tmp_path / "data" / "ab"[index % 2] / f"{index}.wav",
            generator.randrange(1600 + 1600 * (index < 8)),
        )
        tone = hum(generator, 600, 400 + 1500 * (index % 2), 5000)
        write_wav(path, [*noise(generator, start, 20), *tone, *noise(generator, 1600 + 1600 * (index < 8) - start, 20)])
        starts[str(path)] = start
    model = train(tmp_path, tmp_path / "data", [1, 22, 32], SEQUENCE, 20, 2, sets(data__window=1600, data__copies=10))
    lines = predictions(model, tmp_path / "data")
    assert read_json(tmp_path, "result.json")["test_accuracy"] == 1
    assert [line["class"] for line in lines] == ["a"] * 30 + ["b"] * 30
    assert all(0 <= starts[line["file"]] - line["start"] <= 1010 for line in lines)
    nas("export", model, "--c", tmp_path / "c")
    (tmp_path / "c/clip.c").write_text(
        '#include "model.h"\n#include <stdio.h>\nint main(void) { static int16_t x[9999]; float scores[2];'
        "return model_predict_clip(x + 22, (int32_t)fread(x, 2, 9999, stdin) - 22, scores); }"
    )
    subprocess.run(["cc", "-Wall", "-Werror", "clip.c", "model.c", "-lm"], cwd=tmp_path / "c", check=True)
    for line in lines:
        with open(line["file"], "rb") as clip:
            assert subprocess.run([tmp_path / "c/a.out"], stdin=clip, check=False).returncode == line["class_index"]


def test_windows_of_sound_are_at_least_a_step_apart_and_share_their_frames(tmp_path):
    generator = random.Random(1)
    for index in range(8):
        write_wav(tmp_path / "ab"[index % 2] / f"{index}.wav", hum(generator, 8000))
    close, far = (load(tmp_path, window=1600, step=100, hop=hop, copies=0) for hop in (1, 1600))
    assert (len(close.labels), close.front_end["sound"]["hop"]) == (8 * 65, 100)
    assert [levels(close, row) for row in range(0, 65, 16)] == [levels(far, row) for row in range(5)]
    assert "data.hop is 1 samples, and becomes 100" in close.said


def swing(label, step_ms, seconds=2, clock=lambda ms: ms):
    return [
        [clock(i * step_ms), round(math.sin(i * step_ms / 1000 * 2 * math.pi * (2, 4)[label]), 4)]
        for i in range(round(1000 * seconds / step_ms))
    ]


def write_swings(folder, other_step=10, name="time_ms"):
    for log in range(12):
        write_rows(
            folder / "ab"[log % 2] / f"{log}.csv",
            f"{name},x",
            swing(log % 2, other_step if log < 2 else 10, 2 + log / 10),
        )
    return folder


@pytest.mark.parametrize("step", [2.5, 12, 20])
def test_a_log_at_another_rate_is_resampled(tmp_path, step):
    plain, mixed = (load(write_swings(tmp_path / str(i), one), window=50) for i, one in enumerate((10, step)))
    assert mixed.labels == plain.labels
    assert floats(mixed)[5:190] == pytest.approx(floats(plain)[5:190], abs=0.02)
    assert "2 logs have another rate than 100 Hz" in mixed.said


def test_a_prediction_resamples_a_log_or_refuses_it(tmp_path):
    model = train(tmp_path, write_swings(tmp_path / "logs"), [1, 50, 1], SEQUENCE, 60, 2, sets(data__window=50))
    slow = write_rows(tmp_path / "slow.csv", "time_ms,x", swing(0, 20))
    in_seconds = write_rows(tmp_path / "fast.csv", "Time (s),x", swing(1, 5, clock=lambda ms: ms / 1000))
    assert [(line["start"], line["class"]) for line in predictions(model, slow)] == [
        (round(12.5 * i + 0.1), "a") for i in range(7)
    ]
    assert [(line["start"], line["class"]) for line in predictions(model, in_seconds)] == [
        (50 * i, "b") for i in range(7)
    ]
    uneven = write_rows(tmp_path / "uneven.csv", "time_ms,x", swing(0, 20, clock=lambda ms: ms + 19 * (ms % 40 == 0)))
    assert "uneven.csv: it has another rate" in nas("predict", model, uneven, status=2).stderr


def test_a_log_at_a_rate_that_is_not_known_is_refused(tmp_path):
    assert "does not tell its unit" in refusal(write_swings(tmp_path, 20, "time"))


def test_a_channel_that_repeats_the_label_is_dropped(tmp_path):
    generator = random.Random(1)
    for log in range(5):
        rows = [[*noise(generator, 1), (i + log) // 100, "abc"[(i + log) // 100]] for i in range(290)]
        write_rows(tmp_path / f"{log}.csv", "x,code,label", rows)
    assert [channel["name"] for channel in load(tmp_path).front_end["log"]["channels"]] == ["x"]


def test_new_data_needs_neither_the_groups_nor_all_classes_to_calibrate(tmp_path):
    generator = random.Random(1)
    rows = [[f"p{row % 10}", round(generator.gauss(3 * (row % 3), 0.3), 3), "abc"[row % 3]] for row in range(300)]
    data = write_rows(tmp_path / "a.csv", "person,x,label", rows)
    model = train(tmp_path, data, [1], DENSE, options=sets(data__group="person", data__test=["p1"]))
    for header, field in [
        ("person,x,label", [["q", *row[1:]] for row in rows]),
        ("x,label", [row[1:] for row in rows if row[2] == "c"]),
    ]:
        done = nas("export", model, "--c", tmp_path / "c", "--data", write_rows(tmp_path / "field.csv", header, field))
        assert "no score is given" in done.stderr
        assert f"{len(field)} of {len(field)} examples" in done.stdout

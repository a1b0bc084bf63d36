"""Outliers, sentinels, offsets and any scale, in the C model."""

import math
import random
import re
import shutil

import pytest
from emulator import INSTALLED, measure_model
from firmware import answers, assert_compiles_as_cpp, assert_within_predicted
from harness import ROOT, nas, read_json, sets
from models import predictions, train, write_hard_numbers, write_npz

SAMPLES = ROOT / "tests/samples/format-1"
SMALL = [{"type": "dense", "units": 32, "activation": "relu"}]


def train_on_hard(folder, kind):
    features = write_hard_numbers(folder / "hard.npz", kind)
    options = sets(training__class_weights="balanced")
    return features, train(folder, folder / "hard.npz", [len(features[0])], SMALL, epochs=15, options=options)


@pytest.mark.parametrize("kind", ["floats", "doubles"])
def test_hard_numbers_survive_without_the_data(tmp_path, kind):
    features, model = train_on_hard(tmp_path, kind)
    said = nas("export", model, "--c", tmp_path).stderr
    assert ("_double" in said) == (kind == "doubles")
    way = ("d", "model_predict_double") if kind == "doubles" else ()
    ours = [chosen for chosen, _ in answers(tmp_path, features, *way)]
    fp32 = [line["class_index"] for line in predictions(model, tmp_path / "hard.npz")]
    assert sum(a == b for a, b in zip(ours, fp32, strict=True)) >= 0.985 * len(ours)
    assert set(ours[7::150]) == {2}

    done = nas("export", model, "--c", tmp_path, "--data", tmp_path / "hard.npz")
    before, after = map(float, re.findall(r"([\d.]+)%", done.stdout))
    assert after >= before - 1 > 90
    assert "int8" not in done.stderr

    assert_compiles_as_cpp(tmp_path)
    if INSTALLED:
        input_bytes = len(features[0]) * (8 if kind == "doubles" else 4)
        assert_within_predicted(tmp_path, measure_model(tmp_path, "cortex-m4", ["-O2"]), input_bytes)

    wild = [[value] * len(features[0]) for value in (math.inf, -math.inf, math.nan, 3e38, 0)]
    assert all(sum(scores) == pytest.approx(1) for _, scores in answers(tmp_path, wild))


def write_sentinels(path, first=0):
    """Without robust scaling, the sentinel leaves the other numbers one step of int8."""
    rows = [f"{-99 if i % 20 == 0 else i * 7 % 10 / 30},{'high' if i * 7 % 10 > 4 else 'low'}" for i in range(1000)]
    path.write_text("\n".join(["level,label", *rows[first:]]))
    return path


def test_calibration_mends_a_model_without_robust_scaling(tmp_path):
    """The first release trained it on these rows."""
    write_sentinels(tmp_path / "t.csv")
    request = ["export", SAMPLES / "sentinels.safetensors", "--c", tmp_path, "--data", tmp_path / "t.csv"]
    assert "test accuracy: 100.00% in fp32, 100.00% in int8" in nas(*request).stdout

    write_sentinels(tmp_path / "t.csv", first=3)
    assert "accuracy:" not in nas(*request).stdout


def test_a_run_mends_its_winner_for_every_export(tmp_path, out):
    """The first release began the run, with preset mcu."""
    shutil.copytree(SAMPLES / "sentinels-run", out)
    done = nas("run", "--data", write_sentinels(tmp_path / "t.csv"), "--out", out)
    assert "calibrated anew" in done.stderr
    assert "int8 costs" not in done.stderr
    result = read_json(out, "result.json")
    assert result["int8_test_accuracy"] >= result["test_accuracy"] - 0.011 > 0.95
    nas("export", out, "--c", tmp_path)
    assert [chosen for chosen, _ in answers(tmp_path, [[3 / 30], [6 / 30]])] == [1, 0]


def test_a_loss_in_int8_draws_a_warning(tmp_path):
    """The class lies in a difference between two columns, which is a fraction of a step of int8."""
    generator = random.Random(1)
    pairs = [(generator.gauss(0, 1), generator.gauss(0, 0.01)) for _ in range(3000)]
    write_npz(tmp_path / "t.npz", x=[[x, x + gap] for x, gap in pairs], y=[gap > 0 for _, gap in pairs])
    options = sets(training__learning_rate=0.02, training__weight_decay=0)
    model = train(tmp_path, tmp_path / "t.npz", [2], SMALL, epochs=60, classes=2, options=options)
    said = nas("export", model, "--c", tmp_path, "--data", tmp_path / "t.npz").stderr
    assert re.search(r"int8 costs this model \d+\.\d points", said)
    assert re.search(r'of the class "[01]", int8 gets \d+ examples right where fp32 gets', said)


def test_a_table_of_the_first_release_keeps_its_header_and_answers(tmp_path):
    """exported/ has what that release's nas-export wrote."""
    nas("export", SAMPLES / "table-run", "--c", tmp_path)
    old, new = (SAMPLES / "exported/model.h.txt").read_text(), (tmp_path / "model.h").read_text()
    kept = [line for line in old.splitlines() if re.match(r'#define|int |    "', line) and "_BYTES" not in line]
    assert set(kept) <= set(new.splitlines())
    assert set(re.findall(r"MODEL_\w+_BYTES", old)) == set(re.findall(r"MODEL_\w+_BYTES", new))
    inputs, scores = (
        [float(number) for number in re.findall(r"([-+.e\d]+)f,", part)]
        for part in (SAMPLES / "exported/model_test.h.txt").read_text().split("model_test_scores")
    )
    assert answers(tmp_path, [inputs])[0][1] == pytest.approx(scores, abs=0.01)

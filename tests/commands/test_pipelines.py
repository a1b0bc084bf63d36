"""A default search on little data: it pools its folds, searches the recipe, and trains the winner on all examples."""

import csv
import math
import random

import pytest
from firmware import answers
from harness import SANITIZED, events, nas, read_json, sets, start, wait_until
from models import predictions, write_npz, write_table

LENGTH = 48
ALONE = ["--workers", 1, "--backend", "cpu", *sets(search__baselines=[], final__models=1)]
BRIEF = [*ALONE, *sets(training__steps=30, limits__parameters=120_000)]


def bump(at, height=1):
    return [height * math.exp(-(((x - at) / 1.5) ** 2)) for x in range(LENGTH)]


# Each differs between its classes by less than some of the portfolio's changes would move it.
DIFFERENCES = {
    "gain": lambda label, draw: bump(12 + 24 * draw, 1 + 0.12 * label),
    "pace": lambda label, draw: [math.sin(0.8 * 1.03**label * x + 6.3 * draw) for x in range(LENGTH)],
    "position": lambda label, draw: bump(23 + label, 0.7 + 0.6 * draw),
}


def write_series(path, make, count=120):
    generator, arrays = random.Random(1), {}
    for split, size in (("train", count), ("test", 100)):
        labels = [index % 2 for index in range(size)]
        rows = [[value + generator.gauss(0, 0.01) for value in make(label, generator.random())] for label in labels]
        arrays |= {f"x_{split}": rows, f"y_{split}": labels}
    write_npz(path, **arrays)
    return ["--data", path, *sets(data__layout="nl")]


@pytest.mark.skipif(SANITIZED, reason="the sanitizers would make it take minutes")
@pytest.mark.parametrize("difference", DIFFERENCES)
def test_classes_that_differ_in_one_thing_only_are_told_apart(tmp_path, out, difference):
    nas("run", *write_series(tmp_path / "x.npz", DIFFERENCES[difference]), "--out", out, "--trials", 4, *ALONE)
    assert read_json(out, "result.json")["test_accuracy"] >= 0.98


def test_the_winner_is_several_trainings_on_all_examples_with_its_trials_score(tmp_path, out):
    table = write_table(tmp_path / "table.csv")
    done = nas("run", "--data", table, "--out", out, "--trials", 3, *BRIEF, *sets(final__members=3, final__steps=60))
    result = read_json(out, "result.json")
    trial = next(event for event in events(out, "trial") if event["trial"] == result["trial"])
    assert (result["members"], result["refitted"], result["cost"]) == (3, True, trial["cost"])
    assert result["parameters"] == 3 * trial["parameters"] + 12 <= 120_000

    held_out = list(csv.DictReader((out / "held_out.csv").open()))
    assert len({row["example"] for row in held_out}) == len(held_out) == 240 - result["test_examples"]
    right = [max(range(3), key=lambda i, r=row: float(r[f"output_{i}"])) == int(row["target"]) for row in held_out]
    assert sum(right) / len(right) == pytest.approx(result["validation_accuracy"])
    assert "the mean of 3 such networks" in done.stdout


def test_the_c_model_of_several_members_answers_as_it_predicts(tmp_path, out):
    data = write_series(tmp_path / "x.npz", lambda label, draw: bump(12 + 24 * draw, 1 + label))
    chip = sets(limits__flash_bytes="100KiB", final__members=3, final__steps=80)
    nas("run", *data, "--out", out, "--trials", 1, *BRIEF, *chip)
    inputs = [bump(20, 0.8 + step / 10) for step in range(15)]
    write_npz(tmp_path / "new.npz", x=inputs)
    nas("export", out, "--c", tmp_path)
    fp32 = [line["probabilities"] for line in predictions(out, tmp_path / "new.npz")]
    assert fp32[0][0] > 0.8 > 0.2 > fp32[-1][0]
    for (_, ours), expected in zip(answers(tmp_path, inputs), fp32, strict=True):
        assert ours == pytest.approx(expected, abs=0.06)
    assert read_json(out, "result.json")["flash_bytes"] <= 100 * 1024


def test_a_setting_that_is_given_is_not_searched(tmp_path, out):
    data = write_series(tmp_path / "x.npz", DIFFERENCES["gain"])
    given = sets(training__warp=0.1, data__centre=False, final__mix=0, final__steps=10)
    nas("run", *data, "--out", out, "--trials", 1, *BRIEF, *given)
    config = read_json(out, "config.json")
    assert config["training"]["warp"] == 0.1
    assert {"training.crop", "data.spectrum"} <= set(config["space"]["choices"])
    assert not {"training.warp", "training.mix", "data.centre", "training.turn"} & set(config["space"]["choices"])


def test_who_sets_epochs_gets_finalists_that_are_scored(tmp_path, out):
    nas("run", "--data", write_table(tmp_path / "t.csv"), "--out", out, "--trials", 1, *ALONE, *sets(final__epochs=3))
    assert read_json(out, "config.json")["space"]["choices"] is None
    assert len(events(out, "final")[0]["curve"]) == 3


def test_it_resumes_within_its_final_training_and_ends_as_a_calm_run(tmp_path, out):
    options = ["--data", write_table(tmp_path / "t.csv"), "--trials", 2, *BRIEF]
    options += sets(final__members=2, final__steps=1000 if SANITIZED else 4000, oracle__checkpoint=0.02)
    run = start("run", *options, "--out", out)
    wait_until(lambda: list(out.glob("checkpoints/final-*")) or run.poll() is not None)
    run.terminate()
    run.communicate()
    for folder in (out, tmp_path / "calm", out):
        nas("run", *options, "--out", folder)
    assert (out / "model.safetensors").read_bytes() == (tmp_path / "calm/model.safetensors").read_bytes()
    assert len(events(out, "final")) == 1

"""Scoring a model on labelled data, and what its probabilities mean."""

import csv
import json
import math
import random
import re

import pytest
from alarms import QUICK
from harness import nas, read_json, sets
from models import DENSE, train, write_table


def evaluate(model, data, *options):
    return json.loads(nas("eval", model, "--data", data, "--json", *options).stdout)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("eval")
    data = write_table(folder / "a.csv", rows=600)
    nas("run", "--data", data, "--out", folder / "run", "--trials", 1, *QUICK, *sets(search__baselines=[]))
    return folder / "run", data


def test_the_data_of_a_run_gives_its_scores(run, tmp_path):
    scored = evaluate(*run, "--csv", tmp_path / "rows.csv", "--html", tmp_path / "page.html")
    result = read_json(run[0], "result.json")
    assert (scored["examples"], scored["accuracy"]) == (result["test_examples"], result["test_accuracy"])
    low, high = scored["intervals"]["accuracy"]
    assert low < scored["accuracy"] <= high
    with (tmp_path / "rows.csv").open() as file:
        assert len(list(csv.DictReader(file))) == result["test_examples"]
    assert "<img src=x" not in (tmp_path / "page.html").read_text()


def test_int8_is_scored_too(run):
    scored = evaluate(*run, "--int8")
    assert scored["arithmetic"] == "int8"
    assert scored["accuracy"] == pytest.approx(evaluate(*run)["accuracy"], abs=0.05)


def test_inputs_that_differ_are_named(run, tmp_path):
    (tmp_path / "long.csv").write_text(re.sub(r"(?m)^-?(?=\d)", "9", run[1].read_text()))
    assert "length" in json.dumps(evaluate(run[0], tmp_path / "long.csv")["differing_inputs"])
    assert not evaluate(*run)["differing_inputs"]


def test_other_classes_and_columns_are_refused(run, tmp_path):
    other = write_table(tmp_path / "other.csv", names=["ant", "bee", "cat"])
    assert "ant" in nas("eval", run[0], "--data", other, status=2).stderr
    (tmp_path / "fewer.csv").write_text("".join(f"{line}\n" for line in ["length,label", "1,a", "2,b"]))
    assert "colour" in nas("eval", run[0], "--data", tmp_path / "fewer.csv", status=2).stderr


def write_chances(path, seed):
    generator = random.Random(seed)
    values = [generator.gauss(0, 1) for _ in range(4000)]
    rows = "".join(f"{x},{'ab'[generator.random() < 1 / (1 + math.exp(-4 * x))]}\n" for x in values)
    path.write_text(f"x,label\n{rows}")
    return path


def test_probabilities_are_true_although_the_labels_were_smoothed(tmp_path):
    data, smoothed = write_chances(tmp_path / "a.csv", 1), sets(training__label_smoothing=0.4)
    model = train(tmp_path, data, [1], DENSE, epochs=3, classes=2, options=smoothed)
    scored = evaluate(model, write_chances(tmp_path / "b.csv", 2))
    assert scored["calibration_error"] < 0.04
    assert not scored["warnings"]
